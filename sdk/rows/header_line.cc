#include "sdk/rows/header_line.h"

#include <algorithm>

#include "sdk/table/cells/cursor.h"
#include "sdk/table/layout/head.h"

namespace mr::internal {
namespace {

std::string NumberOf(const Grid& grid, size_t index) {
  return std::to_string(grid.lines[index].number);
}

// The first line above `header` that could as well be a row. One that leaves cells empty is no row
// if it leaves half of them so, or if an empty line sets it off from the table.
std::optional<size_t> RowAbove(const Grid& grid, size_t header) {
  const size_t width = grid.rows[header].size();
  for (size_t i = 0; i < header; ++i) {
    const size_t filled = CountFilled(grid.rows[i]);
    const bool is_set_off =
        std::cmp_greater(grid.lines[header].number - grid.lines[i].number, header - i);
    if (grid.rows[i].size() == width && !grid.lines[i].text.starts_with('#') &&
        filled * 2 > width && (filled == width || !is_set_off)) {
      return i;
    }
  }
  return std::nullopt;
}

// Such as 2024 or 1/22/20, which head the columns of many a table of figures.
bool IsPeriod(std::string_view cell) {
  const auto marks = std::ranges::count_if(cell.substr(!cell.empty()),
                                           [](char c) { return c == '-' || c == '/'; });
  const bool is_year = cell.size() == 4 && (cell.starts_with("19") || cell.starts_with("20")) &&
                       std::ranges::all_of(cell, IsDigit);
  return is_year || (marks != 0 && std::ranges::none_of(cell, IsLetter) && LooksLikeValue(cell));
}

bool IsWord(std::string_view cell) { return !IsMissingWord(cell) && !LooksLikeValue(cell); }

// What a line has in the columns that hold numbers or dates below it.
struct AboveValues {
  AboveValues(const Grid& grid, size_t index) {
    const Cells& row = grid.rows[index];
    const auto below = std::span(grid.rows).subspan(index + 1);
    for (size_t column = 0; column < row.size(); ++column) {
      const auto cell_of = [&](const Cells& other) {
        return CellOf(other, static_cast<int>(column));
      };
      if (!grid.HoldsValues(column, below.empty() ? index : index + 1)) {
        recurs |= !row[column].empty() && std::ranges::count(below, row[column], cell_of) != 0;
        continue;
      }
      ++columns;
      if (!IsMissingWord(row[column])) ++(LooksLikeValue(row[column]) ? values : words);
      has_words_below |= std::ranges::any_of(below, IsWord, cell_of);
      const std::string place = std::to_string(columns);
      const auto is_longer = [&](std::string_view cell) { return cell.size() > place.size(); };
      odd_ordinals +=
          row[column] == place &&
          static_cast<size_t>(std::ranges::count_if(below, is_longer, cell_of)) * 2 > below.size();
      const auto has_period = [&](const Cells& other) { return IsPeriod(cell_of(other)); };
      odd_periods +=
          !below.empty() && has_period(row) &&
          static_cast<size_t>(std::ranges::count_if(below, has_period)) * 4 < below.size();
    }
  }

  bool is_header() const { return words != 0 && values == 0; }
  bool is_row() const {
    // One number may look like a year by chance, so another sign of a row outweighs it.
    const bool may_be_periods = odd_periods > 1 || (odd_periods == 1 && values == 1 && !recurs);
    const bool may_be_ordinals = odd_ordinals > 2 && odd_ordinals == values;
    return columns != 0 && words == 0 && !may_be_periods && !may_be_ordinals;
  }

