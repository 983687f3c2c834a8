// Follows a table's double quotes from line to line, to tell which line breaks are within a cell.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mr/internal/quoting.h"

namespace millrace {

// Takes a file's lines in order.
class QuoteTracker {
 public:
  // Each fails the job, since skipping a row would not tell where the next one starts. That is also
  // what lets a split rule out a start that would lead to one.
  enum class Fault {
    kNone,
    kNeverClosed,
    kTooLong,     // Past kMaxQuotedLinesBytes.
    kStrayClose,  // A cell of several lines has text right after its closing quote.
  };

  // `offset` is where the first line starts, and `inside` whether that is within a cell.
  QuoteTracker(mr::internal::Quoting quoting, uint64_t offset, bool inside)
      : quoting_(quoting), next_line_(offset), opened_(offset), inside_(inside) {}

  // Takes the lines of `chunk` that end at `ends`, and moves to the front of `ends` those that end
  // a row. Returns how many. It stops at a fault. `chunk` lies at `offset`, and holds all of those
  // lines. REQUIRES: it has kSlack, and unless `has_lone_crs`, each end is an LF or the file's.
  size_t KeepRowEnds(std::string_view chunk, uint64_t offset, std::span<uint32_t> ends,
                     bool has_lone_crs);
  // Takes the next line, which lacks its terminator.
  void Take(std::string_view line);
  void TakeEndOfFile() {
    if (inside_ && fault_ == Fault::kNone) fault_ = Fault::kNeverClosed;
  }

  bool inside() const { return inside_; }
  Fault fault() const { return fault_; }

  // How many line breaks lie within the first `rows` rows since the last DropRows.
  size_t BreaksWithin(size_t rows) const;
  void DropRows(size_t rows);

 private:
  bool OpensCell(std::string_view line, size_t quote) const;
  bool EndsCell(std::string_view rest) const;

  const mr::internal::Quoting quoting_;
  uint64_t next_line_;
  uint64_t opened_;  // The start of the line in which the open cell starts.
  bool inside_;
  Fault fault_ = Fault::kNone;

  size_t rows_ = 0;
  struct Breaks {
    size_t row;
    size_t total;  // Up to the end of that row.
  };
  std::vector<Breaks> breaks_;  // For each row that has any.
};

// The cause and the remedy, for a row that starts on the line that a message has named.
std::string Explain(QuoteTracker::Fault fault);

}  // namespace millrace
