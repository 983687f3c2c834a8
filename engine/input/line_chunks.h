#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "engine/input/input_file.h"
#include "engine/input/quotes.h"
#include "engine/pages.h"
#include "mr/formats.h"
#include "mr/internal/quoting.h"

namespace millrace {

// Reads a file's lines a cache-sized chunk at a time, into one reused buffer.
class LineChunks {
 public:
  static constexpr uint64_t kToTheEnd = UINT64_MAX / 2;

  // `format` must outlive this. A line longer than `max_line_bytes` fails the attempt.
  // `on_long_line` is told how much is held of a line that takes several reads, before each.
  LineChunks(const mr::InputFormat& format, size_t max_line_bytes,
             std::function<void(size_t)> on_long_line = {});

  // Begins on the lines that start in [begin, end). `file` must last while they are read.
  // With `quoting`, a line goes on past the line breaks within its quoted cells, and the first is
  // taken to start outside quotes. REQUIRES: `begin` is 0 if the file is sequential.
  void Start(InputFile& file, uint64_t begin, uint64_t end,
             std::optional<mr::internal::Quoting> quoting = std::nullopt);
  // Reads at least one more line, unless there is none.
  bool Next();
  // Once Next is false: what is wrong with the quotes of the line that starts the chunk.
  QuoteTracker::Fault fault() const {
    return quotes_ && chunk_offset() < end_ ? quotes_->fault() : QuoteTracker::Fault::kNone;
  }
  // How many lines, as an editor counts them, lie between the first and the chunk's line `index`.
  uint64_t LinesBefore(size_t index) const {
    return lines_before_chunk_ + index + (quotes_ ? quotes_->BreaksWithin(index) : 0);
  }

  // The chunk starts with a line, and has kSlack on both sides.
  std::string_view chunk() const { return {buffer_.data() + first_, filled_ - first_}; }
  uint64_t chunk_offset() const { return buffer_offset_ + first_; }
  // Where in the chunk each line's terminator starts. That of CRLF is the LF.
  std::span<const uint32_t> ends() const { return {ends_, count_}; }
  size_t terminator_bytes() const { return terminator_.size(); }

 private:
  void Discard(size_t bytes);
  void Fill();
  void FindEnds();
  void FindDelimiters();
  void FindCrOrLfEnds();
  void SkipPartialLine();
  void JoinQuotedLines();
  void CheckLength(size_t line_bytes) const;

  const mr::InputFormat& format_;
  const std::string_view terminator_;
  const size_t max_line_bytes_;
  const std::function<void(size_t)> on_long_line_;
  Pages buffer_;
  Pages ends_memory_;

  InputFile* file_ = nullptr;
  bool cr_ends_lines_ = false;
  uint64_t end_ = 0;
  uint64_t buffer_offset_ = 0;
  bool in_partial_line_ = false;  // The buffer starts within a line of the piece before.
  bool at_eof_ = false;
  size_t first_ = 0;
  size_t scanned_ = 0;
  size_t filled_ = 0;
  uint32_t* ends_ = nullptr;
  size_t count_ = 0;
  uint64_t lines_before_chunk_ = 0;
  std::optional<mr::internal::Quoting> quoting_;
  std::optional<QuoteTracker> quotes_;  // From the first whole line on.
};

}  // namespace millrace
