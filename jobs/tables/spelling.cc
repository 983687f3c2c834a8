#include "jobs/tables/spelling.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>

namespace millrace::tables {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

struct Patterns {
  const std::string month = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?";
  const std::string weekday = "((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?";
  const std::string symbol = "[$%€£¥]";

  const RE2 sortable_time{
      R"(\d{4}[-/.]\d\d[-/.]\d\d|(\d{4}[-/.]\d\d[-/.]\d\d[ T])?\d\d:\d\d[\d:.,Z +-]*(UTC)?)"};
  // With points between its parts, only a year of four digits tells a date from a version.
  const RE2 any_time{
      R"((?i)(\d\d?[-/]\d\d?[-/](\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|(19|20)\d\d[-/.]\d\d?[-/.]\d\d?|)" +
      weekday + R"((\d\d?[-/ ])" + month + R"([-/ ](\d\d){1,2}|)" + month +
      R"( +\d\d?,? \d\d(\d\d)?))([ T:,].*)?|\d\d?:\d\d(:\d\d)?( ?[ap]m)?)"};
  const RE2 number_with_symbol{"-?(" + symbol + R"([ -]?[\d.,]+|[\d.,]+ ?)" + symbol + ")"};
};

}  // namespace

Spelling SpellingOf(std::string_view cell) {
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

  static const Patterns patterns;
  const re2::StringPiece text(cell.data(), cell.size());
  if (RE2::FullMatch(text, patterns.any_time)) {
    return RE2::FullMatch(text, patterns.sortable_time) ? Spelling::kSortableTime
                                                        : Spelling::kUnsortableTime;
  }
  return RE2::FullMatch(text, patterns.number_with_symbol) ? Spelling::kNumberWithSymbol
                                                           : Spelling::kOther;
}

std::string_view RemedyFor(Spelling spelling) {
  return spelling == Spelling::kUnsortableTime     ? "write dates and times as 2026-03-01 21:05"
         : spelling == Spelling::kNumberWithSymbol ? "remove the symbols from the numbers"
                                                   : "";
}

}  // namespace millrace::tables
