#include "engine/input/row_start.h"

#include <algorithm>
#include <memory>
#include <optional>

#include "common/limits.h"

namespace millrace {
namespace {

// Whether a quote is near enough to close a cell that is open at `begin`.
bool HasQuoteAhead(InputFile& file, uint64_t begin) {
  constexpr size_t kMostReadBytes = 128 * kKiB;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kMostReadBytes);
  file.Seek(begin);
  for (size_t seen = 0; seen < kMaxQuotedLinesBytes;) {
    const size_t got = file.Read(buffer.get(), std::min(seen + 4 * kKiB, kMostReadBytes));
    if (got == 0) break;
    if (std::string_view(buffer.get(), got).find('"') != std::string_view::npos) return true;
    seen += got;
  }
  return false;
}

// Reads from the first line at or after `from`, taken to start `inside` quotes or not. Gives the
// start of the first row at or after `begin`, or nothing if a fault comes first.
std::optional<uint64_t> FollowQuotes(InputFile& file, uint64_t from, bool inside, uint64_t begin,
                                     mr::internal::Quoting quoting, LineChunks& chunks) {
  std::optional<QuoteTracker> quotes;
  chunks.Start(file, from, LineChunks::kToTheEnd);
  while (chunks.Next()) {
    const uint64_t offset = chunks.chunk_offset();
    if (!quotes) quotes.emplace(quoting, offset, inside);
    size_t start = 0;
    for (const uint32_t end : chunks.ends()) {
      if (!quotes->inside() && offset + start >= begin) return offset + start;
      quotes->Take(chunks.chunk().substr(start, end - start));
      if (quotes->fault() != QuoteTracker::Fault::kNone) return std::nullopt;
      start = end + 1;
    }
  }
  if (quotes && quotes->inside()) return std::nullopt;
  return file.pinned().file_bytes();
}

}  // namespace

uint64_t FindRowStart(InputFile& file, uint64_t begin, mr::internal::Quoting quoting,
                      LineChunks& chunks) {
  const uint64_t text_start = file.head().starts_with("\xEF\xBB\xBF") ? 3 : 0;
  if (begin <= text_start || !HasQuoteAhead(file, begin)) return begin;
  for (uint64_t back = 0;; back = std::max(4 * back, 16 * kKiB)) {
    const uint64_t from = begin - std::min(back, begin);
    const auto if_outside = FollowQuotes(file, from, false, begin, quoting, chunks);
    if (from <= text_start) return if_outside.value_or(file.pinned().file_bytes());
    const auto if_inside = FollowQuotes(file, from, true, begin, quoting, chunks);
    if (!if_outside || !if_inside || if_outside == if_inside) {
      return if_outside.value_or(if_inside.value_or(file.pinned().file_bytes()));
    }
  }
}

}  // namespace millrace
