// The head of a file as rows and cells: its separator, its header, and a sample of its rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mr/internal/table_reader.h"
#include "sdk/table/cells/cells.h"
#include "sdk/table/cells/split.h"

namespace mr::internal {

using Cells = std::vector<std::string>;
using Places = std::vector<int>;

// Empty if the row is too short.
inline std::string_view CellOf(const auto& row, int place) {
  const size_t at = CellAt(place, row.size());
  return at < row.size() ? std::string_view(row[at]) : std::string_view();
}

struct Sheet {
  std::string_view NameAt(int place) const { return CellOf(names, place); }

  // How many of the rows have a cell at `place` that `accept` takes.
  size_t Count(int place, const auto& accept) const {
    return static_cast<size_t>(
        std::ranges::count_if(rows, [&](const Cells& row) { return accept(CellOf(row, place)); }));
  }
  bool IsBlank(int place) const {
    return Count(place, [](std::string_view cell) { return !cell.empty(); }) == 0;
  }
  bool Mostly(int place, const auto& accept) const {
    return Count(place, accept) * 2 > rows.size();
  }

  Dialect dialect;
  Notation notation;

  int64_t rows_offset = 0;  // Titles, the header, and any units or rule below it come before this.
  std::string titles =
      "\n";                 // The lines before the first row, but for a sure header, each with \n.
  std::string header_line;  // Empty if there is no header.
  Cells names;              // Empty for a column that has none, or none that is surely its own.
  Cells units;              // The line below the header, if it is not a row.
  bool header_may_be_title = false;  // It is words with spaces between them, and few known ones.
  bool may_have_usual_order = true;  // Nothing above the rows says that they have another.

  std::vector<Cells> rows;
  size_t width = 0;          // The number of names, or else the rows' most usual number of cells.
  bool has_cut_row = false;  // The head ended within one of the rows.
};

// Thrown while a file's head is studied, if the file cannot be read.
struct Unreadable {
  std::string why;  // The cause and the remedy.
};

}  // namespace mr::internal
