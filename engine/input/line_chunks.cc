#include "engine/input/line_chunks.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "common/limits.h"
#include "engine/failure.h"
#include "engine/input/byte_scan.h"
#include "engine/input/line_ends.h"
#include "mr/internal/ports.h"

namespace millrace {
namespace {

constexpr size_t kReadBytes = 128 * kKiB;
constexpr size_t kLeastReadBytes = kKiB;
constexpr std::string_view kBom = "\xEF\xBB\xBF";

}  // namespace

LineChunks::LineChunks(const mr::InputFormat& format, size_t max_line_bytes,
                       std::function<void(size_t)> on_long_line)
    : format_(format),
      terminator_(format.delimiter.empty() ? "\n" : std::string_view(format.delimiter)),
      max_line_bytes_(max_line_bytes),
      on_long_line_(std::move(on_long_line)),
      buffer_(max_line_bytes + 2 * (kReadBytes + terminator_.size()), Pages::Size::kSmall),
      ends_memory_(2 * kReadBytes * sizeof(uint32_t), Pages::Size::kSmall) {}

void LineChunks::Start(InputFile& file, uint64_t begin, uint64_t end,
                       std::optional<mr::internal::Quoting> quoting) {
  quoting_ = quoting;
  quotes_.reset();
  lines_before_chunk_ = 0;
  file_ = &file;
  end_ = end;
  at_eof_ = false;
  cr_ends_lines_ = format_.delimiter.empty() && (format_.as_hadoop || EndsLinesInCr(file.head()));
  first_ = scanned_ = filled_ = count_ = 0;

  // A line starts at `begin` if a terminator ends there, so reading starts that much sooner.
  const uint64_t text_start = file.head().starts_with(kBom) ? kBom.size() : 0;
  in_partial_line_ = begin > text_start;
  buffer_offset_ = std::max(text_start, begin - std::min<uint64_t>(begin, terminator_.size()));
  if (file.is_sequential()) {
    file.Read(buffer_.data(), buffer_offset_);
  } else {
    file.Seek(buffer_offset_);
  }
}

bool LineChunks::Next() {
  if (count_ != 0) first_ += ends_[count_ - 1] + terminator_.size();
  lines_before_chunk_ = LinesBefore(count_);
  if (quotes_) quotes_->DropRows(count_);
  count_ = 0;
  while (count_ == 0) {
    if (at_eof_ || chunk_offset() >= end_ || fault() != QuoteTracker::Fault::kNone) return false;
    Discard(first_);
    Fill();
    FindEnds();
    if (in_partial_line_) {
      SkipPartialLine();
      if (quoting_ && !in_partial_line_) JoinQuotedLines();
    } else {
      if (quoting_) JoinQuotedLines();
      CheckLength(count_ != 0 ? ends_[0] : scanned_);
    }
  }

  // Only the lines that start before the piece's end are its own.
  if (chunk_offset() >= end_) return false;
  const auto starts_in_piece = [&](uint32_t previous_end) {
    return chunk_offset() + previous_end + terminator_.size() < end_;
  };
  count_ = 1 + static_cast<size_t>(
                   std::partition_point(ends_, ends_ + count_ - 1, starts_in_piece) - ends_);
  return true;
}

void LineChunks::Discard(size_t bytes) {
  if (bytes == 0) return;
  std::memmove(buffer_.data(), buffer_.data() + bytes, filled_ - bytes);
  buffer_offset_ += bytes;
  filled_ -= bytes;
  scanned_ -= bytes;
  first_ = 0;
}

void LineChunks::Fill() {
  if (filled_ >= kReadBytes && on_long_line_) on_long_line_(filled_);
  // Past the piece's end only the last line is wanted, so reads start small and double.
  const uint64_t left = end_ - std::min(end_, buffer_offset_ + filled_);
  const size_t size = std::min<uint64_t>(kReadBytes, left + std::max(filled_, kLeastReadBytes));
  const size_t got = file_->Read(buffer_.data() + filled_, size);
  filled_ += got;
  at_eof_ = got == 0;
  mr::internal::Pulse();
}

void LineChunks::FindEnds() {
  ends_ = reinterpret_cast<uint32_t*>(ends_memory_.data());
  const std::string_view fresh = chunk().substr(scanned_);
  if (terminator_.size() > 1) {
    FindDelimiters();
  } else if (cr_ends_lines_ && fresh.find('\r') != std::string_view::npos) {
    FindCrOrLfEnds();
  } else {
    count_ = FindByte(fresh, terminator_[0], static_cast<uint32_t>(scanned_), ends_);
    scanned_ = filled_;
  }
  const size_t ended = count_ != 0 ? ends_[count_ - 1] + terminator_.size() : 0;
  if (at_eof_ && ended < filled_) ends_[count_++] = static_cast<uint32_t>(filled_);
}

void LineChunks::FindDelimiters() {
  for (size_t at; (at = chunk().find(terminator_, scanned_)) != std::string_view::npos;) {
    ends_[count_++] = static_cast<uint32_t>(at);
    scanned_ = at + terminator_.size();
  }
  scanned_ = std::max(scanned_, filled_ - std::min(filled_, terminator_.size() - 1));
}

void LineChunks::FindCrOrLfEnds() {
  const std::string_view text = chunk();
  // A CR at the very end may yet prove to be half of a CRLF.
  const size_t decided = text.size() - (text.back() == '\r' && !at_eof_ ? 1 : 0);
  for (; scanned_ < decided; ++scanned_) {
    const char byte = text[scanned_];
    if (byte == '\n' || (byte == '\r' && !text.substr(scanned_).starts_with("\r\n"))) {
      ends_[count_++] = static_cast<uint32_t>(scanned_);
    }
  }
}

void LineChunks::SkipPartialLine() {
  if (count_ == 0) {
    first_ = scanned_;
    return;
  }
  in_partial_line_ = false;
  first_ = ends_[0] + terminator_.size();
  ++ends_;
  --count_;
  for (size_t i = 0; i < count_; ++i) ends_[i] -= static_cast<uint32_t>(first_);
}

void LineChunks::JoinQuotedLines() {
  if (first_ > filled_) return;  // The partial line was the file's last, and had no terminator.
  if (!quotes_) quotes_.emplace(*quoting_, chunk_offset(), /*inside=*/false);
  count_ = quotes_->KeepRowEnds(chunk(), chunk_offset(), {ends_, count_}, cr_ends_lines_);
  if (at_eof_) quotes_->TakeEndOfFile();
}

void LineChunks::CheckLength(size_t line_bytes) const {
  if (line_bytes <= max_line_bytes_) return;
  FailTooLong(file_->name() + ": the line at byte " + std::to_string(chunk_offset()),
              max_line_bytes_);
}

}  // namespace millrace
