// The head of a file as rows and cells: its separator, its header, and a sample of its rows.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/table/spec.h"
#include "sdk/table/split.h"

namespace mr::internal {

inline constexpr size_t kHeadBytes = size_t{64} << 10;  // The most that Lines::head gives.

using Cells = std::vector<std::string>;

// Empty if the row is too short.
inline std::string_view CellOf(const Cells& row, int place) {
  const size_t at = CellAt(place, row.size());
  return at < row.size() ? row[at] : std::string_view();
}

struct Sheet {
  std::string_view NameAt(size_t place) const { return CellOf(names, static_cast<int>(place)); }

  Dialect dialect;
  std::string header_line;  // Empty if there is no header.
  Cells names;
  Cells unpaired_names;     // Instead, if spaces cut it into words that are not one for each cell.
  int64_t rows_offset = 0;  // Titles, the header, and any units or rule below it come before this.
  Cells units;
  char title_unit = 0;  // Of temperature, if the lines above the rows mention just one.
  bool names_may_be_shifted = false;  // Spaces may have cut up both a name and a cell.
  // It lacks the rows' separator and some wanted names, though it has a word for each column.
  bool header_may_be_title = false;

  std::vector<Cells> rows;
  size_t width = 0;            // The number of names, or else the rows' most usual number of cells.
  bool has_sound_row = false;  // Some row holds a value of each kind that is wanted.
  bool has_cut_row = false;    // The head ended within one of the rows.

  std::string error;  // Why the file cannot be read, if it cannot.
};

Sheet ReadSheet(std::string_view head, const TableSpec& spec);

// The index of each name that is what the user typed, in any letter case.
std::vector<size_t> FindName(std::span<const std::string> names, std::string_view typed);

inline constexpr const char* kOpenQuote =
    "a quote is not closed on its line, and a file with a newline inside quotes cannot be read by "
    "splits: remove the newlines from its cells, or give -D quotes=false if quotes are only text";

}  // namespace mr::internal
