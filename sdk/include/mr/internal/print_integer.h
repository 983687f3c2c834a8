// Prints as std::to_chars does, but eight digits at a time, with no branch on how many there are.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>

#include "mr/internal/record.h"

namespace mr::internal {

// The values of the eight digits of `number`, the first in the lowest byte. Each step halves every
// lane at once, and divides by multiplying.
MR_INLINE inline uint64_t SpreadDigits(uint64_t number) {
  const uint64_t fours = number / 10'000 | number % 10'000 << 32;
  const uint64_t high_pairs = fours * 10'486 >> 20 & 0x0000007F0000007F;
  const uint64_t pairs = high_pairs | (fours - 100 * high_pairs) << 16;
  const uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000F;
  return tens | (pairs - 10 * tens) << 8;
}

// Of a number that has up to eight. What is printed next waits for this, and not for the digits.
MR_INLINE inline size_t CountDigits(uint64_t number) {
  static constexpr std::array<uint32_t, 9> kLeastWithMoreThan = {
      0, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  const size_t fewest = std::bit_width(number | 1) * 1233 >> 12;  // Times log10(2).
  return fewest + (number >= kLeastWithMoreThan[fewest]);
}

// Returns the end. It may write over seven bytes past that.
template <std::integral T>
MR_INLINE inline char* PrintInteger(char* to, T number) {
  constexpr uint64_t kEightDigits = 100'000'000;
  constexpr uint64_t kZeros = 0x3030303030303030;
  auto rest = static_cast<uint64_t>(number);
  if constexpr (std::signed_integral<T>) {
    *to = '-';
    to += number < 0;
    rest = number < 0 ? 0 - rest : rest;
  }
  uint64_t later[2];
  int count = 0;
  for (; rest >= kEightDigits; rest /= kEightDigits) later[count++] = rest % kEightDigits;

  const size_t digits = CountDigits(rest);
  Store(to, (SpreadDigits(rest) | kZeros) >> (64 - 8 * digits));
  to += digits;
  for (; count != 0; to += 8) Store(to, SpreadDigits(later[--count]) | kZeros);
  return to;
}

}  // namespace mr::internal
