#include "sdk/table/rows/row_reader.h"

#include <algorithm>
#include <charconv>
#include <functional>

#include "sdk/table/cells/cursor.h"
#include "sdk/table/layout/head.h"

namespace mr::internal {
namespace {

// A cell with "" in it is a copy, and lies elsewhere.
bool LiesIn(std::string_view line, std::string_view cell) {
  return std::less_equal()(line.data(), cell.data()) &&
         std::less_equal()(cell.data() + cell.size(), line.data() + line.size());
}

}  // namespace

RowReader::RowReader(const TableSpec& spec, const Layout& layout, const std::string& file,
                     QuickPlan& plan)
    : spec_(spec),
      layout_(layout),
      plan_(plan),
      retyped_(DialectOf(kBlanks, spec)),
      columns_(spec.columns.size()) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    Spelling& spelling = plan.columns[i].spelling = {};
    if (spec.decimal_mark != 0) spelling.decimal.mark = spec.decimal_mark;
    if (layout.columns[i].empty()) continue;
    Column& column = columns_[i];
    column.reader = spec.columns[i].kind->Open(
        {spec.columns[i], file, layout.sheet, layout.columns[i], layout.filter_place, spelling});
    const auto [first, last] = std::ranges::minmax(column.reader->places());
    column.first = first;
    column.more_cells = static_cast<size_t>(last - first);
    column.is_unbroken =
        column.more_cells + 1 == column.reader->places().size() && (first < 0) == (last < 0);
  }
}

RowReader::Outcome RowReader::Fail(Outcome outcome, std::string why) {
  why_ = std::move(why);
  return outcome;
}

bool RowReader::HasReadableCells(std::string_view line) {
  const Outcome outcome = Read(line, Widths());
  if (layout_.sheet.rows.empty()) return HoldsWantedValues(cells(), spec_);
  return outcome == kRow || outcome == kDoubtful;
}

RowReader::Outcome RowReader::Read(std::string_view line, const Widths& widths) {
  const Sheet& sheet = layout_.sheet;
  passed_filter_ = false;
  // Among rows with tabs, one typed with spaces has to have every cell.
  const bool is_retyped = sheet.dialect.separator == '\t' && spec_.separator == 0 &&
                          sheet.width > 1 && line.find('\t') == std::string_view::npos;
  const Dialect& dialect = is_retyped ? retyped_ : sheet.dialect;
  is_glued_ = dialect.glue != nullptr;
  const Splitter::Outcome split = splitter_.Split(line, dialect);
  if (split == Splitter::kOpenQuote)
    return Fail(line.starts_with('#') ? kBad : kDoubtful, std::string(kOpenQuote));
  if (split == Splitter::kTooManyCells) return Fail(kBad, "want at most 65536 cells");
  const RowCells row = cells();
  if (std::ranges::all_of(row, &std::string_view::empty)) return kEmpty;
  if (sheet.rows.empty())
    return Fail(kBad, "want a row that is no comment, to tell the columns by");

  if (is_retyped ? row.size() != sheet.width : !widths.Allow(row)) {
    const size_t least = is_retyped ? sheet.width : widths.least();
    const auto is_short = [&](const auto& cells) { return cells.size() < least; };
    if (least > sheet.width && is_short(row) && std::ranges::all_of(sheet.rows, is_short)) {
      return Fail(kBad, "want " + std::to_string(least) +
                            " cells, to reach the columns that you chose, not " +
                            std::to_string(row.size()) + " (choose them from 1 to " +
                            std::to_string(sheet.width) + ")");
    }
    return Fail(kBad,
                "want " + std::to_string(least) + " cells, as " +
                    (sheet.names.empty() ? "other rows have" : "the header has") + ", not " +
                    std::to_string(row.size()) +
                    (row.size() < least
                         ? " (restore the lost cell, or put NA for it; if rows only ever lack "
                           "their last cells, give -D ragged=true)"
                         : " (if the others only follow the wanted ones, give -D ragged=true)"));
  }
  if (layout_.filter_place != kAbsent) {
    const size_t at = CellAt(layout_.filter_place, row.size());
    if (at >= row.size()) return Fail(kBad, "want a cell for -D where, but the row is too short");
    if (row[at] != spec_.filter_value) return kFiltered;
    passed_filter_ = true;
  }
  Outcome outcome = kRow;
  for (size_t i = 0; i < columns_.size() && outcome < kBad; ++i) {
    outcome = std::max(outcome, ReadColumn(i, line));
  }
  return outcome;
}

std::string_view RowReader::TextOf(const Column& column, std::string_view line) const {
  const std::string_view first = CellOf(cells(), column.first);
  if (column.more_cells == 0) return first;
  const std::string_view last = CellOf(cells(), column.first + static_cast<int>(column.more_cells));
  if (!column.is_unbroken || first.empty() || last.empty() || !LiesIn(line, first) ||
      !LiesIn(line, last))
    return {};
  const std::string_view text(first.data(), last.data() + last.size());
  return text.find('"') == std::string_view::npos ? text : std::string_view();
}

