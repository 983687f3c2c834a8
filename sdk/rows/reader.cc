#include "sdk/rows/reader.h"

#include <algorithm>

#include "engine/input/avx2_matches.h"
#include "engine/input/split_lines.h"
#include "sdk/table/cells/date_parts.h"
#include "sdk/table/cells/numeral.h"
#include "sdk/table/layout/head.h"
#include "sdk/table/layout/layout.h"

namespace mr::internal {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";

// Whether it is digits with perhaps a minus, a point and an exponent, as most cells are.
bool IsPlainNumeral(std::string_view cell, bool& has_point) {
  Cursor at(cell);
  at.TakeOneOf("-");
  if (at.TakeDigits().empty()) return false;
  has_point = at.TakeOneOf(".") != 0;
  if (has_point) at.TakeDigits();
  if (at.done()) return true;
  if (at.TakeOneOf("eE") == 0) return false;
  at.TakeOneOf("+-");
  return !at.TakeDigits().empty() && at.done();
}

}  // namespace

RowsReader::RowsReader(const RowsSpec& spec, Task& task, Lines& lines)
    : spec_(spec), layout_(spec.current), task_(task), lines_(lines), cells_(spec.columns.size()) {
#ifdef __x86_64__
  has_avx2_ = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#endif
  for (int i = 0; i < std::ssize(cells_); ++i) {
    if (spec.columns[i].is_in_json) unseen_fields_.push_back(i);
  }
}

// A line shorter than the width has nothing but separators.
MR_INLINE inline bool RowsReader::MayBeRow(std::string_view line) const {
  return line.size() >= layout_.width &&
         (repeat_sizes_[static_cast<unsigned char>(line[0])] >> line.size() % 64 & 1) == 0 &&
         lines_.offset() >= layout_.rows_offset;
}

MR_INLINE inline bool RowsReader::SplitQuickly(std::string_view line) {
  if (quick_.Split(line) != layout_.width || !MayBeRow(line)) return false;
  Cell* cell = cells_.data();
  for (const size_t place : layout_.places) cell++->text = quick_.Unquoted(line, place, place);
  return true;
}

[[gnu::noinline]] bool RowsReader::TrimCells(std::string_view line) {
  for (Cell& cell : cells_) {
    if (cell.text.data()[-1] != '"') cell.text = TrimCell(cell.text);
  }
  return !TrimCell(quick_.Unquoted(line, 0, 0)).empty();
}

#ifdef __x86_64__
// SplitQuickly for a short line, which needs no list of its cells.
template <bool kHasQuotes>
bool RowsReader::ReadWithAvx2(std::string_view line) {
  const uint64_t end = uint64_t{1} << line.size();
  const uint64_t quotes = millrace::MatchesIn64(line.data(), '"') & (end - 1);
  if (!kHasQuotes && quotes != 0) return ReadWithAvx2<true>(line);
  uint64_t ends = (millrace::MatchesIn64(line.data(), layout_.dialect.separator) & (end - 1)) | end;
  if constexpr (kHasQuotes) {
    const uint64_t quoted = WithinQuotes(quotes);
    ends &= ~quoted;
    const uint64_t stray = (quotes & quoted & ~(ends << 1 | 1)) | ((quotes & ~quoted) << 1 & ~ends);
    if ((stray | (quoted & end)) != 0 || !layout_.dialect.quotes) return ReadShort(line);
  }
  if (static_cast<size_t>(_mm_popcnt_u64(ends)) != layout_.width || !MayBeRow(line)) {
    return ReadShort(line);
  }
  Cell* cell = cells_.data();
  const uint64_t all_ends = ends;
  uint64_t starts = ends << 1 | 1;
  int passed = 0;
  for (const int place : layout_.places) {
    if (place < passed) [[unlikely]] {
      ends = all_ends;
      starts = ends << 1 | 1;
      passed = 0;
    }
    for (; passed < place; ++passed) {
      ends = _blsr_u64(ends);
      starts = _blsr_u64(starts);
    }
    const size_t start = _tzcnt_u64(starts), margin = kHasQuotes ? quotes >> start & 1 : 0;
    cell++->text = {line.data() + start + margin, _tzcnt_u64(ends) - start - 2 * margin};
  }
  return true;
}
#endif

[[gnu::noinline]] bool RowsReader::ReadShort(std::string_view line) {
  return SplitQuickly(line) || SplitCarefully(line);
}

// The commonest line needs no call here, which spares it the saving of registers.
bool RowsReader::Read() {
  const std::string_view line = lines_.current();
  if (lines_.file_number() != file_number_ || mode_ != Mode::kPlain || !quick_.IsShort(line))
    return ReadAny(line);
#ifdef __x86_64__
  if (has_avx2_) return ReadWithAvx2<false>(line);
#endif
  return ReadShort(line);
}

