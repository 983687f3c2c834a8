// A table's rows found in two ways: by the engine in splits, and one byte at a time.
#pragma once

#include <string>
#include <vector>

#include "engine/failure.h"
#include "engine/input/split_lines.h"

namespace millrace {

struct FoundRows {
  std::vector<std::pair<uint64_t, std::string>> rows;  // Each with the number of its first line.
  uint64_t faulty_line = 0;                            // Of the row whose quotes fail the job.

  friend bool operator==(const FoundRows&, const FoundRows&) = default;
};

// For commas, and lines that end in LF.
inline FoundRows PlainRows(const std::string& text) {
  enum { kCellStart, kAfterEquals, kPlain, kQuoted, kAfterQuote, kAfterClose } state = kCellStart;
  FoundRows found;
  std::string row;
  uint64_t line = 1, first_line = 1;
  bool spans_lines = false;
  for (const char c : text) {
    if (state == kQuoted) {
      spans_lines |= c == '\n';
      if (c == '"') state = kAfterQuote;
    } else if (c == '"' && (state == kCellStart || state == kAfterEquals || state == kAfterQuote)) {
      state = kQuoted;
    } else if (c == ',' || c == '\n') {
      state = kCellStart;
      spans_lines = false;
    } else if (state == kAfterQuote || state == kAfterClose) {
      if (c != ' ' && spans_lines) return {found.rows, first_line};
      state = c == ' ' ? kAfterClose : kPlain;
    } else if (state != kCellStart || c != ' ') {
      state = state == kCellStart && c == '=' ? kAfterEquals : kPlain;
    }
    line += c == '\n';
    if (c == '\n' && state != kQuoted) {
      found.rows.emplace_back(std::exchange(first_line, line), std::exchange(row, ""));
    } else {
      row += c;
    }
  }
  if (state == kQuoted) return {found.rows, first_line};
  if (!row.empty()) found.rows.emplace_back(first_line, row);
  return found;
}

// Stops at the first split that fails.
inline FoundRows RowsInSplits(proto::Piece file, std::vector<uint64_t> starts) {
  const Reading reading = {
      .max_line_bytes = 16 << 20,
      .quoting = {{"", [](const mr::internal::FileHead&) { return mr::internal::Quoting(); }}}};
  starts.push_back(file.file_bytes());
  FoundRows found;
  Progress progress;
  try {
    for (size_t i = 0; i + 1 < starts.size(); ++i) {
      file.set_offset(starts[i]);
      file.set_length(starts[i + 1] - starts[i]);
      SplitLines lines({file}, reading, progress, {});
      while (lines.Advance()) found.rows.emplace_back(lines.LineNumber(), lines.line());
    }
  } catch (const TaskFailure& failure) {
    TakeFirstFailure();
    found.faulty_line = std::stoull(failure.message.substr(file.path().size() + sizeof ", line"));
  }
  return found;
}

}  // namespace millrace
