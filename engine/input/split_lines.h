#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/input/input_file.h"
#include "engine/input/line_chunks.h"
#include "engine/progress.h"
#include "mr/internal/ports.h"

namespace millrace {

// Hands job code the lines of a split's pieces, in order. A piece of a compressed file that is not
// all of it, as only a sample's are, gives the chunks that are stored there.
class SplitLines final : public mr::internal::LinePort {
 public:
  // Either may be left empty.
  struct Listener {
    std::function<void(SplitLines&, std::string_view why)> on_reject = {};
    // Called once the piece's last line has been dealt with.
    std::function<void(const InputPiece&, const InputFile&)> on_piece_end = {};
  };

  SplitLines(std::vector<InputPiece> pieces, const mr::InputFormat& format, size_t max_line_bytes,
             Progress& progress, Listener listener);

  std::string_view Head() override { return input_ ? input_->head() : ""; }
  uint64_t LineNumber() override;
  void Reject(std::string_view why) override {
    if (listener_.on_reject) listener_.on_reject(*this, why);
  }

  int64_t lines_read() const { return lines_in_chunks_ - (last_end_ - next_end_); }
  // For when job code is done, even if it stopped early: what it read must still be as pinned.
  void EndPiece();

 private:
  bool Refill() override;
  void StartPiece();
  bool NextChunk();

  const std::vector<InputPiece> pieces_;
  const mr::InputFormat& format_;
  const size_t max_line_bytes_;
  Progress& progress_;
  const Listener listener_;

  size_t next_piece_ = 0;
  bool in_piece_ = false;
  std::optional<InputFile> input_;
  LineChunks chunks_;
  uint64_t total_bytes_ = 0;
  uint64_t bytes_before_piece_ = 0;
  uint64_t stored_bytes_seen_ = 0;

  int64_t lines_in_chunks_ = 0;
  int64_t lines_read_before_piece_ = 0;
  std::optional<uint64_t> file_lines_before_piece_;
};

}  // namespace millrace
