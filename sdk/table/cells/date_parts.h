// Takes a date apart, in any spelling that people use. kinds/date.cc decides what the parts mean.
#pragma once

#include <span>
#include <string_view>

namespace mr::internal {

// The digits of each part, where they lie in the row. A month alone has no day.
struct DateParts {
  std::string_view year = {}, month = {}, day = {};
  std::string_view hour = {}, minute = {}, second = {}, fraction = {};
  int named_month = 0;
  char half_day = 0;  // 'a' or 'p'.
  int utc_offset_seconds = 0;
  // The slash of 01/02/2024, in which `day` is only the first number and `month` the second; else
  // 0.
  char open_order_mark = 0;
};

// `cells` are a whole date; or a day and its time; or a year, a month, and perhaps a day, an hour
// and a minute. Returns false if they are none of those.
bool TakeDateApart(std::span<const std::string_view> cells, DateParts& parts);

bool IsTimeOfDay(std::string_view cell);

// REQUIRES: at most nine digits.
int ValueOf(std::string_view digits);

}  // namespace mr::internal
