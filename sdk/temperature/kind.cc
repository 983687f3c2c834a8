// What a table does with a column of mr::Temperature: finds its unit, leaves out the rows that have
// no reading, and refuses numbers that cannot be temperatures.
#include <algorithm>
#include <cmath>
#include <optional>

#include "mr/scan.h"
#include "sdk/table/cells/cursor.h"
#include "sdk/temperature/cells.h"
#include "sdk/temperature/names.h"

namespace mr::internal {
namespace {

// Some stations mark a missing reading so, and others measure it in Fahrenheit.
constexpr double kDoubtfulMarker = 99.9;

struct DegreeRange {
  double low, high;

  bool Holds(double degrees) const { return degrees >= low && degrees <= high; }
};

// The air's records are -89.2 and 56.7 °C. This leaves room for a thermometer in the sun.
DegreeRange PossibleIn(char unit) {
  if (unit == 0) return {-kBeyondAnyTemperature, kBeyondAnyTemperature};
  return unit == 'C'   ? DegreeRange{-95, 70}
         : unit == 'F' ? DegreeRange{-139, 158}
                       : DegreeRange{178, 344};
}

// What the user said about temperatures.
struct TemperatureOptions {
  enum Standing { kReading, kMarker, kMaybeMarker, kImpossible };

  Standing Judge(double degrees, char unit) const {
    if (std::ranges::count(markers, degrees) != 0) return kMarker;
    if (range && range->Holds(degrees)) return kReading;
    if (IsMarker(degrees)) return kMarker;
    if (range || !PossibleIn(unit).Holds(degrees)) return kImpossible;
    return unit == 0 && std::fabs(degrees) == kDoubtfulMarker ? kMaybeMarker : kReading;
  }

  std::vector<double> markers;
  std::optional<DegreeRange> range;
  bool heeds_labels = true;
};

class TemperatureReader final : public ColumnReader {
 public:
  TemperatureReader(const Kind& kind, ColumnSite site, const TemperatureOptions& options)
      : ColumnReader(kind, std::move(site)), options_(options) {
    const auto width = static_cast<int>(site_.sheet.width);
    const int place = places()[0] < 0 ? places()[0] + width : places()[0];
    const bool has_labels = options.heeds_labels && !IsTemperatureName(site_.sheet.NameAt(place));
    for (int other = 0; other < width; ++other) {
      if (places()[0] >= 0 && unit_place_ <= place && HoldsUnits(place, other)) unit_place_ = other;
      if (has_labels && label_place_ < 0 && other != place && HoldsLabels(place, other))
        label_place_ = other;
    }
    file_unit_ = seen_unit_ = FindUnit(place);
    for (const int other : {unit_place_, label_place_}) {
      if (other >= 0) site_.spelling.companions.push_back({static_cast<size_t>(other)});
    }
    site_.spelling.quantity = {.unit = file_unit_,
                               .limit = kBeyondAnyTemperature,
                               .is_ordinary = IsReading,
                               .context = &options};
    NarrowOrdinary(file_unit_);
  }

  Verdict Read(std::string_view, RowCells row, CellValue& value) override {
    const std::string_view cell = CellOf(row, places()[0]);
    Temperature& temperature = value.emplace<Temperature>();
    const Verdict verdict = ReadTemperature(cell, site_.sheet.notation, temperature);
    if (verdict.outcome != Verdict::kRead) return verdict;
    if (const std::string_view unit = CellAside(row, unit_place_); !IsMissingWord(unit)) {
      if (UnitOf(unit) == 0 && !IsDegreeWord(unit)) return {Verdict::kBad, "C, F or K as its unit"};
      if (temperature.unit == 0) temperature.unit = UnitOf(unit);
    }
    if (temperature.unit == 0) temperature.unit = file_unit_;

    const auto standing = options_.Judge(temperature.degrees, temperature.unit);
    if (standing == TemperatureOptions::kMarker) return {Verdict::kMissing};
    if (label_place_ >= 0 && !IsTemperatureLabel(CellAside(row, label_place_))) {
      return Doubt(OfLabel(CellAside(row, label_place_)));
    }
    if (seen_unit_ == 0) seen_unit_ = temperature.unit;
    if (temperature.unit != 0 && temperature.unit != seen_unit_) {
      return Doubt(std::string("is in ") + NameOfUnit(temperature.unit) + ", but others are in " +
                   NameOfUnit(seen_unit_) + ": convert them to one unit");
    }
    if (standing == TemperatureOptions::kMaybeMarker) {
      return Doubt(
          "may mark a missing reading: give -D missing=99.9,-99.9 if it does, or else the "
          "readings' limits, such as -D temperature-range=-100,150");
    }
    if (standing == TemperatureOptions::kImpossible) return Impossible(temperature.unit);
    Teach(cell, row, temperature.unit);
    return {};
  }