[[gnu::noinline]] bool RowsReader::ReadAny(std::string_view line) {
  if (lines_.file_number() != file_number_) [[unlikely]] {
    EnterFile();
  }
  switch (mode_) {
    case Mode::kOtherInput:
      return false;
    case Mode::kJson:
      return ReadJson(line);
    case Mode::kCareful:
      return SplitCarefully(line);
    default:
      return (SplitQuickly(line) && (mode_ == Mode::kPlain || TrimCells(line))) ||
             SplitCarefully(line);
  }
}

void RowsReader::EnterFile() {
  file_number_ = lines_.file_number();
  mode_ = Mode::kOtherInput;
  if (lines_.input() != spec_.input) return;
  if (!layout_.error.empty()) task_.Fail(layout_.error);
  marks_.assign(cells_.size(), std::nullopt);
  if (layout_.is_json) {
    mode_ = Mode::kJson;
    if (!json_) json_.emplace(spec_.columns, spec_.first_of_all);
    return;
  }
  if (!layout_.is_utf8) {
    task_.Warn(std::string(lines_.file()) +
               " is not UTF-8, so its bytes are compared and written as they are; "
               "to convert them, give its --encoding");
  }
  std::ranges::fill(cells_, Cell());
  const auto is_within = [&](int place) {
    return place >= 0 && std::cmp_less(place, layout_.width);
  };
  const bool is_regular = layout_.width != 0 && layout_.names.size() == layout_.width &&
                          std::ranges::all_of(layout_.places, is_within);
  mode_ = !is_regular                                ? Mode::kCareful
          : layout_.dialect.trim == Dialect::kNoCell ? Mode::kPlain
                                                     : Mode::kPadded;
  quick_.Reset(layout_.dialect.separator, layout_.dialect.quotes);

  repeat_sizes_ = {};
  const auto expect = [&](std::string_view line) {
    if (line.empty()) return;
    repeat_sizes_[static_cast<unsigned char>(line[0])] |= uint64_t{1} << line.size() % 64;
    repeat_sizes_[0xEF] |= uint64_t{1} << (line.size() + kByteOrderMark.size()) % 64;
  };
  expect(layout_.header_line);
  std::ranges::for_each(layout_.titles, expect);
}

bool RowsReader::SplitCarefully(std::string_view line) {
  const Splitter::Outcome split = careful_.Split(line, layout_.dialect);
  if (split == Splitter::kTooManyCells) {
    return Stop("a row may have at most " + std::to_string(kMaxCells) + " columns");
  }
  const RowCells row = careful_.cells();
  const bool is_blank = std::ranges::all_of(row, &std::string_view::empty) ||
                        (layout_.width != 1 && TrimCell(line).empty());
  if (is_blank && line.find('"') == std::string_view::npos) return Count("empty_rows");
  if (SkipRepeat(line)) return false;
  if (split == Splitter::kOpenQuote) return Stop(std::string(kOpenQuote));
  if (layout_.width == 0) {
    return Stop("the head of the file has no row to tell its columns by; remove what comes first");
  }
  // Such a cell is left with its quotes, since text follows the one that seems to close it.
  const auto has_escaped_quote = [&](std::string_view cell) {
    return cell.starts_with('"') && cell.find("\\\"") != cell.npos &&
           line.find(cell) != line.npos && cell.find("\"\"") == cell.npos &&
           line.find("\"\"\"") == line.npos;
  };
  if (layout_.dialect.quotes && !layout_.dialect.is_spaced() &&
      std::ranges::any_of(row, has_escaped_quote)) {
    return Reject(
        R"(want "" for a quote within quotes, not \"; convert the file with sed 's/\\"/""/g')");
  }
  if (!HasRightWidth(line, row)) return false;
  for (size_t i = 0; i < cells_.size(); ++i) cells_[i].text = CellOf(row, layout_.places[i]);
  return true;
}

// Joining files leaves their titles and headers among the rows. In a table of one column, though, a
// cell may well be the same as its heading.
bool RowsReader::SkipRepeat(std::string_view line) {
  const bool is_above_rows = lines_.offset() < layout_.rows_offset;
  if (!is_above_rows && layout_.width == 1) return false;
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line == layout_.header_line) return !Count("header_rows");
  if (!is_above_rows && std::ranges::count(layout_.titles, line) == 0) return false;
  task_.Warn("skipped a title above the header: " + Quoted(line));
  return !Count("title_rows");
}

