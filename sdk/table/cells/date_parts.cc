#include "sdk/table/cells/date_parts.h"

#include <utility>

#include "sdk/table/cells/cursor.h"

namespace mr::internal {
namespace {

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
  if (const char mark = at.TakeOneOf("-/.M ")) {
    if (mark != ' ') parts.month = at.TakeDigits();
    if (parts.month.empty() && !TakeMonthName(at, parts)) return false;
    if (at.done()) return mark != '.';  // 1013.2 is a number.
    if (!at.Take({&mark, 1})) return false;
    parts.day = at.TakeDigits();
    return !parts.day.empty();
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

bool TakeAfterDayOrMonth(Cursor& at, DateParts& parts) {
  at.TakeAny({"st", "nd", "rd", "th"});
  const char mark = at.TakeOneOf("-/.");
  if (mark != 0) parts.month = at.TakeDigits();
  if (parts.month.empty()) {
    at.TakeSpaces();
    if (!TakeMonthName(at, parts)) return false;
    SkipPunctuation(at);
  } else {
    if (at.done() && mark != '.' && parts.month.size() == 4) {
      parts = {.year = parts.month, .month = parts.day};
      return true;
    }
    if (!at.Take({&mark, 1})) return false;
    parts.open_order_mark = mark;
  }
  parts.year = at.TakeDigits();
  return true;
}

bool TakeDay(Cursor& at, DateParts& parts) {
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
    return TakeAfterDayOrMonth(at, parts);
  }
  if (!TakeMonthName(at, parts)) return false;
  SkipPunctuation(at);
  parts.day = at.TakeDigits();
  if (parts.day.size() == 4 && at.done()) {
    std::swap(parts.year, parts.day);
    return true;
  }
  if (parts.day.empty()) return false;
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

bool TakeWholeTime(std::string_view cell, DateParts& parts) {
  Cursor at(cell);
  return TakeTime(at, false, parts) && at.done();
}

bool TakeWholeDate(std::string_view cell, DateParts& parts) {
  Cursor at(cell);
  if (!TakeDay(at, parts)) return false;
  if (!at.done() && parts.hour.empty()) {
    const bool after_t = at.TakeOneOf("Tt_,;|\t") == 'T';
    at.TakeSpaces();
    if (!TakeTime(at, after_t, parts)) return false;
  }
  return at.done();
}

// Programs that hold every number as a fraction write the year as 2020.0.
std::string_view DigitsOf(std::string_view cell) {
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  return std::ranges::all_of(cell, IsDigit) ? cell : std::string_view();
}

bool TakeSpreadDate(std::span<const std::string_view> cells, DateParts& parts) {
  parts.year = DigitsOf(cells[0]);
  parts.month = DigitsOf(cells[1]);
  if (Cursor name(cells[1]); parts.month.empty() && !(TakeMonthName(name, parts) && name.done())) {
    return false;
  }
  if (cells.size() > 2 && (parts.day = DigitsOf(cells[2])).empty()) return false;
  if (cells.size() < 4) return true;
  parts.hour = DigitsOf(cells[3]);
  if (cells.size() > 4) {
    parts.minute = DigitsOf(cells[4]);
    return IsShort(parts.hour) && IsShort(parts.minute);
  }
  if (parts.hour.size() == 3 || parts.hour.size() == 4) {  // hhmm
    parts.minute = parts.hour.substr(parts.hour.size() - 2);
    parts.hour.remove_suffix(2);
  }
  return IsShort(parts.hour) || TakeWholeTime(cells[3], parts);
}

}  // namespace

bool TakeDateApart(std::span<const std::string_view> cells, DateParts& parts) {
  const bool is_spread = cells.size() > 2 || (cells.size() == 2 && DigitsOf(cells[0]).size() == 4);
  if (!(is_spread ? TakeSpreadDate(cells, parts) : TakeWholeDate(cells[0], parts))) return false;
  if (!is_spread && cells.size() == 2 && !cells[1].empty() &&
      (!parts.hour.empty() || !TakeWholeTime(cells[1], parts))) {
    return false;
  }
  return (parts.day.empty() ? parts.hour.empty() : IsShort(parts.day)) &&
         (parts.named_month != 0 || IsShort(parts.month));
}

bool IsTimeOfDay(std::string_view cell) {
  DateParts parts;
  return TakeWholeTime(cell, parts);
}

int ValueOf(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value;
}

}  // namespace mr::internal
