#include <array>
#include <chrono>
#include <utility>

#include "sdk/table/cells.h"
#include "sdk/table/cursor.h"

namespace mr::internal {
namespace {

constexpr Verdict kNotADate = {Verdict::kBad, "a date such as 1950-10-02 or 1950-10-02 12:21:02"};

// The digits of each part, where they lie in the cell.
struct DateParts {
  std::string_view year, month, day, hour, minute, second, fraction;
  int named_month = 0;
  char half_day = 0;  // 'a' or 'p'.
  int utc_offset_seconds = 0;
  bool either_order = false;  // Nothing says that `day` and `month` are not the other way round.
  bool day_first_by_custom = false;
};

// REQUIRES: at most nine digits.
int ValueOf(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value;
}

bool IsShort(std::string_view digits) { return digits.size() == 1 || digits.size() == 2; }

// Which of `names`, from 1, `word` is or abbreviates; else 0.
int NumberOfName(std::string_view word, std::initializer_list<std::string_view> names) {
  int number = 0;
  for (const std::string_view name : names) {
    ++number;
    if (word.size() >= 3 && IsWord(word, name.substr(0, word.size()))) return number;
  }
  return 0;
}

bool TakeMonthName(Cursor& at, DateParts& parts) {
  parts.named_month = NumberOfName(
      at.TakeLetters(), {"january", "february", "march", "april", "may", "june", "july", "august",
                         "september", "october", "november", "december"});
  return parts.named_month != 0;
}

void SkipWeekday(Cursor& at) {
  Cursor after = at;
  if (NumberOfName(after.TakeLetters(), {"monday", "tuesday", "wednesday", "thursday", "friday",
                                         "saturday", "sunday"}) != 0) {
    after.Take(",");
    after.TakeSpaces();
    at = after;
  }
}

void SkipPunctuation(Cursor& at) {
  at.TakeOneOf("-/.,");
  at.TakeSpaces();
}

// hhmmss, hhmm or hh.
bool CutCompactTime(std::string_view digits, DateParts& parts) {
  if (digits.size() > 6 || digits.size() % 2 != 0) return false;
  for (std::string_view* part : {&parts.hour, &parts.minute, &parts.second}) {
    *part = digits.substr(0, 2);
    digits.remove_prefix(part->size());
  }
  return true;
}

bool TakeAfterYear(Cursor& at, DateParts& parts) {
  if (const char mark = at.TakeOneOf("-/.")) {
    parts.month = at.TakeDigits();
    if (parts.month.empty() && !TakeMonthName(at, parts)) return false;
    if (!at.Take({&mark, 1})) return false;
    parts.day = at.TakeDigits();
    return true;
  }
  if (!at.TakeAny({"年", "년"})) return false;
  at.TakeSpaces();
  parts.month = at.TakeDigits();
  if (!at.TakeAny({"月", "월"})) return false;
  at.TakeSpaces();
  parts.day = at.TakeDigits();
  at.TakeAny({"日", "号", "일"});
  return true;
}

bool TakeAfterDayOrMonth(Cursor& at, DateOrder order, DateParts& parts) {
  at.TakeAny({"st", "nd", "rd", "th"});
  const char mark = at.TakeOneOf("-/.");
  if (mark != 0) parts.month = at.TakeDigits();
  if (parts.month.empty()) {
    at.TakeSpaces();
    if (!TakeMonthName(at, parts)) return false;
    SkipPunctuation(at);
  } else {
    if (!at.Take({&mark, 1})) return false;
    if (order == DateOrder::kMonthFirst) std::swap(parts.day, parts.month);
    // Those who write dates with full stops put the day first.
    parts.either_order = order == DateOrder::kUnknown && mark != '.';
    parts.day_first_by_custom = order == DateOrder::kUnknown && mark == '.';
  }
  parts.year = at.TakeDigits();
  return true;
}

bool TakeDay(Cursor& at, DateOrder order, DateParts& parts) {
  SkipWeekday(at);
  const std::string_view first = at.TakeDigits();
  if (first.size() >= 8) {
    parts.year = first.substr(0, 4);
    parts.month = first.substr(4, 2);
    parts.day = first.substr(6, 2);
    return CutCompactTime(first.substr(8), parts);
  }
  if (first.size() == 4) {
    parts.year = first;
    return TakeAfterYear(at, parts);
  }
  if (!first.empty()) {
    parts.day = first;
    return TakeAfterDayOrMonth(at, order, parts);
  }
  if (!TakeMonthName(at, parts)) return false;
  SkipPunctuation(at);
  parts.day = at.TakeDigits();
  at.TakeAny({"st", "nd", "rd", "th"});
  SkipPunctuation(at);
  parts.year = at.TakeDigits();
  return true;
}

bool TakeZone(Cursor& at, DateParts& parts) {
  at.TakeAny({"z", "utc", "gmt"});
  const char sign = at.TakeOneOf("+-");
  if (sign == 0) return true;
  std::string_view hours = at.TakeDigits(), minutes = "00";
  if (hours.size() == 4) {
    minutes = hours.substr(2);
    hours.remove_suffix(2);
  } else if (at.Take(":")) {
    minutes = at.TakeDigits();
  }
  if (hours.size() != 2 || minutes.size() != 2) return false;
  parts.utc_offset_seconds = (ValueOf(hours) * 60 + ValueOf(minutes)) * (sign == '-' ? -60 : 60);
  return ValueOf(hours) <= 14 && ValueOf(minutes) < 60;
}

// Only after a T can bare digits be a time; after a space they may be the next value.
bool TakeTime(Cursor& at, bool after_t, DateParts& parts) {
  parts.hour = at.TakeDigits();
  if (at.Take(":")) {
    parts.minute = at.TakeDigits();
    if (parts.minute.size() != 2) return false;
    if (at.Take(":") && (parts.second = at.TakeDigits()).size() != 2) return false;
  } else if (at.TakeAny({"时", "時", "点"})) {
    parts.minute = at.TakeDigits();
    if (!parts.minute.empty() && !at.Take("分")) return false;
    parts.second = at.TakeDigits();
    if (!parts.second.empty() && !at.Take("秒")) return false;
  } else if (!after_t || !CutCompactTime(parts.hour, parts)) {
    return false;
  }
  if (!parts.second.empty() && at.Take(".")) {
    parts.fraction = at.TakeDigits().substr(0, 9);
    if (parts.fraction.empty()) return false;
  }
  at.TakeSpaces();
  if (at.TakeAny({"am", "a.m."})) {
    parts.half_day = 'a';
  } else if (at.TakeAny({"pm", "p.m."})) {
    parts.half_day = 'p';
  }
  at.TakeSpaces();
  return IsShort(parts.hour) && parts.minute.size() <= 2 && parts.second.size() <= 2 &&
         TakeZone(at, parts);
}

bool TakeApart(std::string_view cell, DateOrder order, DateParts& parts) {
  Cursor at(cell);
  if (!TakeDay(at, order, parts) || !IsShort(parts.day)) return false;
  if (parts.named_month == 0 && !IsShort(parts.month)) return false;
  if (!at.done() && parts.hour.empty()) {
    const bool after_t = at.TakeOneOf("Tt_,;|\t") == 'T';
    at.TakeSpaces();
    if (!TakeTime(at, after_t, parts)) return false;
  }
  return at.done();
}

bool EndsInZoneName(std::string_view cell) {
  const size_t space = cell.rfind(' ');
  DateParts parts;
  return space != std::string_view::npos && std::ranges::all_of(cell.substr(space + 1), IsLetter) &&
         TakeApart(cell.substr(0, space), DateOrder::kUnknown, parts) && !parts.hour.empty();
}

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

void Teach(std::string_view cell, const DateParts& parts, DateSpelling& spelling) {
  if (cell.size() > decltype(spelling.stencil)::kMaxBytes || parts.either_order ||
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
}

}  // namespace

Verdict ReadDate(std::string_view cell, const Notation& notation, Date& date,
                 DateSpelling* spelling) {
  DateParts parts;
  if (!TakeApart(cell, notation.date_order, parts)) {
    if (cell.substr(0, cell.find_first_of(".,")).size() == 5 &&
        Cursor(cell).TakeDigits().size() == 5) {
      return {Verdict::kBad, "a date, not a spreadsheet's count of days: save it as 1950-10-02"};
    }
    if (EndsInZoneName(cell)) {
      return {Verdict::kBad, "a time whose zone is UTC, an offset such as -05:00, or left out"};
    }
    return {IsMissingWord(cell) ? Verdict::kMissing : Verdict::kBad, kNotADate.why};
  }
  if (parts.year.size() != 4) return {Verdict::kBad, "a date whose year has four digits"};

  const int year = ValueOf(parts.year);
  auto month = static_cast<unsigned>(parts.named_month + ValueOf(parts.month));
  auto day = static_cast<unsigned>(ValueOf(parts.day));
  if (parts.either_order && month > 12) std::swap(day, month);
  if (parts.day_first_by_custom && month > 12 && month <= 31 && day >= 1 && day <= 12) {
    return {Verdict::kAmbiguous,
            "seems to have the month first: give -D date-order=mdy, or dmy if it is mistyped"};
  }
  const auto calendar_day = std::chrono::year(year) / std::chrono::month(month) / day;
  if (year == 0 || !calendar_day.ok()) {
    const bool may_be_unix_time = cell.size() == 10 && std::ranges::all_of(cell, IsDigit);
    return {Verdict::kBad,
            may_be_unix_time ? "a day that the calendar has, not a Unix time: save it as 1950-10-02"
                             : "a day that the calendar has"};
  }
  date = {static_cast<int16_t>(year), static_cast<uint8_t>(month), static_cast<uint8_t>(day)};
  if (!SetTime(parts, date)) return {Verdict::kBad, "a time from 00:00:00 to 24:00:00"};
  if (parts.either_order && day <= 12 && day != month) {
    return {Verdict::kAmbiguous,
            "may have the day or the month first: give -D date-order=dmy or -D date-order=mdy"};
  }
  if (spelling != nullptr) Teach(cell, parts, *spelling);
  return {};
}

bool IsTimeOfDay(std::string_view cell) {
  Cursor at(cell);
  DateParts parts;
  return TakeTime(at, false, parts) && at.done();
}

}  // namespace mr::internal
