#include "sdk/rows/dialect.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "common/text/ascii.h"
#include "sdk/table/cells/cursor.h"
#include "sdk/table/cells/heading.h"
#include "sdk/table/layout/head.h"

namespace mr::internal {
namespace {

constexpr size_t kGridLines = 400;
constexpr size_t kMostLinesAboveHeader = 100;

// How many lines from `from` on have `width` cells, and how many have not. Comments are neither.
struct Fit {
  Fit(const Grid& grid, size_t from, size_t width) {
    for (size_t i = from; i < grid.rows.size(); ++i) {
      if (grid.rows[i].size() == width) {
        ++fitting;
      } else if (!grid.lines[i].is_cut && !grid.lines[i].text.starts_with('#')) {
        ++(fitting == 0 ? leading : misfits);
      }
    }
  }

  size_t fitting = 0;
  size_t leading = 0;  // Those before the first that fits, which may be titles.
  size_t misfits = 0;
};

// The most usual width of the lines that the separator splits at all; 0 if there are none.
size_t SplitWidth(const Grid& grid) {
  std::map<size_t, size_t> counts;
  size_t best = 0;
  for (size_t i = 0; i < grid.rows.size(); ++i) {
    const size_t width = grid.rows[i].size();
    if (width > 1 && (!grid.lines[i].is_cut || best == 0) && ++counts[width] > counts[best]) {
      best = width;
    }
  }
  return best;
}

// How many lines are rows by this separator, or 0 if it does not make a table.
size_t CountRows(const Grid& grid) {
  constexpr size_t kUsualTitleLines = 10;
  const size_t width = SplitWidth(grid);
  if (width == 0) return 0;
  const Fit fit(grid, 0, width);
  const auto split_lines = static_cast<size_t>(
      std::ranges::count_if(grid.rows, [](const Cells& row) { return row.size() > 1; }));
  // Rows of many lengths are still rows, if the separator is in every one.
  const bool has_body = fit.fitting > fit.misfits || split_lines == grid.rows.size();
  const bool has_titles =
      fit.leading == 0 ||
      (split_lines > 1 && fit.leading <= std::max(split_lines, kUsualTitleLines));
  return has_body && has_titles ? fit.fitting : 0;
}

size_t CountStrayQuotes(const Grid& grid) {
  size_t count = 0;
  for (const Cells& row : grid.rows) {
    for (const std::string& cell : row) count += cell.find('"') != std::string::npos;
  }
  return count;
}

bool HasOnlyDecimalCommas(const Grid& grid) {
  for (const Cells& row : grid.rows) {
    for (const std::string& cell : row) {
      for (size_t at = cell.find(','); at != std::string::npos; at = cell.find(',', at + 1)) {
        if (at == 0 || !IsDigit(cell[at - 1]) || !IsDigit(cell[at + 1])) return false;
      }
    }
  }
  return true;
}

// Whether every line ends in words after a comma, as in a log whose times are written 10:00:00,123.
bool HasPhrasesAfterCommas(const Grid& grid) {
  return grid.dialect.separator == ',' && std::ranges::all_of(grid.rows, [](const Cells& row) {
           return row.size() > 1 && row.back().find(' ') != std::string::npos;
         });
}

// The one whose header has the names, and under it the most rows of its own width.
Grid* ChooseByNames(std::span<Grid> grids, std::span<const std::string> names) {
  Grid* best = nullptr;
  std::tuple<bool, bool, double> best_rank;
  for (Grid& grid : grids) {
    const std::optional<size_t> header = grid.FindNames(names);
    if (!header) continue;
    const size_t width = grid.rows[*header].size();
    const Fit fit(grid, *header, width);
    const double share =
        static_cast<double>(fit.fitting) / static_cast<double>(fit.fitting + fit.misfits);
    const std::tuple rank(width > 1, fit.misfits == 0, share);
    if (best != nullptr && rank <= best_rank) continue;
    best = &grid;
    best_rank = rank;
  }
  return best;
}

Grid* ChooseByWidths(std::span<Grid> grids) {
  const auto rank = [](const Grid& grid) {
    const char separator = grid.dialect.separator;
    return std::tuple(CountRows(grid), separator == '\t', SIZE_MAX - CountStrayQuotes(grid),
                      separator != ',' && HasOnlyDecimalCommas(grid));
  };
  Grid& best = *std::ranges::max_element(grids, {}, rank);
  if (CountRows(best) == 0) return nullptr;
  for (const Grid& other : grids) {
    if (&other == &best || rank(other) != rank(best)) continue;
    throw Unreadable{std::string("its cells may be set apart by '") + best.dialect.separator +
                     "' or by '" + other.dialect.separator + "': say which with --separator"};
  }
  return &best;
}

// Spaces are found within cells too, so something must show that they set cells apart.
bool SpacesSetCellsApart(const Grid& spaced, bool needs_two) {
  const size_t width = SplitWidth(spaced);
  if (width == 0) return false;
  if (needs_two) return true;
  const Fit fit(spaced, 0, width);
  for (size_t column = 0; column < width && fit.fitting > fit.misfits + fit.leading; ++column) {
    if (spaced.HoldsValues(column, 0)) return true;
  }
  if (std::ranges::any_of(spaced.rows, [](const Cells& row) { return row.size() == 1; }))
    return false;
  throw Unreadable{
      "each line may be one cell, or several with spaces between them: give --separator tab for "
      "the first, or --separator space"};
}

}  // namespace

Grid::Grid(const FileHead& head, char separator, bool quotes)
    : dialect{.separator = separator, .quotes = quotes} {
  Splitter splitter;
  const auto quoting = quotes ? std::optional(Quoting{separator}) : std::nullopt;
  for (const HeadLine& line : SplitHead(head.text, head.is_whole, quoting, kGridLines)) {
    if (splitter.Split(line.text, dialect) == Splitter::kTooManyCells) {
      throw Unreadable{"line " + std::to_string(line.number) + " has more than " +
                       std::to_string(kMaxCells) + " columns, which is the limit"};
    }
    if (CountFilled(splitter.cells()) == 0 && line.text.find('"') == std::string_view::npos)
      continue;
    lines.push_back(line);
    rows.emplace_back(splitter.cells().begin(), splitter.cells().end());
  }
}

std::optional<size_t> Grid::FindNames(std::span<const std::string> names) const {
  std::optional<size_t> found;
  for (size_t i = 0; i < std::min(rows.size(), kMostLinesAboveHeader); ++i) {
    const auto is_here = [&](const std::string& name) {
      return !FindHeading(rows[i], name).empty();
    };
    const bool is_single = CountFilled(rows[i]) == 1 && !rows[i][0].empty();
    if (std::ranges::all_of(names, is_here)) {
      // A line of one cell, or a comment, may be a title above the true header.
      if (!is_single && !lines[i].text.starts_with('#')) return i;
      if (!found || !is_single) found = i;
    } else if (found && !is_single && !lines[i].text.starts_with('#')) {
      break;
    }
  }
  return found;
}

bool Grid::HoldsValues(size_t column, size_t from) const {
  size_t values = 0, words = 0;
  for (size_t i = from; i < rows.size(); ++i) {
    const std::string_view cell = CellOf(rows[i], static_cast<int>(column));
    if (!IsMissingWord(cell)) ++(LooksLikeValue(cell) ? values : words);
  }
  return values > words;
}

size_t Grid::WidthFrom(size_t from) const {
  std::map<size_t, size_t> counts;
  size_t best = 0;
  for (size_t i = from; i < rows.size(); ++i) {
    if (lines[i].is_cut && best != 0) break;
    if (++counts[rows[i].size()] > counts[best]) best = rows[i].size();
  }
  return best;
}

Grid ChooseGrid(const FileHead& head, const Punctuation& given, std::span<const std::string> names,
                bool needs_two) {
  if (given.separator != 0) return {head, given.separator, given.quotes};
  // A table of one column shows no separator, and gets the first.
  const bool is_tsv = millrace::HasSuffix(head.file, ".tsv");
  std::vector<Grid> grids;
  for (const char separator : std::string_view(is_tsv ? "\t,;|" : ",\t;|")) {
    if (grids.size() < 2 || head.text.find(separator) != std::string_view::npos) {
      grids.emplace_back(head, separator, given.quotes);
    }
  }
  if (Grid* const named = names.empty() ? nullptr : ChooseByNames(grids, names)) {
    return std::move(*named);
  }
  Grid* const regular = ChooseByWidths(grids);
  if (regular != nullptr && !HasPhrasesAfterCommas(*regular)) return std::move(*regular);

  Grid spaced(head, kBlanks, given.quotes);
  if (regular != nullptr && (!names.empty() || !HasOnlyDecimalCommas(spaced)))
    return std::move(*regular);
  if (regular != nullptr) {
    throw Unreadable{
        "its commas may set cells apart, or lie within numbers: give --separator , or --separator "
        "space"};
  }
  if (names.empty() ? SpacesSetCellsApart(spaced, needs_two)
                    : CountRows(spaced) != 0 || spaced.FindNames(names)) {
    return spaced;
  }
  return std::move(*std::ranges::min_element(grids, {}, SplitWidth));
}

std::vector<int> FindHeading(const Cells& headings, std::string_view name) {
  std::vector<int> exact, folded;
  const std::string folded_name = Fold(name);
  for (int place = 0; place < std::ssize(headings); ++place) {
    std::string_view heading = headings[place];
    if (place == 0 && !name.starts_with('#')) heading = WithoutHash(heading);
    if (heading == name) exact.push_back(place);
    if (heading.size() == name.size() && Fold(heading) == folded_name) folded.push_back(place);
  }
  return exact.empty() ? folded : exact;
}

std::string_view WithoutHash(std::string_view heading) {
  return heading.starts_with('#') && heading.size() > 1 ? TrimCell(heading.substr(1)) : heading;
}

}  // namespace mr::internal