  std::string ObjectionTo(std::string_view comment) override {
    const char unit = has_unit_from_title_ && file_unit_ != 0 ? UnitInTitle(comment) : '\0';
    if (unit == 0 || unit == file_unit_) return {};
    return std::string("this comment says ") + NameOfUnit(unit) +
           ", but the top of the file says " + NameOfUnit(file_unit_) +
           ": convert the temperatures to one unit, or remove the comment";
  }

  bool may_lack_value() const override { return true; }

  void CountRowLeftOut(Task& task) override {
    if (!missing_readings_) {
      missing_readings_ = task.CounterNamed("missing_readings");
      task.Warn("skipped rows with no temperature, and counted them as missing_readings");
    }
    missing_readings_->Add();
  }

 private:
  static bool IsReading(double degrees, char unit, const void* options) {
    return std::fabs(degrees) < kBeyondAnyTemperature &&
           static_cast<const TemperatureOptions*>(options)->Judge(degrees, unit) ==
               TemperatureOptions::kReading;
  }

  static bool IsTemperatureName(std::string_view name) {
    return NamingOfTemperature(Heading(name)) >= Naming::kLesser;
  }

  static bool IsTemperatureLabel(std::string_view label) {
    return IsTemperatureName(label) || Heading(label).Mentions({"temperatur"});
  }

  static std::string_view CellAside(const auto& row, int place) {
    return place < 0 ? std::string_view() : CellOf(row, place);
  }

  bool HoldsUnits(int place, int other) const {
    const Sheet& sheet = site_.sheet;
    const auto is_bare = [](std::string_view cell) { return cell.empty() || IsDigit(cell.back()); };
    const bool is_called_so =
        IsAnyWord(Heading(sheet.NameAt(other)).Joined(),
                  {"unit", "units", "tempunit", "temperatureunit", "scale", "einheit", "单位"});
    const bool is_beside = std::abs(other - place) == 1 ||
                           (other == place + 2 && sheet.Mostly(place + 1, IsDegreeWord));
    return (is_called_so ? sheet.Count(other, UnitOf) != 0
                         : is_beside && sheet.Mostly(other, UnitOf)) &&
           sheet.Mostly(place, is_bare);
  }

  // Some files, such as GHCN's, have all their values in one column, and say in another what each
  // one measures.
  bool HoldsLabels(int place, int other) {
    const Sheet& sheet = site_.sheet;
    if (CellAt(site_.filter_place, sheet.width) == static_cast<size_t>(other)) return false;
    size_t labels = 0;
    std::string_view best;
    for (const Cells& row : sheet.rows) {
      const std::string_view cell = CellOf(row, other);
      if (cell.size() < 2 || IsDigit(cell[0]) || cell[0] == '-' || UnitOf(cell) != 0) continue;
      if (best != "TMAX" && IsTemperatureLabel(cell)) best = cell;
      // Such as sensor.hall_humidity. A remark that mentions it has spaces.
      const bool is_sensor =
          cell.find(' ') == cell.npos && Heading(cell).Mentions({"temperatur", "humidity"});
      labels += is_sensor || IsLabelOfAnotherQuantity(cell) || (cell == "SNOW" && other < place);
    }
    if (!IsTemperatureName(best) && labels * 3 < sheet.rows.size()) return false;
    best_label_ = best;
    return true;
  }

  // Tenths of a degree rank as degrees do, but are not in any of the three units.
  char FindUnit(int place) {
    const Sheet& sheet = site_.sheet;
    for (const std::string_view text : {sheet.NameAt(place), CellOf(sheet.units, place)}) {
      if (SaysTenths(text)) return 0;
      if (const char unit = UnitInHeading(text)) return unit;
    }
    for (const Cells& row : sheet.rows) {
      Temperature temperature;
      if (!ReadTemperature(CellOf(row, places()[0]), sheet.notation, temperature).has_value())
        continue;
      if (temperature.unit != 0) return temperature.unit;
      if (const char unit = UnitOf(CellAside(row, unit_place_))) return unit;
    }
    has_unit_from_title_ = !SaysTenths(sheet.titles);
    return has_unit_from_title_ ? UnitInTitle(sheet.titles) : '\0';
  }

  // Keeps the numbers that the quick reader takes unasked to those that are readings in `unit`.
  void NarrowOrdinary(char unit) {
    const DegreeRange safe = options_.range ? *options_.range
                             : unit != 0    ? PossibleIn(unit)
                                            : DegreeRange{-kDoubtfulMarker, kDoubtfulMarker};
    double& limit = site_.spelling.quantity.limit;
    limit = std::min({limit, -safe.low, safe.high});
    for (const double marker : options_.markers) limit = std::min(limit, std::fabs(marker));
  }

