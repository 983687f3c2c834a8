#include "sdk/table/sheet.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "sdk/table/cursor.h"
#include "sdk/table/names.h"

namespace mr::internal {
namespace {

constexpr size_t kSampleRows = 64;     // From the top, and as many again from further down.
constexpr size_t kMaxTitleLines = 40;  // Comments apart.

struct HeadLine {
  std::string_view text;
  int64_t end_offset = 0;
  int number = 0;
  bool is_cut = false;

  bool is_comment() const { return text.starts_with('#'); }
};

// Those that are not blank.
std::vector<HeadLine> LinesOf(std::string_view head) {
  std::vector<HeadLine> lines;
  int number = 0;
  for (size_t at = head.starts_with("\uFEFF") ? 3 : 0; at < head.size();) {
    const size_t end = std::min(head.find('\n', at), head.size());
    std::string_view text = head.substr(at, end - at);
    if (text.ends_with('\r')) text.remove_suffix(1);
    const bool is_cut = end == head.size() && head.size() >= kHeadBytes;
    ++number;
    if (!TrimCell(text).empty() && (!is_cut || lines.size() < 2)) {
      lines.push_back({text, static_cast<int64_t>(end), number, is_cut});
    }
    at = end + 1;
  }
  return lines;
}

std::vector<HeadLine> SampleOf(std::span<const HeadLine> lines) {
  std::vector<HeadLine> sample;
  const size_t stride = lines.size() / kSampleRows + 1;
  for (size_t i = 0; i < lines.size(); i += sample.size() < kSampleRows ? 1 : stride) {
    if (!lines[i].is_comment()) sample.push_back(lines[i]);
  }
  return sample;
}

size_t CountFilled(const auto& cells) {
  return static_cast<size_t>(
      std::ranges::count_if(cells, [](std::string_view cell) { return !cell.empty(); }));
}

// A value, or a mistyped one; as opposed to a name, which may have a digit in it too.
bool LooksLikeValue(std::string_view cell) {
  const auto digits = static_cast<size_t>(std::ranges::count_if(cell, IsDigit));
  if (digits == 0) return IsAnyWord(cell, {"na", "n/a", "nan", "null"});
  const auto letters = static_cast<size_t>(std::ranges::count_if(cell, IsLetter));
  const bool starts_as_number = IsDigit(cell[0]) || cell[0] == '-' || cell[0] == '+';
  return digits >= 6 || (starts_as_number && letters <= digits + 2);
}

// A line of dashes, or of the columns' units.
bool MayFollowHeader(std::string_view cell) {
  return cell.find_first_not_of("-=+|: ") == std::string_view::npos || UnitOf(cell) != 0 ||
         cell.starts_with('(') || cell.starts_with('[') || IsAnyWord(cell, {"bytes", "yyyy-mm-dd"});
}

// A word of a phrase, which names no column by itself.
bool IsJoiningWord(std::string_view name) {
  return IsAnyWord(name, {"and", "&", "by", "for", "of", "per", "the", "with"});
}

class SheetReader {
 public:
  SheetReader(std::string_view head, const TableSpec& spec)
      : head_(head), spec_(spec), lines_(LinesOf(head)) {
    for (const WantedColumn& column : spec.columns) {
      if (column.optional) continue;
      ++required_;
      if (column.kind != CellKind::kText) ++required_values_[column.kind];
    }
  }

  Sheet Read() && {
    if (lines_.size() == 1 && std::ranges::count(TrimCell(lines_[0].text), '\r') != 0) {
      sheet_.error = "its lines end in a lone CR: convert it with tr '\\r' '\\n'";
      return std::move(sheet_);
    }
    const std::vector<HeadLine> sample = SampleOf(lines_);
    ChooseSeparator(sample);
    const size_t first_row = FindHeader(sample);
    CheckQuotes(std::span(lines_).first(first_row));
    ReadRows(SampleOf(std::span(lines_).subspan(first_row)));
    CheckPairing();
    if (required_values_.contains(CellKind::kTemperature)) FindTitleUnit(first_row);
    return std::move(sheet_);
  }

 private:
  enum Fit { kUnfit, kFitsButForGaps, kSound };

  // How well a dialect suits some lines.
  struct Score {
    size_t fitting = 0;
    size_t usual = 0;  // How many have the usual width.
    size_t width = 0;

    auto rank() const { return std::tuple(fitting, width > 1 ? usual : 0); }
  };

