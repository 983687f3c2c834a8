// The header is a line above the first row that has a cell for each column. Every other line there
// is a title, unless it is like a row: then the rows start with it, and it is read or rejected.
#include "sdk/table/layout/header.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "sdk/table/cells/cursor.h"
#include "sdk/table/layout/head.h"

namespace mr::internal {
namespace {

constexpr size_t kMaxTitleLines = 100;  // Comments apart.

// The first of the table's columns that `heading` may be the name of.
const WantedColumn* ColumnCalled(std::string_view heading, const TableSpec& spec) {
  const auto found = std::ranges::find_if(spec.columns, [&](const WantedColumn& column) {
    return column.choice.Names(heading) || column.Recognize(heading) >= Naming::kLesser;
  });
  return found == spec.columns.end() ? nullptr : &*found;
}

// How surely the cells are a header: 1 for each column that they name, and 2 if the user typed it.
size_t WeightOfNames(const Cells& names, const TableSpec& spec) {
  const auto is_typed = [&](const Choice& choice) {
    return std::ranges::any_of(names, [&](const std::string& name) { return choice.Names(name); });
  };
  size_t weight = is_typed(spec.filter) ? 2 : 0;
  for (const WantedColumn& column : spec.columns) {
    const auto is_known = [&](const std::string& name) {
      return column.Recognize(name) >= Naming::kLesser;
    };
    weight += is_typed(column.choice) || std::ranges::any_of(column.parts, is_typed)
                  ? 2
                  : std::max<size_t>(column.kind->FindParts(names).size(),
                                     std::ranges::any_of(names, is_known));
  }
  return weight;
}

bool IsAllText(const TableSpec& spec) {
  return std::ranges::all_of(spec.columns, [](const WantedColumn& column) {
    return column.optional || column.kind->evidence() == Kind::kNothing;
  });
}

// A word of a phrase, which names no column by itself.
bool IsJoiningWord(std::string_view name) {
  return IsAnyWord(name, {"and", "&", "by", "for", "from", "of", "per", "the", "with"});
}

class HeaderFinder {
 public:
  HeaderFinder(std::string_view head, const TableSpec& spec)
      : spec_(spec), head_(head, spec), width_(head_.WidthIn(head_.dialect)) {
    sheet_.dialect = unglued_ = head_.dialect;
    unglued_.glue = nullptr;
    unglued_width_ = sheet_.dialect.glue ? head_.WidthIn(unglued_) : width_;
    sheet_.notation = {spec.decimal_mark, sheet_.dialect.separator == ';'};
  }

  Sheet Find() && {
    const size_t first_row = FindFirstRow();
    SampleRows(IsAllText(spec_) ? first_row + 1 : first_row);
    const std::optional<size_t> header = ChooseHeader(first_row);
    const size_t rows_start = header ? SkipUnits(*header + 1) : SkipTitles(first_row);
    if (rows_start != 0) sheet_.rows_offset = head_.lines[rows_start - 1].end_offset;

    ChooseGlue(header.has_value());
    sheet_.width = header ? sheet_.names.size() : width_;
    SampleRows(rows_start);
    const bool is_shifted = header && ForgetShiftedNames();
    for (size_t i = 0; i < head_.lines.size() && (i < rows_start || head_.lines[i].is_comment);
         ++i) {
      CheckQuotes(head_.lines[i]);
      if (i != header || is_shifted || sheet_.header_may_be_title) {
        sheet_.titles.append(TrimCell(head_.lines[i].text)).append("\n");
      }
    }
    for (const HeadLine& line : head_.Sample(rows_start)) CheckQuotes(line);
    DropIdleGlue();
    return std::move(sheet_);
  }

 private:
  RowCells CellsAt(size_t index) { return head_.Split(head_.lines[index].text, sheet_.dialect); }

  // The user counts columns as the spaces show them, and so may a header.
  void ChooseGlue(bool has_header) {
    const auto is_numbered = [](const WantedColumn& column) {
      return column.choice.place != kAbsent;
    };
    const bool counts_spaces = has_header ? sheet_.names.size() == unglued_width_
                                          : spec_.filter.place != kAbsent ||
                                                std::ranges::any_of(spec_.columns, is_numbered);
    if (unglued_width_ == width_ || !counts_spaces) return;
    sheet_.dialect = unglued_;
    width_ = unglued_width_;
  }

