#include "engine/input/quotes.h"

#include <algorithm>

#include "common/limits.h"
#include "engine/input/byte_scan.h"

namespace millrace {

size_t QuoteTracker::KeepRowEnds(std::string_view chunk, uint64_t offset, std::span<uint32_t> ends,
                                 bool has_lone_crs) {
  if (ends.empty()) return 0;
  const size_t start = next_line_ - offset;
  const std::string_view lines = chunk.substr(start, ends.back() - start);
  if (!inside_ && (lines.find('"') == std::string_view::npos ||
                   (!has_lone_crs && QuotesCloseInTheirLines(lines, quoting_.separator)))) {
    next_line_ = offset + ends.back() + 1;
    rows_ += ends.size();
    return ends.size();
  }
  size_t kept = 0;
  for (const uint32_t end : ends) {
    Take(chunk.substr(next_line_ - offset, offset + end - next_line_));
    if (fault_ != Fault::kNone) break;
    if (!inside_) {
      ends[kept++] = end;
      ++rows_;
    } else if (breaks_.empty() || breaks_.back().row != rows_) {
      breaks_.push_back({rows_, breaks_.empty() ? 1 : breaks_.back().total + 1});
    } else {
      ++breaks_.back().total;
    }
  }
  return kept;
}

void QuoteTracker::Take(std::string_view line) {
  const uint64_t start = next_line_;
  next_line_ += line.size() + 1;
  if (inside_ && start + line.size() - opened_ > kMaxQuotedLinesBytes) {
    fault_ = Fault::kTooLong;
    return;
  }
  if (!inside_ && quoting_.hash_comments && line.starts_with('#')) return;

  bool spans_lines = inside_;
  for (size_t at = line.find('"'); at != std::string_view::npos; at = line.find('"', at + 1)) {
    if (!inside_) {
      inside_ = OpensCell(line, at);
      opened_ = start;
    } else if (at + 1 < line.size() && line[at + 1] == '"') {
      ++at;
    } else if (spans_lines && !EndsCell(line.substr(at + 1))) {
      fault_ = Fault::kStrayClose;
      return;
    } else {
      inside_ = spans_lines = false;
    }
  }
}

// This must agree with sdk/table/cells/split.cc, which takes the row apart.
bool QuoteTracker::OpensCell(std::string_view line, size_t quote) const {
  std::string_view before = line.substr(0, quote);
  if (before.ends_with('=')) before.remove_suffix(1);  // As in ="0138".
  if (quoting_.separator == ' ') {
    return before.empty() || before.back() == ' ' || before.back() == '\t';
  }
  while (before.ends_with(' ')) before.remove_suffix(1);
  return before.empty() || before.back() == quoting_.separator;
}

bool QuoteTracker::EndsCell(std::string_view rest) const {
  for (const char c : rest) {
    if (c == quoting_.separator || (c == '\t' && quoting_.separator == ' ')) return true;
    if (c != ' ' && c != '\t' && c != '\r') return false;
  }
  return true;
}

size_t QuoteTracker::BreaksWithin(size_t rows) const {
  const auto later = std::ranges::lower_bound(breaks_, rows, {}, &Breaks::row);
  return later == breaks_.begin() ? 0 : later[-1].total;
}

void QuoteTracker::DropRows(size_t rows) {
  const size_t dropped = BreaksWithin(rows);
  breaks_.erase(breaks_.begin(), std::ranges::lower_bound(breaks_, rows, {}, &Breaks::row));
  for (Breaks& breaks : breaks_) breaks = {breaks.row - rows, breaks.total - dropped};
  rows_ -= rows;
}

std::string Explain(QuoteTracker::Fault fault) {
  const std::string how =
      fault == QuoteTracker::Fault::kTooLong
          ? "not closed within " + std::to_string(kMaxQuotedLinesBytes / kMiB) +
                " MiB, the limit for a cell of several lines"
      : fault == QuoteTracker::Fault::kStrayClose
          ? "not closed on its line, and the next quote below it does not end a cell"
          : "never closed";
  return "a quote opens a cell and is " + how +
         "; close it, or give --quotes false if quotes are only text";
}

}  // namespace millrace