  std::span<const std::string_view> Split(std::string_view line, const Dialect& dialect) {
    splitter_.Split(line, dialect);
    return splitter_.cells();
  }

  // Whether the cells hold as many values of each kind as are wanted, wherever they are.
  Fit FitOf(std::span<const std::string_view> cells) const {
    if (cells.size() < required_) return kUnfit;
    Fit fit = kSound;
    for (const auto& [kind, wanted] : required_values_) {
      size_t read = 0, missing = 0;
      CellValue value;
      for (size_t i = 0; i < cells.size() && read < wanted; ++i) {
        const auto outcome = ReadCell(kind, cells[i], spec_.notation, value).outcome;
        read += outcome == Verdict::kRead || outcome == Verdict::kAmbiguous;
        missing += outcome == Verdict::kMissing && kind == CellKind::kTemperature;
      }
      if (read + missing < wanted) return kUnfit;
      if (read < wanted) fit = kFitsButForGaps;
    }
    return fit;
  }

  Score ScoreOf(std::span<const HeadLine> lines, const Dialect& dialect) {
    std::map<size_t, size_t> fitting_widths, widths;
    Score score;
    for (const HeadLine& line : lines) {
      const auto cells = Split(line.text, dialect);
      if (CountFilled(cells) == 0) continue;
      ++widths[cells.size()];
      if (FitOf(cells) == kUnfit) continue;
      ++score.fitting;
      ++fitting_widths[cells.size()];
    }
    for (const auto& [width, count] : score.fitting != 0 ? fitting_widths : widths) {
      if (count > score.usual) std::tie(score.width, score.usual) = std::tuple(width, count);
    }
    return score;
  }

  Dialect DialectOf(char separator) const {
    Dialect dialect{.separator = separator, .quotes = spec_.quotes};
    dialect.glue = separator == kBlanks && (required_values_.contains(CellKind::kDate) ||
                                            required_values_.contains(CellKind::kTemperature));
    return dialect;
  }

  void ChooseSeparator(std::span<const HeadLine> sample) {
    const auto choose = [&](char separator, const Score& score) {
      sheet_.dialect = DialectOf(separator);
      score_ = score;
    };
    const char first = spec_.separator != 0 ? spec_.separator : '\t';
    choose(first, ScoreOf(sample, DialectOf(first)));
    if (spec_.separator != 0) return;

    for (const char separator : {';', '|', ','}) {
      if (head_.find(separator) == std::string_view::npos) continue;
      const Score score = ScoreOf(sample, DialectOf(separator));
      if (score.rank() > score_.rank()) choose(separator, score);
    }
    // Spaces occur within cells too, so they must do much better than any other separator.
    if (score_.fitting * 2 > sample.size() && score_.width > 1) return;
    const Score blanks = ScoreOf(sample, DialectOf(kBlanks));
    const bool has_separator = score_.width > 1 || (score_.fitting != 0 && required_ < 2);
    if (has_separator && blanks.fitting <= score_.fitting * 2) return;
    const Score gaps = ScoreOf(sample, DialectOf(kGaps));
    gaps.rank() > blanks.rank() ? choose(kGaps, gaps) : choose(kBlanks, blanks);
  }

  // A header is often typed with other separators than its rows, or with spaces in its names.
  Cells NamesIn(std::string_view line, size_t other_width) {
    line.remove_prefix(std::min(line.find_first_not_of('#'), line.size()));
    const auto names_by = [&](char separator) {
      Cells names;
      for (const std::string_view cell : Split(line, {separator, spec_.quotes})) {
        const bool is_unit = cell.starts_with('(') || cell.starts_with('[');
        if (separator == kBlanks && is_unit && !names.empty()) {
          names.back().append(" ").append(cell);
        } else {
          names.emplace_back(cell);
        }
      }
      return names;
    };
    const auto suits = [&](const Cells& names) {
      return names.size() == score_.width || names.size() == other_width;
    };
    Cells names = names_by(sheet_.dialect.separator);
    if (suits(names) || (names.size() > 1 && !sheet_.dialect.is_spaced())) return names;
    for (const char separator : {'\t', kGaps, kBlanks, ',', ';'}) {
      if (Cells other = names_by(separator); suits(other)) return other;
    }
    return names;
  }

  size_t CountWantedNames(const Cells& names) const {
    size_t count = spec_.filter.by_name() && !FindName(names, spec_.filter.typed).empty();
    for (const WantedColumn& column : spec_.columns) {
      count += column.choice.by_name() ? !FindName(names, column.choice.typed).empty()
                                       : std::ranges::any_of(names, [&](const std::string& name) {
                                           return MatchName(name, column.synonyms) != Match::kNone;
                                         });
    }
    return count;
  }