bool RowsReader::HasRightWidth(std::string_view line, RowCells row) {
  const size_t named = layout_.names.size();
  const bool has_more = row.size() > named && CountFilled(row.subspan(named)) != 0;
  if (row.size() == layout_.width && !has_more) return true;
  if (line.starts_with("# ") && row.size() != layout_.width) return Count("comment_rows");
  if (spec_.ragged && (!has_more || spec_.first_of_all < 0)) return true;

  const bool has_header = !layout_.header_line.empty();
  std::string why = "want " + std::to_string(has_more ? named : layout_.width) + " cells, as " +
                    (has_header ? "the header has" : "other rows have") + ", not " +
                    std::to_string(row.size());
  if (spec_.ragged) return Reject(why + ", since the rest would be lost");
  return Reject(why +
                (has_more ? " (put quotes around a cell that holds the separator"
                          : " (restore the lost cell") +
                "; if rows differ only at their ends, give --ragged)");
}

bool RowsReader::ReadJson(std::string_view line) {
  if (!line.starts_with('{') || !line.ends_with('}')) line = TrimCell(line);
  if (line.empty()) return Count("empty_rows");
  const JsonFields::Outcome outcome = json_->Read(line, cells_.data());
  if (outcome == JsonFields::kBad) return Reject(json_->why());
  if (outcome == JsonFields::kNewField) {
    return Stop("the field " + Quoted(json_->why()) +
                " is in none of the first rows, which gave the columns; name the columns with "
                "mrctl run select --columns, or keep whole rows with --format jsonl");
  }
  if (!unseen_fields_.empty()) NoteJsonFields();
  return true;
}

void RowsReader::NoteJsonFields() {
  std::erase_if(unseen_fields_, [&](int column) {
    const AskedColumn& asked = spec_.columns[column];
    if (cells_[column].text.data() != nullptr) {
      asked.is_in_json->Pass();
      return true;
    }
    if (has_noted_absence_) return false;
    asked.is_in_json->Fail([&] {
      return "no row of " + std::string(spec_.input.empty() ? "the input" : spec_.input) +
             " has the field " + Quoted(asked.text) + "; its first rows have " +
             ListNames(spec_.first->paths.empty() ? spec_.first->names : spec_.first->paths);
    });
    return false;
  });
  has_noted_absence_ = true;
}

DecimalMark RowsReader::MarkOf(int column) {
  if (spec_.decimal_mark != 0 && cells_[column].type == Cell::kText)
    return {spec_.decimal_mark, true};
  if (mode_ == Mode::kJson) return {};
  std::optional<DecimalMark>& mark = marks_[column];
  if (!mark) mark = DecimalMarkAt(layout_, layout_.places[column]);
  return *mark;
}

std::optional<std::string_view> RowsReader::NumeralAt(int column) {
  const std::string_view cell = TrimCell(cells_[column].text);
  bool has_point = false;
  if (cell.empty()) return cell;
  const bool is_plain = IsPlainNumeral(cell, has_point);
  if (is_plain && !has_point) return cell;
  if (std::ranges::none_of(cell.substr(0, 5), IsDigit)) return std::nullopt;
  const DecimalMark known = MarkOf(column);
  // A plain cell has no doubled quote, so it lies in the line.
  const bool is_marked = is_plain && known.doubts_quoted && cell.data()[-1] == '"';
  if (is_plain && known.mark == '.' && !is_marked) return cell;

  const Numeral guess(cell, 0);
  if (guess.valid() && guess.rest().empty() && guess.in_doubt() &&
      (is_marked || (!known.is_sure && guess.mark() != known.mark))) {
    Stop(Quoted(cell) +
         " may have thousands or a fraction: give --decimal point or --decimal comma");
  }
  const Numeral numeral(cell, known.mark);
  if (!numeral.valid() || !numeral.rest().empty()) return std::nullopt;
  return numeral_ = numeral.text();
}

void RowsReader::RejectNumber(int column, std::string_view name) {
  const std::string_view cell = TrimCell(cells_[column].text);
  const Numeral other(cell, 0);
  std::string why = (layout_.is_json || !layout_.header_line.empty() ? "" : "column ") +
                    std::string(name) + " is " + Quoted(cell) + ": want a number";
  if (other.valid() && other.rest().empty())
    why += " with the column's decimal mark (see --decimal)";
  const auto job_takes = [&](std::string_view parameter) {
    return std::ranges::count(*spec_.parameters, parameter, &Parameter::name) != 0;
  };
  if (job_takes("where") && IsMissingWord(cell))
    why += "; --where '" + std::string(name) + "!=" + std::string(cell) + "' drops such rows";
  if (DateParts date; job_takes("max") && TakeDateApart({&cell, 1}, date))
    why += "; mrctl run top finds the first or last date";
  Reject(why);
}

bool RowsReader::Count(std::string_view counter) {
  task_.CounterNamed(counter).Add();
  return false;
}

bool RowsReader::Reject(const std::string& why) {
  lines_.Reject(why);
  return false;
}

bool RowsReader::Stop(const std::string& why) {
  if (task_.info().sampling) return false;
  task_.Fail(std::string(lines_.file()) + ", line " + std::to_string(lines_.line_number()) + ": " +
             why + ": " + millrace::ShowRecord(lines_.current()));
}

}  // namespace mr::internal
