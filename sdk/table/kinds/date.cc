// Dates: which columns hold one, and whether the day or the month comes first.
#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "sdk/table/cells/cursor.h"
#include "sdk/table/cells/date_parts.h"
#include "sdk/table/kinds/kind.h"

namespace mr::internal {
namespace {

enum class DateOrder { kUnknown, kDayFirst, kMonthFirst, kYearToHour };

constexpr size_t kMaxDateCells = 5;
constexpr std::string_view kWantedDate = "a date such as 1950-10-02 or 1950-10-02 12:21:02";

int NanosecondsPer(std::string_view fraction) {
  int nanoseconds = 1;
  for (size_t digits = fraction.size(); digits < 9; ++digits) nanoseconds *= 10;
  return nanoseconds;
}

bool SetTime(const DateParts& parts, Date& date) {
  int hour = ValueOf(parts.hour);
  const int minute = ValueOf(parts.minute), second = ValueOf(parts.second);
  if (parts.half_day != 0) {
    if (hour > 12) return false;
    hour = hour % 12 + (parts.half_day == 'p' ? 12 : 0);
  }
  date.second = hour * 3600 + minute * 60 + second;
  date.nanosecond = ValueOf(parts.fraction) * NanosecondsPer(parts.fraction);
  date.utc_offset_seconds = parts.utc_offset_seconds;
  // 24:00 ends a day, and 60 is a leap second.
  return minute < 60 && second <= 60 && date.second <= 24 * 3600;
}

// The order that the numbers themselves show, as those of 25/12/2024 do.
DateOrder OrderShownBy(const DateParts& parts) {
  const int first = ValueOf(parts.day), second = ValueOf(parts.month);
  if (parts.open_order_mark == 0 || std::max(first, second) > 31 || (first > 12) == (second > 12)) {
    return DateOrder::kUnknown;
  }
  return first > 12 ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

// The order that a heading such as "Date (MM/DD/YYYY)" gives.
DateOrder OrderNamedBy(std::string_view heading) {
  const std::string name = Heading(heading).Joined();
  if (name.find("ddmmyy") != std::string::npos) return DateOrder::kDayFirst;
  return name.find("mmddyy") != std::string::npos ? DateOrder::kMonthFirst : DateOrder::kUnknown;
}

Verdict NoDate(std::string_view cell) {
  if (cell.substr(0, cell.find_first_of(".,")).size() == 5 &&
      Cursor(cell).TakeDigits().size() == 5) {
    return {Verdict::kBad, "a date, not a spreadsheet's count of days: save it as 1950-10-02"};
  }
  const size_t space = cell.rfind(' ');
  const std::string_view before = cell.substr(0, space);
  if (DateParts parts; space != std::string_view::npos &&
                       std::ranges::all_of(cell.substr(space + 1), IsLetter) &&
                       TakeDateApart({&before, 1}, parts) && !parts.hour.empty()) {
    return {Verdict::kBad, "a time whose zone is UTC, an offset such as -05:00, or left out"};
  }
  return {IsMissingWord(cell) ? Verdict::kMissing : Verdict::kBad, kWantedDate};
}

// Ten digits are a year, month, day and hour, or the seconds since 1970. Those of the years from
// 1900 on would be seconds of the 2030s.
bool IsTenDigits(std::string_view cell) {
  return cell.size() == 10 && std::ranges::all_of(cell, IsDigit);
}

// Takes `cells` apart, putting the day and the month in `order` where the spelling leaves that
// open.
Verdict ReadDateCells(RowCells cells, DateOrder order, DateParts& parts, Date& date) {
  if (!TakeDateApart(cells, parts)) return NoDate(cells[0]);
  if (parts.year.size() != 4)
    return {Verdict::kBad, "a date whose year has four digits", parts.year.size() == 2};
  const int year = ValueOf(parts.year);
  if (IsTenDigits(cells[0]) && year < 1900 && order != DateOrder::kYearToHour) {
    return {Verdict::kBad,
            "a date, not a Unix time: save it as 1950-10-02, or give -D date-order=ymdh if it is "
            "a year, month, day and hour",
            year >= 1000};
  }
  if (order != DateOrder::kDayFirst && order != DateOrder::kMonthFirst) order = OrderShownBy(parts);
  const bool is_swapped = parts.open_order_mark != 0 && order == DateOrder::kMonthFirst;
  const auto month =
      static_cast<unsigned>(parts.named_month + ValueOf(is_swapped ? parts.day : parts.month));
  const auto day = static_cast<unsigned>(ValueOf(is_swapped ? parts.month : parts.day));
  const auto calendar_day =
      std::chrono::year(year) / std::chrono::month(month) / (parts.day.empty() ? 1 : day);
  if (year == 0 || !calendar_day.ok()) return {Verdict::kBad, "a day that the calendar has"};
  date = {static_cast<int16_t>(year), static_cast<uint8_t>(month), static_cast<uint8_t>(day)};
  if (!SetTime(parts, date)) return {Verdict::kBad, "a time from 00:00:00 to 24:00:00"};
  return {.is_telling = day != 0};
}

// `kept` are parts whose digits a quickly read cell must have too. REQUIRES: all lie in `cell`.
void TeachDate(std::string_view cell, const DateParts& parts,
               std::initializer_list<std::string_view> kept, DateSpelling& spelling) {
  if (cell.empty() || cell.size() > decltype(spelling.stencil)::kMaxBytes || parts.day.empty() ||
      parts.half_day != 0 || parts.named_month != 0 || parts.fraction.size() > 8) {
    return;
  }
  spelling.stencil.Trace(cell);
  const auto place_of = [&](std::string_view digits, char most_tens = '9') {
    const auto at = static_cast<uint8_t>(digits.empty() ? 0 : digits.data() - cell.data());
    for (size_t i = 0; i < digits.size(); ++i) {
      spelling.stencil.Allow(at + i, '0', i + 2 == digits.size() ? most_tens : '9');
    }
    return at;
  };
  spelling.places = {.fraction = place_of(parts.fraction),
                     .fraction_digits = static_cast<uint8_t>(parts.fraction.size()),
                     .nanoseconds_per_fraction = NanosecondsPer(parts.fraction),
                     .utc_offset_seconds = parts.utc_offset_seconds};
  const auto place = [&](DatePlaces::Part part, std::string_view digits, char most_tens = '9') {
    spelling.places.at[part] = place_of(digits, most_tens);
    spelling.places.weights[part] = DatePlaces::kWeights[digits.size()];
  };
  place(DatePlaces::kCentury, parts.year.substr(0, 2));
  place(DatePlaces::kYear, parts.year.substr(2));
  place(DatePlaces::kMonth, parts.month);
  place(DatePlaces::kDay, parts.day);
  place(DatePlaces::kHour, parts.hour);
  place(DatePlaces::kMinute, parts.minute, '5');
  place(DatePlaces::kSecond, parts.second, '5');
  for (const std::string_view part : kept) {
    for (const char& digit : part) {
      spelling.stencil.Allow(static_cast<size_t>(&digit - cell.data()), digit, digit);
    }
  }
}

class DateReader final : public ColumnReader {
 public:
  DateReader(const Kind& kind, ColumnSite site, DateOrder order, Check day_first)
      : ColumnReader(kind, std::move(site)), order_(order), day_first_(day_first) {
    const Sheet& sheet = site_.sheet;
    if (order_ == DateOrder::kUnknown) order_ = OrderNamedBy(sheet.NameAt(places()[0]));
    if (order_ == DateOrder::kUnknown) order_ = OrderNamedBy(CellOf(sheet.units, places()[0]));
    if (places().size() == 1) FindTime();
    for (const Cells& row : sheet.rows) {
      DateParts parts;
      if (!TakeDateApart(Gather(row), parts)) continue;
      has_days_ = has_days_ || !parts.day.empty();
      if (const DateOrder shown = OrderShownBy(parts); shown != DateOrder::kUnknown) {
        (shown == DateOrder::kDayFirst ? day_first_marks_ : month_first_marks_) +=
            parts.open_order_mark;
      }
    }
  }

  Verdict Read(std::string_view text, RowCells row, CellValue& value) override {
    DateParts parts;
    Date& date = value.emplace<Date>();
    const Verdict verdict = ReadDateCells(Gather(row), order_, parts, date);
    if (verdict.outcome != Verdict::kRead) return verdict;
    if (date.day == 0 && has_days_)
      return {Verdict::kBad, "a date with its day, as the others have"};
    DateSpelling& spelling = site_.spelling.date;
    if (parts.open_order_mark == 0) {
      TeachDate(text, parts, {IsTenDigits(cells_[0]) ? parts.year.substr(0, 2) : ""}, spelling);
      return {};
    }

    const bool is_told = order_ == DateOrder::kDayFirst || order_ == DateOrder::kMonthFirst;
    const DateOrder shown = OrderShownBy(parts);
    const DateOrder order = is_told ? order_ : OrderInHead(parts.open_order_mark);
    if (!is_told && parts.open_order_mark == '.' && order != DateOrder::kDayFirst) {
      return ReadByCustom(text, parts);
    }
    if (order == DateOrder::kUnknown) {
      if (shown != DateOrder::kUnknown || date.day == date.month) return {};
      return {Verdict::kDoubtful,
              "may have the day or the month first: give -D date-order=dmy or -D date-order=mdy"};
    }
    if (shown != DateOrder::kUnknown && shown != order) {
      return {Verdict::kDoubtful,
              "has its day and month in another order than the dates above: correct one or the "
              "other, or give -D date-order=dmy or -D date-order=mdy"};
    }
    if (order == DateOrder::kMonthFirst) std::swap(parts.day, parts.month);
    date.month = static_cast<uint8_t>(ValueOf(parts.month));
    date.day = static_cast<uint8_t>(ValueOf(parts.day));
    TeachDate(text, parts, {}, spelling);
    return {};
  }

 private:
  RowCells Gather(const auto& row) {
    for (size_t i = 0; i < places().size(); ++i) cells_[i] = CellOf(row, places()[i]);
    return std::span(cells_).first(places().size());
  }

  // A day may have its time in the next column, the one before, or one that is called so.
  void FindTime() {
    const Sheet& sheet = site_.sheet;
    const int place = places()[0];
    const auto has_time = [](std::string_view cell) {
      DateParts parts;
      return TakeDateApart({&cell, 1}, parts) && !parts.hour.empty();
    };
    if (place < 0 || sheet.Mostly(place, has_time)) return;
    for (int other = 0; other < static_cast<int>(sheet.width); ++other) {
      const bool is_likely =
          std::abs(other - place) == 1 ||
          IsAnyWord(Heading(sheet.NameAt(other)).Unbracketed(),
                    {"time", "zeit", "uhrzeit", "hora", "heure", "时间", "時刻"});
      if (!is_likely || !sheet.Mostly(other, IsTimeOfDay)) continue;
      site_.places = {place, other};
      if (other > place) return;
    }
  }

  // Unknown if the head's dates with that mark show no order, or both.
  DateOrder OrderInHead(char mark) const {
    const bool day_first = day_first_marks_.find(mark) != std::string::npos;
    if (day_first == (month_first_marks_.find(mark) != std::string::npos))
      return DateOrder::kUnknown;
    return day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }

  // Those who write dates with full stops nearly all put the day first. So they are read that way,
  // and the job fails at its end unless some date of the file has borne that out.
  Verdict ReadByCustom(std::string_view text, const DateParts& parts) {
    const DateOrder shown = OrderShownBy(parts);
    if (shown == DateOrder::kMonthFirst) {
      return {Verdict::kDoubtful,
              "seems to have the month first: give -D date-order=mdy, or dmy if it is mistyped"};
    }
    if (shown == DateOrder::kDayFirst) {
      day_first_.Pass();
      is_borne_out_ = true;
    } else if (ValueOf(parts.day) != ValueOf(parts.month)) {
      day_first_.Fail([&] {
        return std::string("no date shows whether \"")
            .append(cells_[0])
            .append(
                "\" has the day or the month first: give -D date-order=dmy or -D date-order=mdy");
      });
    }
    const auto until_borne_out = [&](std::string_view part) { return is_borne_out_ ? "" : part; };
    TeachDate(text, parts, {until_borne_out(parts.day), until_borne_out(parts.month)},
              site_.spelling.date);
    return {};
  }

  DateOrder order_;  // As the user or the header says.
  Check day_first_;
  std::string day_first_marks_, month_first_marks_;
  bool has_days_ = false;
  bool is_borne_out_ = false;
  std::array<std::string_view, kMaxDateCells> cells_;
};

class DateKind final : public Kind {
 public:
  explicit DateKind(JobSettings& job)
      : day_first_(job.AddCheck("day first", CheckRule::kAnyInEachFile)) {
    const std::string order = Fold(job.Param(
        "date-order", "", "dmy or mdy: how to read 01/02/2024. ymdh: how to read 1850010112"));
    order_ = order == "dmy"    ? DateOrder::kDayFirst
             : order == "mdy"  ? DateOrder::kMonthFirst
             : order == "ymdh" ? DateOrder::kYearToHour
                               : DateOrder::kUnknown;
    if (order_ == DateOrder::kUnknown && !order.empty()) {
      job.RefuseParam("date-order", "dmy or mdy, or ymdh for ten digits");
    }
  }

 private:
  Evidence evidence() const override { return kMuch; }

  Verdict Read(std::string_view cell, const Notation&, CellValue& value, Spelling*) const override {
    DateParts parts;
    return ReadDateCells({&cell, 1}, order_, parts, value.emplace<Date>());
  }

  bool Shape(std::string_view cell, const Spelling& spelling, CellShape& shape,
             RowShapes::RowStencil& stencil) const override {
    if (!spelling.date.stencil.Fits(cell)) return false;
    stencil.Inset(shape.at, spelling.date.stencil);
    shape.date = spelling.date.places;
    return true;
  }

  Naming Recognize(const Heading& heading, std::span<const std::string> names) const override {
    const std::string name = heading.Without(
        [](std::string_view word) { return IsAnyWord(word, {"utc", "gmt", "local"}); });
    for (const std::string& each : {name, heading.Unbracketed()}) {
      if (std::ranges::count(names, each) != 0 ||
          IsAnyWord(each, {"date", "datetime", "timestamp", "yyyymmdd", "datum", "fecha", "tarih",
                           "дата", "日期", "日付", "日時", "날짜", "일시"})) {
        return Naming::kPlain;
      }
      if (IsAnyWord(each, {"time", "day", "month", "zeit", "data", "время", "时间", "時間"})) {
        return Naming::kLoose;
      }
    }
    return Naming::kUnknown;
  }

  bool IsUnit(std::string_view word) const override { return IsWord(word, "yyyy-mm-dd"); }

  bool Continues(std::string_view before, std::string_view next) const override {
    if (before.find(':') != std::string_view::npos) {
      return IsAnyWord(next, {"am", "pm", "utc", "gmt", "z"});
    }
    CellValue value;
    return IsDigit(next[0]) && IsTimeOfDay(next) &&
           Read(before, {}, value, nullptr).outcome != Verdict::kBad;
  }

  size_t max_parts() const override { return kMaxDateCells; }

  Places FindParts(const Cells& names) const override {
    Places places;
    const auto take = [&](std::initializer_list<std::string_view> part) {
      for (int place = 0; place < std::ssize(names); ++place) {
        // Both the month and the minute may be called mm.
        if (std::ranges::count(places, place) != 0) continue;
        if (!IsAnyWord(Heading(CellOf(names, place)).Unbracketed(), part)) continue;
        places.push_back(place);
        return true;
      }
      return false;
    };
    if (!take({"year", "yr", "yyyy", "yy", "jahr", "année", "año", "ano", "anno", "год", "年",
               "年份"}) ||
        !take({"month", "mon", "mo", "mm", "monat", "mois", "mes", "mês", "mese", "месяц", "月",
               "月份"})) {
      return {};
    }
    if (take({"day", "dy", "dd", "dayofmonth", "date", "tag", "jour", "día", "dia", "giorno",
              "день", "日"}) &&
        take({"hour", "hr", "hh", "time", "stunde", "heure", "hora", "час", "时", "時"})) {
      take({"minute", "mn", "mm", "分"});
    }
    return places;
  }

  std::unique_ptr<ColumnReader> Open(ColumnSite site) const override {
    return std::make_unique<DateReader>(*this, std::move(site), order_, day_first_);
  }

  DateOrder order_;
  Check day_first_;
};

}  // namespace

template <>
std::shared_ptr<const Kind> DeclareKind<Date>(JobSettings& job) {
  return std::make_shared<DateKind>(job);
}

}  // namespace mr::internal