  // The header is the line above the first row that names most of what is wanted, or else is most
  // like the rows in width. Returns the index of the line where rows start.
  size_t FindHeader(std::span<const HeadLine> sample) {
    Dialect unglued = sheet_.dialect;
    unglued.glue = false;
    const size_t width = score_.width;
    const size_t unglued_width = sheet_.dialect.glue ? ScoreOf(sample, unglued).width : width;
    const bool only_text = required_values_.empty();
    // Without a row to compare it with, a line of words is a header only if it is all there is.
    bool must_name =
        only_text || (score_.fitting == 0 && (lines_.size() > 1 || unglued.is_spaced()));

    std::optional<size_t> header;
    std::tuple<size_t, bool> best_rank;
    for (size_t i = 0, titles = 0; i < lines_.size() && titles <= kMaxTitleLines; ++i) {
      const HeadLine& line = lines_[i];
      const auto cells = Split(line.text, sheet_.dialect);
      if (CountFilled(cells) == 0) continue;
      titles += !line.is_comment();
      const Fit fit = line.is_comment() ? kUnfit : FitOf(cells);
      const bool is_about_as_wide = cells.size() + 1 >= width && cells.size() <= width + 1;
      if (fit == kSound && is_about_as_wide && !only_text) break;
      const bool may_be_row = fit != kUnfit || (cells.size() == width && LooksLikeValue(cells[0]));
      if (header && std::ranges::all_of(cells, MayFollowHeader)) continue;

      Cells names = NamesIn(line.text, unglued_width);
      const size_t named = CountWantedNames(names);
      const bool is_header =
          named >= std::clamp<size_t>(required_, 1, 2) ||
          (!must_name && !line.is_comment() && std::ranges::none_of(names, LooksLikeValue) &&
           CountFilled(names) >= required_ && names.size() + 1 >= width);
      const std::tuple rank(is_header ? named : 0, names.size() == width);
      if (is_header && (!header || rank >= best_rank)) {
        header = i;
        best_rank = rank;
        sheet_.names = std::move(names);
      }
      must_name = must_name || may_be_row;
      if (only_text && fit == kSound && (header || width > 1)) break;
    }

    const bool has_numbered_choice =
        spec_.filter.place != kAbsent ||
        std::ranges::any_of(spec_.columns, [](auto& c) { return c.choice.place != kAbsent; });
    if (unglued_width != width &&
        (header ? sheet_.names.size() == unglued_width : has_numbered_choice)) {
      sheet_.dialect = unglued;
      score_.width = unglued_width;
    }
    return header ? TakeHeader(*header) : TakeTitle();
  }

  // With no header below them, only an empty row shows that some words are not a bad record.
  size_t TakeTitle() {
    if (required_values_.empty() || score_.fitting == 0) return 0;
    for (size_t i = 0; i + 1 < std::min(lines_.size(), kMaxTitleLines); ++i) {
      const auto cells = Split(lines_[i].text, sheet_.dialect);
      if (std::ranges::any_of(cells, LooksLikeValue) ||
          (CountFilled(cells) > 1 && !sheet_.dialect.is_spaced())) {
        break;
      }
      if (CountFilled(cells) == 0 || lines_[i + 1].number > lines_[i].number + 1) {
        sheet_.rows_offset = lines_[i].end_offset;
        return i + 1;
      }
    }
    return 0;
  }

  size_t TakeHeader(size_t index) {
    sheet_.header_line = TrimCell(lines_[index].text);
    const bool is_spaced = sheet_.dialect.is_spaced();
    const bool is_retyped =
        !is_spaced && sheet_.names.size() > 1 &&
        sheet_.header_line.find_first_of(kUsualSeparators) == std::string::npos &&
        sheet_.header_line.find(sheet_.dialect.separator) == std::string::npos;
    if ((is_spaced || is_retyped) && score_.fitting != 0) {
      if ((is_spaced && sheet_.names.size() != score_.width) ||
          std::ranges::any_of(sheet_.names, IsJoiningWord)) {
        sheet_.names.swap(sheet_.unpaired_names);
      } else {
        sheet_.header_may_be_title = is_retyped && CountWantedNames(sheet_.names) < required_;
      }
    }
    for (; index + 1 < lines_.size(); ++index) {
      const auto cells = Split(lines_[index + 1].text, sheet_.dialect);
      if (!std::ranges::all_of(cells, MayFollowHeader) || required_values_.empty()) break;
      const auto is_unit = [](std::string_view cell) {
        return UnitInName(cell) != 0 || !SizeUnitInName(cell).empty();
      };
      if (std::ranges::any_of(cells, is_unit)) sheet_.units.assign(cells.begin(), cells.end());
    }
    sheet_.rows_offset = lines_[index].end_offset;
    return index + 1;
  }

