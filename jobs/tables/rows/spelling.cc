#include "jobs/tables/rows/spelling.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "common/text/ascii.h"

namespace millrace::tables {
namespace {

RE2 SortableTimes() {
  return RE2(
      R"(\d{4}[-/.]\d\d[-/.]\d\d|(\d{4}[-/.]\d\d[-/.]\d\d[ T])?\d\d:\d\d[\d:.,Z +-]*(UTC)?)");
}

RE2 AllTimes() {
  const std::string day = R"((0?[1-9]|[12]\d|3[01]))";  // Or a month, which may stand in its place.
  const std::string year = R"((19|20)\d\d)", any_year = R"((19|20)?\d\d)";
  const std::string month = R"((jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
                            R"((uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?)";
  const std::string nth = day + "(st|nd|rd|th)?";
  const std::string dates[] = {
      day + "[-/]" + day + "[-/]" + any_year,
      // With points, only a whole year or a leading zero tells a date from a version.
      day + R"(\.)" + day + R"(\.)" + year,
      R"([0-3]\d\.0\d\.\d\d|0\d\.1[0-2]\.\d\d)",
      year + "[-/.]" + day + "[-/.]" + day,
      "(0?[1-9]|1[0-2])/" + year,
      nth + "[-/ ]?" + month + "[-/, ]*" + any_year,
      month + "( +" + nth + ",?)?[- ]" + any_year,
  };
  std::string any_date;
  for (const std::string& date : dates) any_date += (any_date.empty() ? "" : "|") + date;
  return RE2("(?i)((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(" + any_date + ")([ T:,].*)?|" +
             R"(\d\d?:\d\d(:\d\d)?( ?[ap]m)?|\d\d? ?[ap]m)");
}

RE2 NumbersWithSymbols() {
  const std::string number = R"([-+]?[\d.,]+)";
  const std::string symbol = R"((%|[A-Z]{0,2}\p{Sc}|USD|EUR|GBP))";
  return RE2("[-+(]?(" + symbol + " ?" + number + "|" + number + " ?(" + symbol +
             R"(|[kKMGT]i?B|ms|kr))\)?|\([\d,]+\.\d+\))");
}

}  // namespace

Spelling SpellingOf(std::string_view cell) {
  // Fewer than the typed reader knows: the column may be text, in which "none" and "?" are values.
  constexpr std::string_view kMissing[] = {"NA", "N/A", "n/a", "NULL", "null", "NaN", "None", "-"};
  if (std::ranges::find(kMissing, cell) != std::end(kMissing)) return Spelling::kMissing;
  // Words and ISO dates, which are most of what is ordered, need no pattern.
  constexpr size_t kLongestLead = sizeof "Wednesday, September 1";
  if (std::ranges::none_of(cell.substr(0, kLongestLead), IsDigit)) return Spelling::kOther;
  if (cell.size() >= 10 && cell[4] == '-' && cell[7] == '-' && IsDigit(cell[3]) &&
      IsDigit(cell[9]) && cell.back() != 'M' && cell.back() != 'm' &&
      (cell.size() < 13 || cell[12] != ':')) {
    return Spelling::kSortableTime;
  }

  static const RE2 any_time = AllTimes(), sortable_time = SortableTimes(),
                   number_with_symbol = NumbersWithSymbols();
  const re2::StringPiece text(cell.data(), cell.size());
  if (RE2::FullMatch(text, any_time)) {
    return RE2::FullMatch(text, sortable_time) ? Spelling::kSortableTime
                                               : Spelling::kUnsortableTime;
  }
  return RE2::FullMatch(text, number_with_symbol) ? Spelling::kNumberWithSymbol : Spelling::kOther;
}

std::string_view RemedyFor(Spelling spelling) {
  return spelling == Spelling::kUnsortableTime     ? "write dates and times as 2026-03-01 21:05"
         : spelling == Spelling::kNumberWithSymbol ? "write numbers without symbols or units"
                                                   : "";
}

}  // namespace millrace::tables
