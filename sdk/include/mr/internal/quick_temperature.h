// The quick ways to read an mr::Temperature. sdk/temperature holds the careful one.
#pragma once

#include <string_view>

#include "mr/columns.h"
#include "mr/internal/row_shapes.h"

namespace mr::internal {

MR_INLINE inline bool ReadQuickly(std::string_view cell, const Spelling& spelling,
                                  Temperature& temperature) {
  temperature.unit = spelling.quantity.unit;
  MR_REQUIRE(ReadQuickly(cell, spelling, temperature.degrees));
  return spelling.quantity.IsOrdinary(temperature.degrees, temperature.unit);
}

MR_INLINE inline bool ReadShaped(const char* line, const CellShape& shape, const Spelling& spelling,
                                 Temperature& temperature) {
  temperature = {shape.decimal.Read(line + shape.at), shape.unit};
  return spelling.quantity.IsOrdinary(temperature.degrees, shape.unit);
}

}  // namespace mr::internal