  size_t columns = 0, words = 0, values = 0;
  size_t odd_periods = 0;   // Years or dates above other numbers.
  size_t odd_ordinals = 0;  // 1, 2, 3 and so on, as months are headed, above longer numbers.
  bool has_words_below = false;
  bool recurs = false;  // Whether the text of one of its other columns comes again below.
};

// A comment, or prose in the first cell alone, above rows of several cells.
bool IsPlainTitle(const Grid& grid, size_t index) {
  const Cells& row = grid.rows[index];
  const size_t width = grid.WidthFrom(index + 1);
  if (grid.lines[index].text.starts_with('#') && row.size() != width) return width != 0;
  return grid.rows.back().size() > 1 && index + 1 < grid.rows.size() && CountFilled(row) == 1 &&
         !row[0].empty() && (row.size() == 1 || !LooksLikeValue(row[0]));
}

// The line that is the header if any is.
size_t FirstBelowTitles(const Grid& grid) {
  constexpr size_t kMostOtherTitles = 20;
  size_t first = 0;
  while (IsPlainTitle(grid, first)) ++first;
  // Titles of several cells are known only by a full line of words below them, above values.
  const size_t width = grid.WidthFrom(first);
  const auto is_full = [&](size_t i) {
    return grid.rows[i].size() == width && CountFilled(grid.rows[i]) == width;
  };
  for (size_t i = first; i < std::min(first + kMostOtherTitles, grid.rows.size() - 1); ++i) {
    if (is_full(i)) return AboveValues(grid, i).is_header() && !RowAbove(grid, i) ? i : first;
    if (grid.rows[i].size() == width && AboveValues(grid, i).is_header()) break;
  }
  return first;
}

// A later line that would be the header if those from `first` on were titles of several cells.
// `above` is that of `first`.
std::optional<size_t> RivalHeader(const Grid& grid, size_t first, AboveValues above) {
  constexpr size_t kMostWideTitles = 5;
  for (size_t i = first + 1; i <= first + kMostWideTitles && i + 1 < grid.rows.size(); ++i) {
    const Cells& row = grid.rows[i];
    if (row == grid.rows[first]) break;
    // Below a row, words are a bad record.
    if (above.is_row() && above.values != 0) break;
    above = AboveValues(grid, i);
    const bool has_names =
        above.odd_periods > 1 || (above.is_header() && CountFilled(row) == row.size());
    if (has_names && !above.has_words_below && !above.recurs &&
        row.size() == grid.WidthFrom(i + 1)) {
      return i;
    }
  }
  return std::nullopt;
}

bool HasNamesOf(const FirstFile& first, const Cells& row) {
  const auto sorted = [](Cells names) {
    for (std::string& name : names) name = Fold(TrimCell(name));
    std::ranges::sort(names);
    return names;
  };
  return first.has_header && sorted(row) == sorted(first.names);
}

// With no name to look for, "tags" above "red;blue" may be a title, or the header of one column. A
// comma or a tab within a cell would have been quoted.
void CheckIsNotOneColumn(const Grid& grid, const RowsSpec& spec, size_t first) {
  const char separator = grid.dialect.separator;
  if (!spec.presumes_header || spec.separator != 0 || first == 0 || separator == ',' ||
      separator == '\t' || grid.lines[0].text.starts_with('#')) {
    return;
  }
  throw Unreadable{"line " + NumberOf(grid, 0) + " (" + ListNames(grid.rows[0]) +
                   ") may be a title, or the header of a table of one column: give the table's "
                   "--separator, or a comma if it has one column"};
}

HeaderLine FindUnnamedHeader(const Grid& grid, const RowsSpec& spec) {
  if (spec.header == false) return {};
  const size_t first = FirstBelowTitles(grid);
  const Cells& row = grid.rows[first];
  const AboveValues above(grid, first);
  if (!above.is_header()) CheckIsNotOneColumn(grid, spec, first);
  const auto is_heading_here = [&](const AskedColumn& column) {
    return std::cmp_greater(column.number, row.size()) && !FindHeading(row, column.text).empty();
  };
  if (spec.header == true || std::ranges::any_of(spec.columns, is_heading_here) ||
      (spec.first && HasNamesOf(*spec.first, row))) {
    return {first};
  }
  // A year that is too large to be a column's number is a name, and shows the header as one does.
  for (const AskedColumn& column : spec.columns) {
    if (!IsPeriod(column.text) || std::cmp_less_equal(column.number, grid.WidthFrom(first)))
      continue;
    if (const auto header = grid.FindNames({&column.text, 1}); header && !RowAbove(grid, *header))
      return {header};
  }
  const bool may_be_unknown =
      spec.first ? spec.first->header_is_unknown : spec.allows_unknown_header;
  if (const auto rival = may_be_unknown ? std::nullopt : RivalHeader(grid, first, above)) {
    throw Unreadable{"either line " + NumberOf(grid, first) + " (" + ListNames(row) + ") or line " +
                     NumberOf(grid, *rival) + " (" + ListNames(grid.rows[*rival]) +
                     ") could be the header: give --header true for the first, or remove what is " +
                     "above the second, as tail -n +" + NumberOf(grid, *rival) + " does"};
  }
  if (above.is_header()) return {first};
  if (above.is_row()) return {};
  if (may_be_unknown) return {.is_unknown = true};
  if (spec.presumes_header && !spec.first) return {first};
  throw Unreadable{"nothing shows whether line " + NumberOf(grid, first) + " (" + ListNames(row) +
                   ") is a header or a row: give --header true or --header false"};
}

}  // namespace

HeaderLine FindHeaderLine(const Grid& grid, const RowsSpec& spec, const Cells& wanted) {
  if (wanted.empty()) return FindUnnamedHeader(grid, spec);
  const std::optional<size_t> header = grid.FindNames(wanted);
  if (!header) return {FirstBelowTitles(grid)};
  if (const std::optional<size_t> row = RowAbove(grid, *header)) {
    throw Unreadable{"line " + NumberOf(grid, *header) +
                     " has the names that were asked for, but line " + NumberOf(grid, *row) +
                     ", above it, could be a row or the header; remove what is above " +
                     "the header, as tail -n +" + NumberOf(grid, *header) +
                     " does, or name columns of that line: " + ListNames(grid.rows[*row])};
  }
  return {header};
}

}  // namespace mr::internal
