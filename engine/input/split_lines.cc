#include "engine/input/split_lines.h"

#include <algorithm>
#include <utility>

#include "common/text/utf8.h"
#include "engine/failure.h"
#include "engine/input/row_start.h"
#include "engine/input/text_check.h"

namespace millrace {

SplitLines::SplitLines(std::vector<proto::Piece> pieces, Reading reading, Progress& progress,
                       Listener listener)
    : pieces_(std::move(pieces)),
      reading_(std::move(reading)),
      progress_(progress),
      listener_(std::move(listener)),
      chunks_(reading_.format, reading_.max_line_bytes, listener_.on_long_line) {
  terminator_bytes_ = chunks_.terminator_bytes();
  strip_cr_ = reading_.format.delimiter.empty();
  for (const proto::Piece& each : pieces_) total_bytes_ += each.length();
}

bool SplitLines::Refill() {
  has_line_ = false;
  if (listener_.on_lines_read) listener_.on_lines_read(lines_read());
  while (!in_piece_ || !NextChunk()) {
    EndPiece();
    if (next_piece_ == pieces_.size()) return false;
    StartPiece();
  }
  has_line_ = true;
  chunk_ = chunks_.chunk();
  chunk_offset_ = static_cast<int64_t>(chunks_.chunk_offset());
  next_line_ = chunk_.data();
  next_end_ = chunks_.ends().data();
  last_end_ = next_end_ + chunks_.ends().size();
  lines_in_chunks_ += last_end_ - next_end_;

  const uint64_t position =
      std::clamp(input_->stored_position(), piece().offset(), piece().offset() + piece().length());
  progress_.set_fraction(static_cast<double>(bytes_before_piece_ + position - piece().offset()) /
                         static_cast<double>(total_bytes_ + 1));
  return true;
}

Decoding SplitLines::PieceDecoding() const {
  Decoding decoding = reading_.decoding;
  const auto own = reading_.input_options.find(piece().input());
  if (own == reading_.input_options.end()) return decoding;
  decoding.encoding = own->second.encoding;
  decoding.as_text = own->second.as_text;
  return decoding;
}

void SplitLines::StartPiece() {
  ++next_piece_;
  in_piece_ = true;
  if (input_ && input_->pinned().path() == piece().path() &&
      input_->pinned().input() == piece().input() && piece().offset() != 0) {
    if (!input_->is_sequential()) StartChunks();
    return;
  }
  input_.emplace(piece(), PieceDecoding());
  input_name_ = piece().input();
  stored_bytes_seen_ = 0;
  const bool is_owner = !input_->is_sequential() || piece().offset() == 0 || reading_.is_sample;
  in_member_ = is_owner && StartMember();
}

bool SplitLines::StartMember() {
  if (!input_->NextMember()) return false;
  file_ = input_->name();
  ++file_number_;
  if (!PieceDecoding().as_text) {
    CheckIsText(input_->name(), input_->head(), reading_.format.delimiter);
  }
  const auto rule = reading_.quoting.find(input_name_);
  quoting_ = rule == reading_.quoting.end() ? std::nullopt : rule->second(input_->LongHead());
  if (!reading_.format.delimiter.empty()) quoting_.reset();
  StartChunks();
  return true;
}

void SplitLines::StartChunks() {
  lines_before_chunks_.reset();
  if (input_->is_sequential()) {
    chunks_begin_ = 0;
    return chunks_.Start(*input_, 0, LineChunks::kToTheEnd, quoting_);
  }
  chunks_begin_ = quoting_ && !reading_.is_sample
                      ? FindRowStart(*input_, piece().offset(), *quoting_, chunks_)
                      : piece().offset();
  chunks_.Start(*input_, chunks_begin_, piece().offset() + piece().length(), quoting_);
}

bool SplitLines::NextChunk() {
  if (!input_->is_sequential()) return NextChunkOfMember();
  const uint64_t end = piece().offset() + piece().length();
  while (in_member_) {
    if (reading_.is_sample && end < piece().file_bytes() && stored_bytes_seen_ >= end) return false;
    if (!NextChunkOfMember()) {
      in_member_ = StartMember();
      continue;
    }
    stored_bytes_seen_ = input_->stored_position();
    if (stored_bytes_seen_ >= piece().offset()) return true;
  }
  return false;
}

bool SplitLines::NextChunkOfMember() {
  if (chunks_.Next()) return true;
  if (chunks_.fault() == QuoteTracker::Fault::kNone || reading_.is_sample) return false;
  const std::string_view row = chunks_.chunk();
  FailJob(input_->name() + ", line " + std::to_string(NumberOfLine(0)) + ": " +
          Explain(chunks_.fault()) + ": " + ShowRecord(row.substr(0, row.find_first_of("\r\n"))));
}

uint64_t SplitLines::LineNumber() {
  if (!has_line_) return 0;
  if (pointed_number_) return *pointed_number_;
  return NumberOfLine(static_cast<size_t>(next_end_ - chunks_.ends().data()) - 1);
}

uint64_t SplitLines::NumberOfLine(size_t index_in_chunk) {
  if (!lines_before_chunks_) {
    lines_before_chunks_ = 0;
    if (chunks_begin_ != 0) {
      InputFile file(piece(), PieceDecoding());
      LineChunks earlier(reading_.format, reading_.max_line_bytes);
      earlier.Start(file, 0, chunks_begin_);
      while (earlier.Next()) *lines_before_chunks_ += earlier.ends().size();
    }
  }
  return *lines_before_chunks_ + chunks_.LinesBefore(index_in_chunk) + 1;
}

void SplitLines::EndPiece() {
  has_line_ = false;
  if (!std::exchange(in_piece_, false)) return;
  input_->CheckUnchanged();
  bytes_before_piece_ += piece().length();
  if (listener_.on_piece_end) listener_.on_piece_end(piece(), *input_);
}

void SplitLines::NoteRead(int64_t records, double fraction) {
  lines_in_chunks_ += records;
  if (listener_.on_lines_read) listener_.on_lines_read(lines_read());
  progress_.set_fraction(fraction);
  mr::internal::Pulse();
}

void SplitLines::PointAt(const proto::Piece& piece, uint64_t number, std::string_view text) {
  has_line_ = true;
  file_ = piece.path();
  input_name_ = piece.input();
  pointed_number_ = number;
  line_ = text;
}

std::string ShowRecord(std::string_view record) {
  constexpr size_t kShownBytes = 200;
  return Abridge(record, kShownBytes);
}

}  // namespace millrace