  // The quick splitter cannot glue, so that is left off for wider rows unless some need it.
  void DropIdleGlue() {
    const auto is_glued = [](const std::string& cell) { return cell.find(' ') != cell.npos; };
    const auto needs_glue = [&](const Cells& row) { return std::ranges::any_of(row, is_glued); };
    if (width_ > spec_.required && std::ranges::none_of(sheet_.rows, needs_glue))
      sheet_.dialect.glue = nullptr;
  }

  // A row, or a mistyped one. "Run,2024-01-05,," and "Report for week 12 2024" are neither.
  bool IsLikeRow(RowCells cells) const {
    const size_t filled = CountFilled(cells);
    const auto values = static_cast<size_t>(std::ranges::count_if(cells, LooksLikeValue));
    if (filled != 0 && HoldsWantedValues(cells, spec_)) {
      return IsAllText(spec_) || values * 2 > filled ||
             (cells.size() + 1 >= width_ && cells.size() <= width_ + 1);
    }
    return cells.size() == width_ && filled * 2 > width_ &&
           (values * 2 > filled || (LooksLikeValue(cells[0]) && !sheet_.dialect.is_spaced()));
  }

  // Past the last line if none is like a row. "Position,59.9,10.7" is one only if no header
  // follows.
  size_t FindFirstRow() {
    const size_t none = head_.lines.size();
    size_t first = none;
    for (size_t i = 0; i < head_.lines.size(); ++i) {
      if (head_.lines[i].is_comment) continue;
      const RowCells cells = CellsAt(i);
      if (IsLikeRow(cells)) {
        first = std::min(first, i);
        if (LooksLikeValue(cells[0]) || HoldsWantedValues(cells, spec_) || i > kMaxTitleLines)
          break;
      } else if (first != none && IsSureHeader({cells.begin(), cells.end()}, spec_)) {
        first = none;
      }
    }
    return first;
  }

  void SampleRows(size_t from) {
    sheet_.rows.clear();
    for (const HeadLine& line : head_.Sample(from)) {
      const RowCells cells = head_.Split(line.text, sheet_.dialect);
      if (CountFilled(cells) == 0 || TrimCell(line.text) == sheet_.header_line) continue;
      sheet_.has_cut_row = sheet_.has_cut_row || line.is_cut;
      sheet_.rows.emplace_back(cells.begin(), cells.end());
    }
  }

  // A line, as it would be if it were the header.
  struct Candidate {
    Cells names;
    bool has_each_column = false;
    bool is_retyped = false;  // It has another separator than the rows.
    bool is_words = false;    // Single spaces are all that sets its names apart.
  };

  Candidate SplitAsHeader(std::string_view line, char separator) {
    Candidate candidate{.names = {}, .is_retyped = separator != sheet_.dialect.separator};
    Cells& names = candidate.names;
    for (const std::string_view cell : head_.Split(line, {separator, spec_.quotes})) {
      const bool is_unit = cell.starts_with('(') || cell.starts_with('[');
      if (separator == kBlanks && is_unit && !names.empty()) {
        names.back().append(" ").append(cell);
      } else {
        names.emplace_back(cell);
      }
    }
    candidate.is_words = separator == kBlanks &&
                         names.size() != head_.Split(line, {kGaps, spec_.quotes}).size() &&
                         line.find('"') == line.npos;
    if (names.size() + 1 == width_ && HasRowNames(names)) names.insert(names.begin(), "");
    const bool rows_end_in_separator =
        names.size() + 1 == width_ && sheet_.IsBlank(static_cast<int>(names.size()));
    candidate.has_each_column =
        names.size() == width_ || names.size() == unglued_width_ || rows_end_in_separator;
    return candidate;
  }

  // A header is often typed with other separators than its rows, or with spaces in its names.
  Candidate CandidateOf(std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of('#'), line.size()));
    Candidate own = SplitAsHeader(line, sheet_.dialect.separator);
    if (own.has_each_column || (own.names.size() > 1 && !sheet_.dialect.is_spaced())) return own;
    for (const char separator : {'\t', kGaps, kBlanks, ',', ';'}) {
      if (Candidate other = SplitAsHeader(line, separator); other.has_each_column) {
        other.is_retyped = !sheet_.dialect.is_spaced();
        return other;
      }
    }
    return SplitAsHeader(line, kBlanks);
  }

