#include "sdk/rows/file_layout.h"

#include <algorithm>
#include <unordered_map>

#include "common/limits.h"
#include "common/text/utf8.h"
#include "sdk/rows/dialect.h"
#include "sdk/rows/header_line.h"
#include "sdk/rows/spec.h"
#include "sdk/table/layout/head.h"
#include "sdk/table/layout/layout.h"

namespace mr::internal {
namespace {

// Throws if it is JSON, but not a row on each line.
bool IsJsonLines(const FileHead& head) {
  const auto skip_blanks = [](std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  };
  const std::string_view text =
      skip_blanks(head.text.substr(head.text.starts_with("\uFEFF") ? 3 : 0));
  if (text.empty()) return false;
  const std::string name = Fold(head.file.substr(head.file.rfind('/') + 1));
  const bool has_json_name = name.find(".json") != name.npos || name.find(".ndjson") != name.npos;
  const char second = (std::string(skip_blanks(text.substr(1)).substr(0, 1)) + "}")[0];
  if (text[0] == '[' && (has_json_name || second == '{' || second == '[' || second == '"')) {
    throw Unreadable{
        "it holds a JSON array, and JSON Lines has an object on each line; if it is one array of "
        "objects, convert it with jq -c '.[]'"};
  }
  // A file of CSV may start with a brace too, as a GUID does.
  if (text[0] == '{' && (has_json_name || second == '"' || second == '}')) return true;
  return has_json_name && name.find(".csv") == name.npos && head.text.find("\n{") != text.npos;
}

class LayoutFinder {
 public:
  LayoutFinder(const FileHead& head, const RowsSpec& spec)
      : spec_(spec),
        wanted_(WantedNames(spec)),
        grid_(ChooseGrid(head, spec, wanted_, NeedsTwo(spec))) {}

  FileLayout Find() && {
    layout_.dialect = grid_.dialect;
    layout_.places.assign(spec_.columns.size(), 0);
    if (grid_.rows.empty()) return std::move(layout_);

    const auto [header, is_unknown] = FindHeaderLine(grid_, spec_, wanted_);
    layout_.header_is_unknown = is_unknown;
    const size_t first_row = header ? *header + 1 : 0;
    layout_.dialect.trim = IsPadded(header) ? Dialect::kUnquotedCells : Dialect::kNoCell;
    layout_.sample.assign(grid_.rows.begin() + static_cast<ptrdiff_t>(first_row), grid_.rows.end());
    if (header) {
      TakeHeader(*header);
    } else {
      layout_.width = grid_.WidthFrom(0);
      for (size_t i = 1; i <= layout_.width; ++i) layout_.names.push_back(std::to_string(i));
    }
    for (size_t i = 0; i < spec_.columns.size(); ++i) {
      if (!spec_.columns[i].is_of_all) layout_.places[i] = PlaceOf(spec_.columns[i]);
    }
    if (spec_.first_of_all >= 0 && spec_.first) PlaceAllColumns(*spec_.first);
    return std::move(layout_);
  }

 private:
  static Cells WantedNames(const RowsSpec& spec) {
    Cells names;
    for (const AskedColumn& column : spec.columns) {
      if (column.by_name()) names.push_back(column.text);
    }
    return names;
  }

  static bool NeedsTwo(const RowsSpec& spec) {
    return std::ranges::any_of(spec.columns, [](const AskedColumn& column) {
      return !column.by_name() && column.number != 1;
    });
  }

  // Spaces around a cell are part of it, unless the file shows that they are only its style.
  bool IsPadded(std::optional<size_t> header) const {
    if (grid_.dialect.is_spaced()) return true;
    Splitter padded, trimmed, verbatim;
    const auto split = [&](size_t index) {
      const auto with = [&](Dialect::Trim trim) {
        return Dialect{grid_.dialect.separator, grid_.dialect.quotes, nullptr, trim};
      };
      padded.Split(grid_.lines[index].text, with(Dialect::kNoCell));
      trimmed.Split(grid_.lines[index].text, with(Dialect::kUnquotedCells));
      verbatim.Split(grid_.lines[index].text,
                     {grid_.dialect.separator, false, nullptr, Dialect::kNoCell});
    };
    if (header) {
      split(*header);
      if (!std::ranges::equal(padded.cells(), trimmed.cells())) return true;
    }
    // With no such header, a space must follow every separator, or end every line.
    bool all_lead = true, all_trail = true;
    size_t rows = 0;
    for (size_t i = header ? *header + 1 : 0; i < grid_.rows.size() && (all_lead || all_trail);
         ++i, ++rows) {
      split(i);
      const RowCells cells = padded.cells();
      bool leads = false;
      for (size_t k = 1; k < cells.size(); ++k) {
        leads |= cells[k] != trimmed.cells()[k];
        all_lead &= cells[k].starts_with(' ') || cells[k].empty() ||
                    cells[k] != verbatim.cells()[std::min(k, verbatim.cells().size() - 1)];
      }
      all_lead &= leads;
      all_trail &= grid_.lines[i].text.ends_with(' ');
    }
    constexpr size_t kLeastRows = 3;
    return (all_lead || all_trail) && (rows >= kLeastRows || !header);
  }

