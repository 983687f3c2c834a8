#include <algorithm>
#include <charconv>

#include "sdk/table/cursor.h"
#include "sdk/table/layout.h"

namespace mr::internal {

// Reads any line of a table, and accounts for each one that gives no row.
class CarefulReader {
 public:
  CarefulReader(const TableSpec& spec, Task& task, Lines& lines, QuickPlan& plan)
      : spec_(spec), task_(task), lines_(lines), plan_(plan), states_(spec.columns.size()) {}

  const std::optional<CellValue>* Read() {
    if (lines_.file_number() != file_number_) EnterFile();
    const std::string_view line = lines_.current();
    if (!is_past_header_) {
      if (lines_.offset() < layout_.sheet.rows_offset) {
        SkipHeading(line);
        return nullptr;
      }
      is_past_header_ = true;
      PlanQuickReading();
    }
    if (!ReadRow(line)) return nullptr;
    LearnShape(line);
    return values_.data();
  }

  void Finish() {
    if (plan_.filtered_rows != 0) task_.CounterNamed("filtered_rows").Add(plan_.filtered_rows);
  }

 private:
  struct ColumnState {
    char unit = 0;                // That of the file's temperatures so far.
    std::array<char, 20> digits;  // Of a Count.
    std::string joined;
    std::string_view text;        // Of the last row's cell, joined or not,
    const char* start = nullptr;  // and where that cell starts.
  };

  void EnterFile() {
    file_number_ = lines_.file_number();
    plan_.file_number = -1;
    is_past_header_ = false;
    if (lines_.file() != file_) {
      file_ = lines_.file();
      layout_ = InferLayout(lines_.head(), spec_);
    }
    if (!layout_.error.empty()) task_.Fail(file_ + ": " + layout_.error);
    for (const std::string& warning : layout_.warnings) task_.Warn(warning);
    for (size_t i = 0; i < states_.size(); ++i) {
      states_[i].unit = layout_.columns[i].unit;
      plan_.columns[i].spelling = FirstSpelling(layout_.notation);
      plan_.columns[i].spelling.decimal.unit = states_[i].unit;
    }
  }

  // The quick reader takes only rows that this one would, and with the same values.
  void PlanQuickReading() {
    const Dialect& dialect = layout_.sheet.dialect;
    plan_.file_number = file_number_;
    plan_.shapes.Forget();
    plan_.max_cells = 0;  // Unless the quick splitter suits the file.
    if (dialect.separator == kGaps || dialect.glue || layout_.sheet.rows.empty() ||
        std::ranges::all_of(spec_.columns, &WantedColumn::optional)) {
      return;
    }
    plan_.min_cells = std::max<size_t>(layout_.min_cells, layout_.sheet.width > 1 ? 2 : 1);

    const auto need = [&](int place, size_t more) {
      const size_t cells = static_cast<size_t>(place < 0 ? -place : place + 1) + more;
      plan_.min_cells = std::max(plan_.min_cells, cells);
    };
    for (size_t i = 0; i < states_.size(); ++i) {
      const Layout::Column& column = layout_.columns[i];
      const bool runs_on = column.partner != kAbsent;
      if (runs_on &&
          (spec_.columns[i].kind != CellKind::kDate || column.partner != column.place + 1)) {
        return;
      }
      plan_.columns[i].place = column.place;
      plan_.columns[i].more_cells = runs_on;
      if (!spec_.columns[i].optional) need(column.place, runs_on);
    }
    plan_.filter_place = layout_.filter_place;
    plan_.filter_value = spec_.filter_value;
    if (plan_.filter_place != kAbsent) need(plan_.filter_place, 0);

    plan_.splitter.Reset(dialect.separator, dialect.quotes);
    plan_.max_cells = layout_.max_cells;
  }

  // Other lines of this one's shape must be read as it was, whatever their digits.
  void LearnShape(std::string_view line) {
    if (plan_.file_number != file_number_ || plan_.shapes.Find(line) != RowShapes::kUnseen) return;
    if (layout_.filter_place != kAbsent) return plan_.shapes.Learn(line, {});
    std::array<RowShapes::Cell, kMaxColumns> cells;
    bool has_shape = !is_glued_ || splitter_.cells().size() == states_.size();
    for (size_t i = 0; i < states_.size(); ++i) {
      const std::string_view text = states_[i].text;
      const size_t at =
          std::bit_cast<size_t>(states_[i].start) - std::bit_cast<size_t>(line.data());
      cells[i] = {spec_.columns[i].kind, {}, &plan_.columns[i].spelling};
      const int partner = layout_.columns[i].partner;
      has_shape = has_shape && (partner == kAbsent || partner == layout_.columns[i].place + 1);
      if (!values_[i]) {
        has_shape = has_shape && std::ranges::none_of(text, IsDigit);
      } else if (at < line.size() && line.substr(at).starts_with(text)) {
        cells[i].text = line.substr(at, text.size());
        has_shape = has_shape && !(is_glued_ && cells[i].kind == CellKind::kText);
      } else {
        has_shape = false;
      }
    }
    plan_.shapes.Learn(line, std::span(cells).first(has_shape ? states_.size() : 0));
  }