  // R writes a name before each row, and no heading above them. They are 1, 2, 3 by default.
  bool HasRowNames(const Cells& names) const {
    int gain = 0;
    for (int place = 0; place < std::ssize(names); ++place) {
      if (const WantedColumn* column = ColumnCalled(CellOf(names, place), spec_)) {
        const auto fits = [&](std::string_view cell) {
          return column->CouldHold(cell, sheet_.notation);
        };
        gain += sheet_.Mostly(place + 1, fits) - sheet_.Mostly(place, fits);
      }
    }
    if (gain != 0 || sheet_.rows.empty()) return gain > 0;
    return sheet_.rows[0][0] == "1" && !sheet_.rows[0].back().empty() &&
           (sheet_.rows.size() == 1 || sheet_.rows[1][0] == "2");
  }

  enum class Likeness { kTitle, kUnknownNames, kKnownNames };

  Likeness Judge(const HeadLine& line, const Candidate& candidate, bool has_rows) {
    const Cells& names = candidate.names;
    const bool is_phrase = std::ranges::any_of(head_.Split(line.text, {kBlanks}), IsJoiningWord);
    if (is_phrase && (candidate.is_words || !candidate.has_each_column)) return Likeness::kTitle;
    if (IsSureHeader(names, spec_)) {
      if (candidate.has_each_column || !has_rows) return Likeness::kKnownNames;
      if (line.is_comment) return Likeness::kTitle;
      // With the rows' own separator, it is the rows that are too short or too long.
      if (!candidate.is_retyped && !sheet_.dialect.is_spaced()) return Likeness::kKnownNames;
      sheet_.may_have_usual_order = sheet_.may_have_usual_order && IsInUsualOrder(names);
      return Likeness::kTitle;
    }
    if (line.is_comment || IsAllText(spec_) || !candidate.has_each_column ||
        CountFilled(names) < spec_.required || std::ranges::any_of(names, LooksLikeValue) ||
        (candidate.is_retyped && candidate.is_words)) {
      return Likeness::kTitle;
    }
    // With no row to compare them with, unknown words are a header only if they are all there is.
    const bool is_alone = head_.lines.size() == 1 && !candidate.is_words;
    return has_rows || is_alone ? Likeness::kUnknownNames : Likeness::kTitle;
  }

  // The line that names most wins. Of equals it is the last, unless that is a comment.
  std::optional<size_t> ChooseHeader(size_t first_row) {
    const size_t end = std::min(first_row + (IsAllText(spec_) ? 1 : 0), head_.lines.size());
    std::optional<size_t> header;
    std::tuple<size_t, bool> best_rank;
    bool is_settled = false;
    for (size_t i = 0, titles = 0; i < end && titles < kMaxTitleLines; ++i) {
      const HeadLine& line = head_.lines[i];
      titles += line.is_comment ? 0 : 1;
      if (TrimCell(line.text) == sheet_.header_line || (header && IsUnitsLine(i))) continue;
      Candidate candidate = CandidateOf(line.text);
      // Whatever follows a sure header and has a value is a row, if only a bad one.
      if (is_settled && !line.is_comment && std::ranges::any_of(candidate.names, LooksLikeValue))
        break;

      const Likeness likeness = Judge(line, candidate, first_row < head_.lines.size());
      if (likeness == Likeness::kTitle) continue;
      const bool is_sure = likeness == Likeness::kKnownNames;
      const std::tuple rank(is_sure ? WeightOfNames(candidate.names, spec_) : 0,
                            candidate.has_each_column);
      if (header && (line.is_comment ? rank <= best_rank : rank < best_rank)) continue;
      header = i;
      best_rank = rank;
      is_settled = is_sure && !line.is_comment;
      header_is_words_ = candidate.is_words;
      sheet_.header_line = TrimCell(line.text);
      sheet_.header_may_be_title = !is_sure && candidate.is_words;
      sheet_.names = std::move(candidate.names);
    }
    return header;
  }

