#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/input/input_file.h"
#include "engine/input/line_chunks.h"
#include "engine/progress.h"
#include "mr/internal/definition.h"
#include "mr/internal/ports.h"

namespace millrace {

// How a task reads its input.
struct Reading {
  mr::InputFormat format = {};
  size_t max_line_bytes = 0;
  Decoding decoding = {};
  mr::internal::OptionsByInput input_options = {};
  mr::internal::QuotingRules quoting = {};
  // A sample need not be exact: it takes each piece to start outside quotes, and ends it at a
  // fault.
  bool is_sample = false;
};

// Hands job code the lines of a split's pieces, in order. A sequential file belongs whole to its
// first piece, except in a sample, where each piece gives the chunks that are stored there.
class SplitLines final : public mr::internal::LinePort {
 public:
  // Any may be left empty.
  struct Listener {
    std::function<void(SplitLines&, std::string_view why)> on_reject = {};
    // Called once the piece's last line has been dealt with.
    std::function<void(const proto::Piece&, const InputFile&)> on_piece_end = {};
    // Called between chunks, with how many lines have been read.
    std::function<void(int64_t)> on_lines_read = {};
    std::function<void(size_t)> on_long_line = {};  // As for LineChunks.
  };

  SplitLines(std::vector<proto::Piece> pieces, Reading reading, Progress& progress,
             Listener listener);

  std::string_view Head() override { return input_ ? input_->head() : ""; }
  uint64_t LineNumber() override;
  void Reject(std::string_view why) override {
    if (listener_.on_reject) listener_.on_reject(*this, why);
  }

  // Whether job code has been given a line, and has not asked for the next.
  bool has_line() const { return has_line_; }
  int64_t lines_read() const { return lines_in_chunks_ - (last_end_ - next_end_); }
  // For when job code is done, even if it stopped early: what it read must still be as pinned.
  void EndPiece();

  // These are for a mapper that reads its pieces itself, because they are not made of lines.
  const std::vector<proto::Piece>& pieces() const { return pieces_; }
  StoredFile Open(const proto::Piece& piece) const {
    return {piece, reading_.decoding.object_server};
  }
  void NoteRead(int64_t records, double fraction);
  // Makes one of its records the current line, so that it can be rejected or blamed. `piece` and
  // `text` must last while it is.
  void PointAt(const proto::Piece& piece, uint64_t number, std::string_view text);

 private:
  const proto::Piece& piece() const { return pieces_[next_piece_ - 1]; }

  bool Refill() override;
  Decoding PieceDecoding() const;
  void StartPiece();
  bool StartMember();
  void StartChunks();
  bool NextChunk();
  bool NextChunkOfMember();
  uint64_t NumberOfLine(size_t index_in_chunk);

  const std::vector<proto::Piece> pieces_;
  const Reading reading_;
  Progress& progress_;
  const Listener listener_;

  size_t next_piece_ = 0;
  bool in_piece_ = false;
  bool in_member_ = false;
  bool has_line_ = false;
  std::optional<InputFile> input_;
  std::optional<mr::internal::Quoting> quoting_;
  LineChunks chunks_;
  uint64_t total_bytes_ = 0;
  uint64_t bytes_before_piece_ = 0;
  uint64_t stored_bytes_seen_ = 0;

  int64_t lines_in_chunks_ = 0;
  uint64_t chunks_begin_ = 0;
  std::optional<uint64_t> lines_before_chunks_;
  std::optional<uint64_t> pointed_number_;
};

// The start of a record, for a message.
std::string ShowRecord(std::string_view record);

}  // namespace millrace