  void Count(std::string_view counter) { task_.CounterNamed(counter).Add(); }

  void SkipHeading(std::string_view line) {
    if (TrimCell(line).find_first_not_of(",;| \t") == std::string_view::npos) {
      return Count("empty_rows");
    }
    if (TrimCell(line) == layout_.sheet.header_line) return SkipHeader();
    Count("title_rows");
    task_.Warn("skipped a title or units above the rows, and counted such lines as title_rows");
  }

  void SkipHeader() {
    Count("header_rows");
    std::string text = "skipped the header line " + Quoted(layout_.sheet.header_line);
    const char* joint = "; columns read: ";
    for (size_t i = 0; i < states_.size(); ++i) {
      const int place = layout_.columns[i].place;
      if (place == kAbsent) continue;
      text.append(std::exchange(joint, " ")).append(spec_.columns[i].name).append("=");
      text += std::to_string(place < 0 ? place : place + 1);
    }
    task_.Warn(text);
  }

  bool MayBeTitle(std::string_view line) const {
    constexpr int64_t kByteOrderMarkBytes = 3;
    return lines_.offset() <= kByteOrderMarkBytes && !line.empty() && !IsDigit(line[0]) &&
           line.find_first_of(kUsualSeparators) == std::string_view::npos;
  }

  // For a line that is not a row, and may be something that joining files leaves among the rows.
  bool Refuse(std::string why) {
    const std::string_view line = TrimCell(lines_.current());
    if (line == layout_.sheet.header_line) {
      SkipHeader();
    } else if (line.starts_with('#')) {
      Count("comment_rows");
      task_.Warn("skipped lines that start with #, and counted them as comment_rows");
    } else {
      if (spec_.quotes && std::ranges::count(line, '"') % 2 != 0) {
        why += "; if a cell above has a newline inside quotes, remove the newline";
      }
      if (MayBeTitle(line)) why += "; if this line is a title, remove it or start it with #";
      lines_.Reject(why + AdviceOnEncoding(line));
    }
    return false;
  }

  // For a fault of the whole file, which skipping rows would hide.
  bool Stop(const std::string& why) {
    if (task_.info().sampling) return false;
    const std::string_view head = lines_.head();
    const auto offset = static_cast<size_t>(lines_.offset());
    const std::string place =
        offset < head.size()
            ? "line " + std::to_string(std::ranges::count(head.substr(0, offset), '\n') + 1)
            : "at byte " + std::to_string(offset);
    task_.Fail(file_ + ", " + place + ": " + why + "; the row is " + Quoted(lines_.current()));
  }

  bool ReadRow(std::string_view line) {
    if (line.starts_with('#')) return Refuse("");
    Dialect dialect = layout_.sheet.dialect;
    size_t min_cells = layout_.min_cells;
    // Among rows with tabs, one typed with spaces has to have every cell.
    const bool is_retyped = dialect.separator == '\t' && spec_.separator == 0 &&
                            layout_.sheet.width > 1 && line.find('\t') == std::string_view::npos;
    if (is_retyped) {
      dialect = {.separator = kBlanks, .quotes = dialect.quotes, .glue = true};
      min_cells = layout_.sheet.width;
    }
    is_glued_ = dialect.glue;
    const Splitter::Outcome outcome = splitter_.Split(line, dialect);
    if (outcome == Splitter::kOpenQuote) return Stop(kOpenQuote);
    if (outcome == Splitter::kTooManyCells) return Refuse("want at most 65536 cells");

    const auto cells = splitter_.cells();
    size_t filled = cells.size();
    while (filled != 0 && cells[filled - 1].empty()) --filled;
    if (filled == 0) {
      Count("empty_rows");
      return false;
    }
    if (cells.size() < min_cells || filled > (is_retyped ? min_cells : layout_.max_cells)) {
      return Refuse("want " + std::to_string(layout_.sheet.width) + " cells, as " +
                    (layout_.sheet.names.empty() ? "most rows have" : "the header has") + ", not " +
                    std::to_string(filled) +
                    (cells.size() < min_cells ? " (restore the lost cell, or put NA for it)" : ""));
    }
    if (layout_.filter_place != kAbsent) {
      const size_t at = CellAt(layout_.filter_place, cells.size());
      if (at >= cells.size()) return Refuse("want a cell for -D where, but the row is too short");
      if (cells[at] != spec_.filter_value) {
        ++plan_.filtered_rows;
        LearnShape(line);
        return false;
      }
    }
    bool lacks_reading = false;
    for (size_t i = 0; i < states_.size(); ++i) {
      if (!ReadColumn(i, cells, lacks_reading)) return false;
    }
    if (lacks_reading) CountMissingReading();
    return !lacks_reading;
  }

