// Reads a temperature's cell, and knows what weather stations put there when they have no reading.
#pragma once

#include <string_view>

#include "mr/columns.h"
#include "sdk/table/cells/cells.h"

namespace mr::internal {

inline constexpr double kBeyondAnyTemperature = 1e6;

// A cell that is a marker is kRead: ask IsMarker.
Verdict ReadTemperature(std::string_view cell, const Notation& notation, Temperature& temperature);

// Returns false, and teaches nothing, if the cell does not suit the quick reader. REQUIRES: it can
// be read.
bool TeachTemperature(std::string_view cell, const Notation& notation, DecimalSpelling& spelling);

// Runs of nines, the ends of a 16-bit integer, and the fill values of loggers and of NetCDF.
bool IsMarker(double degrees);

// 'C', 'F' or 'K' if `text` is nothing but that unit; else 0.
char UnitOf(std::string_view text);

// Whether `text` says degrees, but not of which scale.
bool IsDegreeWord(std::string_view text);

}  // namespace mr::internal