  bool IsInUsualOrder(const Cells& words) const {
    std::vector<const WantedColumn*> named;
    for (const std::string& word : words) {
      if (const WantedColumn* column = ColumnCalled(word, spec_)) named.push_back(column);
    }
    return std::ranges::is_sorted(named);
  }

  // "Date Max Temp Sky" has as many words as "1950-10-02 30 light rain", but they do not go
  // together. Where rows have such phrases, only the known names that start the header are kept.
  bool ForgetShiftedNames() {
    const auto are_words = [](std::string_view a, std::string_view b) {
      const auto is_word = [](std::string_view cell) {
        return cell.size() > 1 && IsLetter(cell[0]) && !IsMissingWord(cell);
      };
      return is_word(a) && is_word(b);
    };
    const auto has_phrase = [&](const Cells& row) {
      return std::ranges::adjacent_find(row, are_words) != row.end();
    };
    if (sheet_.dialect.separator != kBlanks || !header_is_words_ ||
        std::ranges::none_of(sheet_.rows, has_phrase))
      return false;
    const auto is_known = [&](const std::string& name) {
      return ColumnCalled(name, spec_) != nullptr;
    };
    std::fill(std::ranges::find_if_not(sheet_.names, is_known), sheet_.names.end(), "");
    return true;
  }

  // A line of dashes, or of the columns' units.
  bool IsUnitsLine(size_t index) {
    const auto is_unit = [&](std::string_view cell) {
      return std::ranges::any_of(
          spec_.columns, [&](const WantedColumn& column) { return column.kind->IsUnit(cell); });
    };
    const auto is_rule_or_note = [](std::string_view cell) {
      return cell.find_first_not_of("-=+|: ") == cell.npos || cell.starts_with('(') ||
             cell.starts_with('[');
    };
    if (IsAllText(spec_)) return false;
    const RowCells cells = CellsAt(index);
    return std::ranges::all_of(cells, is_rule_or_note) ||
           (std::ranges::any_of(cells, is_unit) && std::ranges::none_of(cells, LooksLikeValue));
  }

  size_t SkipUnits(size_t index) {
    for (; index < head_.lines.size() && IsUnitsLine(index); ++index) {
      const RowCells cells = CellsAt(index);
      const auto has_word = [](std::string_view cell) { return !Heading(cell).words.empty(); };
      // Between spaces, a column that has no unit leaves the others' places in doubt.
      const bool is_aligned = !sheet_.dialect.is_spaced() || cells.size() == sheet_.names.size();
      if (is_aligned && std::ranges::any_of(cells, has_word))
        sheet_.units.assign(cells.begin(), cells.end());
    }
    return index;
  }

  // With no header to end them, titles are only lines of words, and of small numbers within prose.
  size_t SkipTitles(size_t first_row) {
    const auto is_prose = [&](std::string_view cell) {
      return !LooksLikeValue(cell) ||
             (sheet_.dialect.is_spaced() && cell.size() <= 4 && std::ranges::all_of(cell, IsDigit));
    };
    if (first_row == head_.lines.size()) return 0;
    size_t end = 0;
    for (size_t i = 0; i < first_row; ++i) {
      if (head_.lines[i].is_comment) continue;
      const RowCells cells = CellsAt(i);
      if (LooksLikeValue(cells[0]) || !std::ranges::all_of(cells, is_prose)) break;
      end = i + 1;
    }
    return end;
  }

  void CheckQuotes(const HeadLine& line) const {
    if (line.is_comment || line.is_cut || line.text.find('"') == std::string_view::npos) return;
    if (Splitter().Split(line.text, sheet_.dialect) != Splitter::kOpenQuote) return;
    throw Unreadable{("in line " + std::to_string(line.number) + ", ").append(kOpenQuote)};
  }

  const TableSpec& spec_;
  Head head_;
  size_t width_;
  Dialect unglued_;
  size_t unglued_width_;
  bool header_is_words_ = false;
  Sheet sheet_;
};

}  // namespace

bool IsSureHeader(const Cells& names, const TableSpec& spec) {
  return WeightOfNames(names, spec) >= (spec.required < 2 ? 1 : 2);
}

Sheet ReadSheet(std::string_view head, const TableSpec& spec) {
  return HeaderFinder(head, spec).Find();
}

}  // namespace mr::internal
