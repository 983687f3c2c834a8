#include "common/bounded_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/limits.h"

namespace millrace {
namespace {

constexpr size_t kHeadBytes = kMaxAttemptLogBytes / 4;
constexpr size_t kGapNoteBytes = 64;
constexpr size_t kTailBytes = kMaxAttemptLogBytes - kHeadBytes - kGapNoteBytes;

std::string_view Last(size_t bytes, std::string_view text) {
  return text.substr(text.size() - std::min(bytes, text.size()));
}

std::string GapNote(uint64_t bytes) {
  return bytes == 0 ? "" : fmt::format("\n[{} bytes left out]\n", bytes);
}

}  // namespace

std::string LogText::After(uint64_t seen_bytes) const {
  if (seen_bytes == 0) return text;
  const uint64_t unseen = printed_bytes - std::min(seen_bytes, printed_bytes);
  const bool is_whole = printed_bytes <= kHeadBytes + kTailBytes;
  const std::string_view kept = Last(is_whole ? unseen : std::min(unseen, kTailBytes), text);
  return GapNote(unseen - kept.size()).append(kept);
}

void BoundedLog::Append(std::string_view bytes) {
  total_bytes_ += bytes.size();
  const std::string_view early = bytes.substr(0, kHeadBytes - head_.size());
  head_ += early;
  tail_ += bytes.substr(early.size());
  if (tail_.size() > 2 * kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);
}

std::string BoundedLog::Text() const {
  const std::string_view tail = Last(kTailBytes, tail_);
  return (head_ + GapNote(total_bytes_ - head_.size() - tail.size())).append(tail);
}

std::string BoundedLog::LastLines() const {
  constexpr size_t kMostBytes = 2 * kKiB;
  constexpr int kMostLines = 20;
  const std::string whole = Text();
  std::string_view text = whole;
  text = Last(kMostBytes, text.substr(0, text.find_last_not_of("\r\n") + 1));
  int lines = 1;
  for (size_t at = text.size(); at > 0; --at) {
    if (text[at - 1] == '\n' && ++lines > kMostLines) return std::string(text.substr(at));
  }
  return std::string(text);
}

}  // namespace millrace
