#include "sdk/temperature/cells.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "sdk/table/cells/numeral.h"

namespace mr::internal {

Verdict ReadTemperature(std::string_view cell, const Notation& notation, Temperature& temperature) {
  constexpr std::string_view kWanted = "a temperature such as 41c or -3.5";
  const Numeral numeral(cell, notation.decimal_mark);
  if (!numeral.valid()) {
    const bool is_missing = IsMissingWord(cell) || IsAnyWord(cell, {"m", "mm", "缺测"});
    // These stand where a number would. An empty cell or a dash shows nothing of its column.
    return {is_missing ? Verdict::kMissing : Verdict::kBad, kWanted,
            IsAnyWord(cell, {"na", "nan"}) || cell == "MM"};
  }
  const std::string_view unit = TrimCell(numeral.rest());
  temperature.unit = UnitOf(unit);
  if (temperature.unit == 0 && !unit.empty() && !IsDegreeWord(unit))
    return {Verdict::kBad, kWanted};
  // Twenty nines round to the fill value 1e20, but are a number that is too large.
  const auto is_fill_value = [&] {
    return IsMarker(temperature.degrees) && (temperature.degrees != 1e20 || numeral.has_exponent());
  };
  if (!numeral.Get(temperature.degrees) ||
      (std::fabs(temperature.degrees) >= kBeyondAnyTemperature && !is_fill_value())) {
    return {Verdict::kBad, "a temperature below a million degrees"};
  }
  // No temperature has thousands, but a spreadsheet writes the marker -9999 as -9,999.
  if (numeral.in_doubt() && numeral.mark() == ',' &&
      IsMarker(std::round(temperature.degrees * 1000))) {
    return kMarkInDoubt;
  }
  return {.is_telling = temperature.unit != 0};
}

bool TeachTemperature(std::string_view cell, const Notation& notation, DecimalSpelling& spelling) {
  const Numeral numeral(cell, notation.decimal_mark);
  const std::string_view suffix = numeral.rest();
  if (suffix.size() >= sizeof spelling.suffix) return false;
  numeral.TeachMark(notation, spelling);
  spelling.suffix = 0;
  std::memcpy(&spelling.suffix, suffix.data(), suffix.size());
  spelling.suffix_size = suffix.size();
  spelling.suffix_mask = (uint64_t{1} << 8 * suffix.size()) - 1;
  return true;
}

bool IsMarker(double degrees) {
  const double size = std::fabs(degrees);
  if (size < 999) return false;
  constexpr std::array kUsual = {999.0,  9999.0,  99999.0, 999999.0, 6999.0,  7777.0,
                                 8888.0, 32766.0, 32767.0, 32768.0,  65535.0, 1e20};
  return std::ranges::count(kUsual, std::floor(size)) != 0 || (size > 9.9692e36 && size < 9.97e36);
}

char UnitOf(std::string_view text) {
  Cursor at(text);
  // The last is Latin-1's degree sign.
  at.TakeAny({"°", "º", "˚", "degrees", "degree", "deg.", "deg", "\xB0"});
  at.TakeSpaces();
  if (IsAnyWord(at.rest(), {"c", "℃", "celsius", "centigrade", "摄氏度", "С", "с"})) return 'C';
  if (IsAnyWord(at.rest(), {"f", "℉", "fahrenheit", "华氏度"})) return 'F';
  return IsAnyWord(at.rest(), {"k", "kelvin"}) ? 'K' : '\0';
}

bool IsDegreeWord(std::string_view text) {
  return IsAnyWord(text, {"°", "º", "度", "\xB0", "deg", "deg.", "degree", "degrees"});
}

}  // namespace mr::internal