  void Teach(std::string_view cell, RowCells row, char unit) {
    Spelling& spelling = site_.spelling;
    if (!TeachTemperature(cell, site_.sheet.notation, spelling.decimal)) return;
    if (std::exchange(spelling.quantity.unit, unit) != unit) NarrowOrdinary(unit);
    for (auto& [place, text] : spelling.companions) text = CellOf(row, static_cast<int>(place));
  }

  Verdict Doubt(std::string why) { return {Verdict::kDoubtful, why_ = std::move(why)}; }

  std::string OfLabel(std::string_view label) const {
    const std::string number = std::to_string(label_place_ + 1);
    return "is labelled \"" + std::string(label.substr(0, 40)) + "\" in column " + number +
           ", which is no temperature: choose the rows to read with -D where=" + number + "=" +
           (best_label_.empty() ? "VALUE" : best_label_) + ", or read all with -D row-labels=false";
  }

  Verdict Impossible(char unit) {
    if (options_.range) return {Verdict::kBad, "a temperature within -D temperature-range"};
    const DegreeRange range = PossibleIn(unit);
    why_ = "a temperature from " + std::to_string(std::lround(range.low)) + " to " +
           std::to_string(std::lround(range.high)) + " " + NameOfUnit(unit) +
           ". If this number marks a missing reading, give -D missing=NUMBER; if it is real, give "
           "-D temperature-range=LOW,HIGH";
    return {Verdict::kBad, why_};
  }

  const TemperatureOptions& options_;
  int unit_place_ = -1;
  int label_place_ = -1;
  std::string best_label_;
  char file_unit_ = 0;  // As the head shows it.
  bool has_unit_from_title_ = false;
  char seen_unit_ = 0;
  std::optional<Counter> missing_readings_;
  std::string why_;
};

std::vector<double> NumbersParam(JobSettings& job, std::string_view name, std::string_view help) {
  std::vector<double> numbers;
  const std::string list = job.Param(name, "", help);
  if (list.empty()) return numbers;
  Splitter splitter;
  splitter.Split(list, {.separator = ','});
  for (const std::string_view number : splitter.cells()) {
    if (!Scan(number, "{}", numbers.emplace_back())) {
      job.RefuseParam(name, "numbers with commas between them");
    }
  }
  return numbers;
}

class TemperatureKind final : public Kind {
 public:
  explicit TemperatureKind(JobSettings& job) {
    options_.markers = NumbersParam(
        job, "missing", "More temperatures that mark a missing reading, such as 99.9,-99");
    const std::vector<double> range = NumbersParam(
        job, "temperature-range", "LOW,HIGH: the possible readings. By default, those of weather");
    if (range.size() == 2 && range[0] <= range[1]) {
      options_.range = {range[0], range[1]};
    } else if (!range.empty()) {
      job.RefuseParam("temperature-range", "the lowest and the highest reading, such as -50,400");
    }
    options_.heeds_labels = job.Param(
        "row-labels", true, "Whether to refuse rows that a column labels as PRCP or the like");
  }

 private:
  Evidence evidence() const override { return kMuch; }

  Verdict Read(std::string_view cell, const Notation& notation, CellValue& value,
               Spelling*) const override {
    return ReadTemperature(cell, notation, value.emplace<Temperature>());
  }

  bool Shape(std::string_view cell, const Spelling& spelling, CellShape& shape,
             RowShapes::RowStencil&) const override {
    shape.unit = spelling.quantity.unit;
    return spelling.decimal.Measure(cell, shape.decimal);
  }

  Naming Recognize(const Heading& heading, std::span<const std::string> names) const override {
    const bool is_named = std::ranges::count(names, heading.Without(IsWordOfTemperatureUnit)) != 0;
    return is_named ? Naming::kPlain : NamingOfTemperature(heading);
  }

  bool IsUnit(std::string_view word) const override { return UnitOf(word) != 0; }

  bool Continues(std::string_view before, std::string_view next) const override {
    if (before.find(':') != std::string_view::npos) return false;
    if (IsDigit(before.back())) return UnitOf(next) != 0 || IsDegreeWord(next);
    const size_t digit = before.find_last_of("0123456789");
    return digit != std::string_view::npos && UnitOf(next) != 0 &&
           IsDegreeWord(TrimCell(before.substr(digit + 1)));
  }

  std::unique_ptr<ColumnReader> Open(ColumnSite site) const override {
    return std::make_unique<TemperatureReader>(*this, std::move(site), options_);
  }

  TemperatureOptions options_;
};

}  // namespace

template <>
std::shared_ptr<const Kind> DeclareKind<Temperature>(JobSettings& job) {
  return std::make_shared<TemperatureKind>(job);
}

}  // namespace mr::internal