  void CountMissingReading() {
    if (!missing_readings_) {
      missing_readings_ = task_.CounterNamed("missing_readings");
      task_.Warn("skipped rows with no temperature, and counted them as missing_readings");
    }
    missing_readings_->Add();
  }

  bool ReadColumn(size_t i, std::span<const std::string_view> cells, bool& lacks_reading) {
    const WantedColumn& column = spec_.columns[i];
    ColumnState& state = states_[i];
    const size_t at = CellAt(layout_.columns[i].place, cells.size());
    values_[i].reset();
    state.text = {};
    if (at >= cells.size()) {
      return column.optional || Refuse("want a cell for " + column.name + ", but the row has " +
                                       "only " + std::to_string(cells.size()));
    }
    std::string_view cell = cells[at];
    const auto partner = static_cast<size_t>(layout_.columns[i].partner);
    if (partner < cells.size() && !cells[partner].empty() && !IsMissingWord(cell)) {
      // A date is joined as it lies in the line, so that its spelling can be learnt.
      const char separator = layout_.sheet.dialect.separator;
      const bool as_typed = column.kind == CellKind::kDate &&
                            kUsualSeparators.find(separator) != std::string_view::npos;
      cell = state.joined.assign(cell).append(1, as_typed ? separator : ' ').append(cells[partner]);
    }

    state.text = cell;
    state.start = cells[at].data();
    Spelling& spelling = plan_.columns[i].spelling;
    CellValue& value = values_[i].emplace();
    const Verdict verdict = ReadCell(column.kind, cell, layout_.notation, value, &spelling);
    if (verdict.outcome == Verdict::kAmbiguous) {
      return Stop(column.name + " " + Quoted(cell) + " " + verdict.why);
    }
    if (verdict.outcome == Verdict::kMissing &&
        (column.optional || column.kind == CellKind::kTemperature)) {
      values_[i].reset();
      lacks_reading |= !column.optional;
      return true;
    }
    if (verdict.outcome != Verdict::kRead) {
      return Refuse(column.name + " is " + (cell.empty() ? "empty" : Quoted(cell)) + ": want " +
                    verdict.why);
    }
    if (auto* count = std::get_if<mr::Count>(&value)) {
      char* digits = state.digits.data();
      count->digits = {digits,
                       std::to_chars(digits, digits + state.digits.size(), count->value).ptr};
    }
    auto* temperature = std::get_if<Temperature>(&value);
    return temperature == nullptr || SettleUnit(i, *temperature);
  }

  bool SettleUnit(size_t i, Temperature& temperature) {
    char& unit = states_[i].unit;
    DecimalSpelling& spelling = plan_.columns[i].spelling.decimal;
    if (temperature.unit != 0 && unit != 0 && temperature.unit != unit) {
      plan_.file_number = -1;  // It has learnt the wrong unit.
      return Stop(std::string("temperatures in ") + NameOfUnit(unit) + " and in " +
                  NameOfUnit(temperature.unit) + " are mixed: convert them to one unit");
    }
    if (temperature.unit != 0) unit = temperature.unit;
    if (temperature.unit == 0) temperature.unit = layout_.columns[i].unit;
    if (spelling.unit == 0) spelling.unit = layout_.columns[i].unit;
    if (MayBeMarker(temperature.degrees) && !std::exchange(has_warned_of_marker_, true)) {
      task_.Warn(
          "read 99.9 or -99.9 as a temperature: if that marks a missing reading here, give "
          "-D missing=99.9,-99.9");
    }
    return true;
  }

  const TableSpec& spec_;
  Task task_;
  Lines lines_;
  QuickPlan& plan_;

  int file_number_ = -1;
  std::string file_;
  Layout layout_;
  bool is_past_header_ = false;

  Splitter splitter_;
  bool is_glued_ = false;  // As the last line was split.
  std::vector<ColumnState> states_;
  std::array<std::optional<CellValue>, kMaxColumns> values_;
  std::optional<Counter> missing_readings_;
  bool has_warned_of_marker_ = false;
};

TableReader::TableReader(const TableSpec& spec, Task& task, Lines& lines)
    : plan_(spec.columns.size()),
      careful_(std::make_unique<CarefulReader>(spec, task, lines, plan_)) {}

TableReader::~TableReader() = default;

const std::optional<CellValue>* TableReader::ReadCarefully() { return careful_->Read(); }

void TableReader::Finish() { careful_->Finish(); }

}  // namespace mr::internal
