// Arithmetic and order on decimal numerals, with no rounding. A numeral is as RowCursor gives it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "jobs/tables/bytes/buffer.h"

namespace millrace::tables {

inline constexpr int kMaxDigits = 38;

// `units` times ten to the power of minus `places`.
struct Exact {
  // Nothing if it has more than kMaxDigits, or as many places.
  static std::optional<Exact> Of(std::string_view numeral);

  // Takes on the places of the more precise. False if the sum passes what 128 bits hold.
  bool Add(const Exact& other) {
    if (places != other.places) [[unlikely]] {
      return AddAtOtherScale(other.units, other.places);
    }
    return !__builtin_add_overflow(units, other.units, &units);
  }
  bool IsWithinLimit() const {
    constexpr __int128 kLimit = __int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;
    return units > -kLimit && units < kLimit;
  }

  void AppendText(Buffer& text) const;
  // The double that is nearest to this divided by `count`.
  double DividedBy(int64_t count) const;

  __int128 units = 0;
  int places = 0;

 private:
  // An Exact would be passed in memory, and every caller would wait for that copy.
  bool AddAtOtherScale(__int128 other_units, int other_places);
};

// Appends bytes that sort as the numeral's value does, at any length. None is a prefix of another.
void AppendNumberOrder(Buffer& bytes, std::string_view numeral);

}  // namespace millrace::tables