RowReader::Outcome RowReader::ReadColumn(size_t i, std::string_view line) {
  const WantedColumn& wanted = spec_.columns[i];
  Column& column = columns_[i];
  values_[i].reset();
  column.text = {};
  if (!column.reader || CellAt(column.reader->places()[0], cells().size()) >= cells().size()) {
    return wanted.optional
               ? kRow
               : Fail(kBad, "want a cell for " + wanted.name + ", but the row has only " +
                                std::to_string(cells().size()));
  }
  column.text = TextOf(column, line);
  const Verdict verdict = column.reader->Read(column.text, cells(), values_[i].emplace());
  if (verdict.outcome == Verdict::kRead) {
    if (auto* count = std::get_if<Count>(&*values_[i])) {
      char* digits = column.digits.data();
      count->digits = {digits,
                       std::to_chars(digits, digits + column.digits.size(), count->value).ptr};
    }
    return kRow;
  }
  values_[i].reset();
  if (verdict.outcome == Verdict::kMissing && wanted.optional) return kRow;
  if (verdict.outcome == Verdict::kMissing && column.reader->may_lack_value()) {
    lacking_ = column.reader.get();
    return kLeftOut;
  }
  std::string shown;
  for (const int place : column.reader->places()) shown.append(" ").append(CellOf(cells(), place));
  shown = TrimCell(shown).empty() ? "empty" : Quoted(TrimCell(shown));
  if (verdict.outcome == Verdict::kDoubtful)
    return Fail(kDoubtful, (wanted.name + " " + shown + " ").append(verdict.why));
  return Fail(kBad, (wanted.name + " is " + shown + ": want ").append(verdict.why));
}

bool RowReader::IsLikeRow() const {
  const auto holds_value = [&](const Column& column) {
    return LooksLikeValue(CellOf(cells(), column.first));
  };
  return cells().size() == layout_.sheet.width && std::ranges::any_of(columns_, holds_value);
}

std::string RowReader::ObjectionTo(std::string_view comment) {
  std::string objection;
  for (const Column& column : columns_) {
    if (column.reader && objection.empty()) objection = column.reader->ObjectionTo(comment);
  }
  return objection;
}

void RowReader::PlanQuickSplitting() {
  const Dialect& dialect = layout_.sheet.dialect;
  plan_.max_cells = 0;  // Unless the quick splitter suits the file.
  if (dialect.separator == kGaps || dialect.glue || layout_.sheet.rows.empty() ||
      spec_.required == 0 || !std::ranges::all_of(columns_, &Column::is_unbroken)) {
    return;
  }
  plan_.min_cells = std::max<size_t>(layout_.widths.least(), layout_.sheet.width > 1 ? 2 : 1);
  const auto need = [&](int place, size_t more) {
    plan_.min_cells = std::max(plan_.min_cells, place < 0 ? static_cast<size_t>(-place)
                                                          : static_cast<size_t>(place) + 1 + more);
  };
  for (size_t i = 0; i < columns_.size(); ++i) {
    plan_.columns[i].place = columns_[i].first;
    plan_.columns[i].more_cells = columns_[i].more_cells;
    if (!spec_.columns[i].optional) need(columns_[i].first, columns_[i].more_cells);
  }
  plan_.filter_place = layout_.filter_place;
  plan_.filter_value = spec_.filter_value;
  if (plan_.filter_place != kAbsent) need(plan_.filter_place, 0);
  plan_.splitter.Reset(dialect.separator, dialect.quotes);
  plan_.max_cells = layout_.widths.most();
}

void RowReader::LearnShape(std::string_view line) {
  if (plan_.shapes.Find(line) != RowShapes::kUnseen) return;
  if (layout_.filter_place != kAbsent) return plan_.shapes.Learn(line, {});
  const auto has_digit = [&](auto place) {
    return std::ranges::any_of(CellOf(cells(), static_cast<int>(place)), IsDigit);
  };
  std::array<RowShapes::Cell, kMaxColumns> shaped;
  bool has_shape = !is_glued_ || cells().size() == columns_.size();
  for (size_t i = 0; i < columns_.size() && has_shape; ++i) {
    const Column& column = columns_[i];
    const Kind& kind = *spec_.columns[i].kind;
    const Spelling& spelling = plan_.columns[i].spelling;
    shaped[i] = {&kind, values_[i] ? column.text : "", &spelling};
    if (!values_[i]) {
      has_shape = !column.reader || std::ranges::none_of(column.reader->places(), has_digit);
    } else {
      has_shape = !column.text.empty() && LiesIn(line, column.text) &&
                  !(is_glued_ && kind.evidence() == Kind::kNothing) &&
                  std::ranges::none_of(spelling.companions, has_digit, &Companion::place);
    }
  }
  plan_.shapes.Learn(line, std::span(shaped).first(has_shape ? columns_.size() : 0));
}

}  // namespace mr::internal