  void CheckQuotes(std::span<const HeadLine> lines) {
    for (const HeadLine& line : lines) {
      if (sheet_.error.empty() && !line.is_comment() && !line.is_cut &&
          splitter_.Split(line.text, sheet_.dialect) == Splitter::kOpenQuote) {
        sheet_.error = "in line " + std::to_string(line.number) + ", " + kOpenQuote;
      }
    }
  }

  void ReadRows(std::span<const HeadLine> sample) {
    CheckQuotes(sample);
    for (const HeadLine& line : sample) {
      const auto cells = Split(line.text, sheet_.dialect);
      if (CountFilled(cells) == 0 || TrimCell(line.text) == sheet_.header_line) continue;
      sheet_.has_sound_row = sheet_.has_sound_row || FitOf(cells) != kUnfit;
      sheet_.has_cut_row = sheet_.has_cut_row || line.is_cut;
      sheet_.rows.emplace_back(cells.begin(), cells.end());
    }
    // The quick splitter cannot glue, so that is left off for wider rows unless some need it.
    const auto is_glued = [](const std::string& cell) { return cell.find(' ') != cell.npos; };
    if (score_.width > required_ && std::ranges::none_of(sheet_.rows, [&](const Cells& row) {
          return std::ranges::any_of(row, is_glued);
        })) {
      sheet_.dialect.glue = false;
    }
    sheet_.width = sheet_.names.empty() ? score_.width : sheet_.names.size();
  }

  // "Max Temp  Sky" has as many words as "30 light rain", but they do not go together.
  void CheckPairing() {
    if (sheet_.dialect.separator != kBlanks || sheet_.names.empty()) return;
    const auto is_word = [](std::string_view cell) {
      return !cell.empty() && IsLetter(cell[0]) && !IsMissingWord(cell) && UnitOf(cell) == 0;
    };
    const auto has_phrase = [&](const Cells& row) {
      return std::ranges::adjacent_find(row, [&](std::string_view a, std::string_view b) {
               return is_word(a) && is_word(b);
             }) != row.end();
    };
    const size_t by_gaps = Split(sheet_.header_line, {kGaps, spec_.quotes}).size();
    if (by_gaps == sheet_.names.size() || std::ranges::none_of(sheet_.rows, has_phrase)) return;
    const auto is_qualifier = [](std::string_view name) {
      return IsAnyWord(name, {"max", "min", "mean", "avg", "average", "air"});
    };
    if (by_gaps > 1 || std::ranges::any_of(sheet_.names, is_qualifier)) {
      sheet_.names.swap(sheet_.unpaired_names);
    } else {
      sheet_.names_may_be_shifted = true;
    }
  }

  void FindTitleUnit(size_t first_row) {
    std::string titles;
    for (size_t i = 0; i < lines_.size() && (i < first_row || lines_[i].is_comment()); ++i) {
      // A unit in one column's name says nothing of the others.
      const bool is_names = TrimCell(lines_[i].text) == sheet_.header_line &&
                            !sheet_.names.empty() &&
                            lines_[i].text.find(" in ") == std::string::npos;
      if (!is_names) titles.append(lines_[i].text).append("\n");
    }
    sheet_.title_unit = UnitInTitle(titles);
  }

  std::string_view head_;
  const TableSpec& spec_;
  std::vector<HeadLine> lines_;
  size_t required_ = 0;
  std::map<CellKind, size_t> required_values_;
  Splitter splitter_;
  Score score_;
  Sheet sheet_;
};

}  // namespace

std::vector<size_t> FindName(std::span<const std::string> names, std::string_view typed) {
  std::vector<size_t> found;
  const std::string folded = Fold(typed);
  for (size_t i = 0; i < names.size(); ++i) {
    if (Fold(names[i]) == folded) found.push_back(i);
  }
  return found;
}

Sheet ReadSheet(std::string_view head, const TableSpec& spec) {
  return SheetReader(head, spec).Read();
}

}  // namespace mr::internal