  void TakeHeader(size_t index) {
    const HeadLine& line = grid_.lines[index];
    if (line.is_cut) {
      throw Unreadable{"its header is longer than " +
                       std::to_string(millrace::kMaxHeadBytes / millrace::kMiB) +
                       " MiB, which is the limit, or has a quote that is never closed"};
    }
    for (size_t i = 0; i < index; ++i) layout_.titles.emplace_back(grid_.lines[i].text);
    layout_.header_line = line.text;
    layout_.rows_offset = line.end_offset;
    Splitter splitter;
    splitter.Split(line.text, layout_.dialect);
    Cells& names = layout_.names = {splitter.cells().begin(), splitter.cells().end()};
    const size_t usual = grid_.WidthFrom(index + 1);
    // Only the user can say that the # of "# items" marks the header, and is no part of the name.
    const auto is_first_name = [&](const std::string& name) {
      return Fold(name) == Fold(WithoutHash(names[0]));
    };
    if (std::ranges::any_of(wanted_, is_first_name)) names[0] = std::string(WithoutHash(names[0]));
    if (names[0] == "#" && grid_.dialect.is_spaced() && names.size() == usual + 1) {
      names.erase(names.begin());
    }

    layout_.width = names.size();
    if (usual == names.size() + 1 && (IsBlank(names.size()) || HasRowNames(index))) {
      layout_.width = usual;
      if (!IsBlank(names.size())) names.insert(names.begin(), "");
    }
    // Spreadsheets pad rows to the width of the sheet.
    while (names.size() > 1 && names.back().empty() && IsBlank(names.size() - 1)) names.pop_back();
    if (usual >= names.size() && usual < layout_.width) layout_.width = usual;
  }

  bool IsBlank(size_t column) const {
    return std::ranges::all_of(layout_.sample, [&](const Cells& row) {
      return CellOf(row, static_cast<int>(column)).empty();
    });
  }

  // R writes a name in quotes before each row, and no heading above them.
  bool HasRowNames(size_t header) const {
    return std::all_of(grid_.lines.begin() + static_cast<ptrdiff_t>(header), grid_.lines.end(),
                       [](const HeadLine& line) { return line.text.starts_with('"'); }) &&
           layout_.sample[0][0] == "1";
  }

  int PlaceOf(const AskedColumn& column) const {
    const Cells& names = layout_.names;
    const bool has_header = !layout_.header_line.empty();
    const std::vector<int> headed =
        has_header && !column.is_signed ? FindHeading(names, column.text) : std::vector<int>();
    const bool is_in_reach = std::cmp_less_equal(std::abs(column.number), names.size());
    if (column.by_name() || (!is_in_reach && !headed.empty())) {
      if (headed.size() == 1) return headed[0];
      if (headed.empty()) {
        throw Unreadable{"no column is named " + Quoted(column.text) + "; it has " +
                         ListNames(names)};
      }
      throw Unreadable{"columns " + std::to_string(headed[0] + 1) + " and " +
                       std::to_string(headed[1] + 1) + " are both named " + Quoted(column.text) +
                       "; give the number of the one that you mean"};
    }
    if (spec_.ragged && (column.number < 0 || !is_in_reach))
      return column.number - (column.number > 0);
    if (!is_in_reach) {
      throw Unreadable{
          "there is no column " + column.text + ", since its rows have " +
          std::to_string(names.size()) +
          "; give --separator if they are split wrongly, or --ragged if some are longer"};
    }
    const int place =
        column.number > 0 ? column.number - 1 : static_cast<int>(names.size()) + column.number;
    if (!headed.empty() && headed[0] != place) {
      throw Unreadable{column.text +
                       " is both a column's number and the heading of another: write '\"" +
                       column.text + "\"' for the heading, or +" + column.text + " for the number"};
    }
    return FollowHeading(column, place);
  }

  // A number counts in the first file. One that has the same heading elsewhere has moved its
  // column.
  int FollowHeading(const AskedColumn& column, int place) const {
    if (!spec_.first || !spec_.first->has_header || layout_.header_line.empty()) return place;
    const std::string_view heading =
        CellOf(spec_.first->names, column.number - (column.number > 0));
    const std::vector<int> headed = FindHeading(layout_.names, heading);
    return headed.size() == 1 ? headed[0] : place;
  }

  void PlaceAllColumns(const FirstFile& first) {
    const Cells& names = layout_.names;
    const bool by_name = first.has_header && !layout_.header_line.empty() && names != first.names;
    std::unordered_map<std::string, int> places;
    for (int place = 0; by_name && place < std::ssize(names); ++place)
      places[Fold(names[place])] = place;

    bool is_same = names.size() == first.names.size();
    for (size_t i = 0; is_same && i < names.size(); ++i) {
      const auto found = places.extract(Fold(first.names[i]));
      is_same = !by_name || !found.empty();
      layout_.places[spec_.first_of_all + i] = found.empty() ? static_cast<int>(i) : found.mapped();
    }
    if (is_same) return;
    throw Unreadable{"its columns (" + ListNames(names) + ") are not those of " + first.file +
                     " (" + ListNames(first.names) +
                     "), so their rows cannot be written as one table; pick the columns that they "
                     "share with mrctl run select --columns"};
  }

  const RowsSpec& spec_;
  const Cells wanted_;
  const Grid grid_;
  FileLayout layout_;
};

}  // namespace

FileLayout FindFileLayout(const FileHead& head, const RowsSpec& spec) {
  FileLayout layout;
  try {
    layout.is_json = spec.separator == 0 && IsJsonLines(head);
    if (!layout.is_json) layout = LayoutFinder(head, spec).Find();
    layout.is_utf8 = millrace::StartsAsUtf8(head.text);
  } catch (const Unreadable& unreadable) {
    layout.error = std::string(head.file) + ": " + unreadable.why + AdviceOnEncoding(head.text);
  }
  return layout;
}

std::string ListNames(const Cells& names) {
  constexpr size_t kMostNames = 40, kMostNameBytes = 60;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kMostNames); ++i) {
    list.append(i == 0 ? "" : ", ").append(millrace::Abridge(names[i], kMostNameBytes));
  }
  return names.size() > kMostNames ? list + " and more" : list;
}

}  // namespace mr::internal
