#include "engine/input/split_lines.h"

#include <algorithm>
#include <utility>

#include "engine/input/text_check.h"

namespace millrace {

SplitLines::SplitLines(std::vector<InputPiece> pieces, const mr::InputFormat& format,
                       size_t max_line_bytes, Progress& progress, Listener listener)
    : pieces_(std::move(pieces)),
      format_(format),
      max_line_bytes_(max_line_bytes),
      progress_(progress),
      listener_(std::move(listener)),
      chunks_(format, max_line_bytes) {
  terminator_bytes_ = chunks_.terminator_bytes();
  strip_cr_ = format.delimiter.empty();
  for (const InputPiece& piece : pieces_) total_bytes_ += piece.length;
}

bool SplitLines::Refill() {
  while (!in_piece_ || !NextChunk()) {
    EndPiece();
    if (next_piece_ == pieces_.size()) return false;
    StartPiece();
  }
  chunk_ = chunks_.chunk();
  chunk_offset_ = static_cast<int64_t>(chunks_.chunk_offset());
  next_line_ = chunk_.data();
  next_end_ = chunks_.ends().data();
  last_end_ = next_end_ + chunks_.ends().size();
  lines_in_chunks_ += last_end_ - next_end_;

  const InputPiece& piece = pieces_[next_piece_ - 1];
  const uint64_t position =
      std::clamp(input_->stored_position(), piece.offset, piece.offset + piece.length);
  progress_.set_fraction(static_cast<double>(bytes_before_piece_ + position - piece.offset) /
                         static_cast<double>(total_bytes_ + 1));
  return true;
}

void SplitLines::StartPiece() {
  const InputPiece& piece = pieces_[next_piece_++];
  const bool same_file = input_ && input_->path() == piece.path && piece.offset != 0;
  if (!same_file) {
    input_.emplace(piece);
    if (!format_.as_text) CheckIsText(piece.path, input_->head(), format_.delimiter);
    file_ = piece.path;
    ++file_number_;
    stored_bytes_seen_ = 0;
  }
  if (!input_->compressed()) {
    chunks_.Start(*input_, piece.offset, piece.offset + piece.length);
  } else if (!same_file) {
    chunks_.Start(*input_, 0, LineChunks::kToTheEnd);
  }
  in_piece_ = true;
  lines_read_before_piece_ = lines_in_chunks_;
  file_lines_before_piece_.reset();
}

bool SplitLines::NextChunk() {
  if (!input_->compressed()) return chunks_.Next();
  const InputPiece& piece = pieces_[next_piece_ - 1];
  const uint64_t end = piece.offset + piece.length;
  do {
    if ((end < piece.file_bytes && stored_bytes_seen_ >= end) || !chunks_.Next()) return false;
    stored_bytes_seen_ = input_->stored_position();
  } while (stored_bytes_seen_ < piece.offset);
  return true;
}

uint64_t SplitLines::LineNumber() {
  if (next_piece_ == 0) return 0;
  const InputPiece& piece = pieces_[next_piece_ - 1];
  if (!file_lines_before_piece_) {
    file_lines_before_piece_ = 0;
    if (piece.offset != 0 && !input_->compressed()) {
      InputFile file(piece);
      LineChunks earlier(format_, max_line_bytes_);
      earlier.Start(file, 0, piece.offset);
      while (earlier.Next()) *file_lines_before_piece_ += earlier.ends().size();
    }
  }
  return *file_lines_before_piece_ + static_cast<uint64_t>(lines_read() - lines_read_before_piece_);
}

void SplitLines::EndPiece() {
  if (!std::exchange(in_piece_, false)) return;
  const InputPiece& piece = pieces_[next_piece_ - 1];
  input_->CheckUnchanged();
  bytes_before_piece_ += piece.length;
  if (listener_.on_piece_end) listener_.on_piece_end(piece, *input_);
}

}  // namespace millrace
