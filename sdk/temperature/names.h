// What headings, titles and labels say about temperatures.
#pragma once

#include <string_view>

#include "sdk/table/kinds/kind.h"

namespace mr::internal {

// A unit or a part of one, as each word of "tenths of deg C" is.
bool IsWordOfTemperatureUnit(std::string_view word);

Naming NamingOfTemperature(const Heading& heading);

// Whether a cell is the name of something else that weather stations record, and nothing more.
// "Rain" is not, since it may describe the sky.
bool IsLabelOfAnotherQuantity(std::string_view cell);

// Whether a heading or a title says that the numbers are tenths of a degree.
bool SaysTenths(std::string_view text);

// 'C', 'F' or 'K' for a heading such as "Temp (°F)" or "temp_c_max"; else 0.
char UnitInHeading(std::string_view heading);

// Likewise for prose such as "Readings in Celsius"; 0 if it mentions several units.
char UnitInTitle(std::string_view title);

}  // namespace mr::internal
