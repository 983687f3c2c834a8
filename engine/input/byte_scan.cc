#include "engine/input/byte_scan.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/input/avx2_matches.h"

namespace millrace {
namespace {

#ifdef __x86_64__
// A bit for each of the 64 bytes from `at` that is `byte`, and lies within `text`.
__attribute__((target("avx2,bmi2"), always_inline)) inline uint64_t MatchesOf(std::string_view text,
                                                                              size_t at,
                                                                              char byte) {
  uint64_t found = MatchesIn64(text.data() + at, byte);
  if (text.size() - at < 64) found &= (uint64_t{1} << (text.size() - at)) - 1;
  return found;
}

__attribute__((target("avx2,bmi2,pclmul"))) bool CheckQuotesWithAvx2(std::string_view lines,
                                                                     char separator) {
  uint64_t faults = 0;
  uint64_t was_quoted = 0;  // All ones if the block before ended within quotes.
  uint64_t was_break = 1;   // Whether a quote may follow its last byte.
  for (size_t at = 0; at < lines.size(); at += 64) {
    const uint64_t quotes = MatchesOf(lines, at, '"');
    const uint64_t feeds = MatchesOf(lines, at, '\n');
    // Multiplying by all ones, with no carries, sets each bit to the parity of those up to it.
    const __m128i parities =
        _mm_clmulepi64_si128(_mm_cvtsi64_si128(static_cast<int64_t>(quotes)), _mm_set1_epi8(-1), 0);
    const uint64_t quoted = static_cast<uint64_t>(_mm_cvtsi128_si64(parities)) ^ was_quoted;
    // A doubled quote closes and opens again, so an opening one may follow a quote too.
    const uint64_t breaks = MatchesOf(lines, at, separator) | feeds | quotes;
    faults |= quoted & (feeds | (quotes & ~(breaks << 1 | was_break)));
    was_quoted = 0 - (quoted >> 63);
    was_break = breaks >> 63;
  }
  return (faults | was_quoted) == 0;
}

// Writes `kAtOnce` places at a time, found or not: a branch for each would be mispredicted.
template <int kAtOnce>
__attribute__((target("avx2,bmi,bmi2,popcnt"))) size_t FindByteWithAvx2(std::string_view text,
                                                                        char byte, uint32_t base,
                                                                        uint32_t* places) {
  uint32_t* next = places;
  for (size_t at = 0; at < text.size(); at += 64) {
    uint64_t found = MatchesOf(text, at, byte);
    uint32_t* const end = next + std::popcount(found);
    do {
#pragma GCC unroll 4
      for (int i = 0; i < kAtOnce; ++i) {
        *next++ = base + static_cast<uint32_t>(at + _tzcnt_u64(found));
        found = _blsr_u64(found);
      }
    } while (found != 0);
    next = end;
  }
  return static_cast<size_t>(next - places);
}
#endif

}  // namespace

size_t FindBytePortably(std::string_view text, char byte, uint32_t base, uint32_t* places) {
  size_t count = 0;
  for (size_t at = text.find(byte); at != std::string_view::npos; at = text.find(byte, at + 1)) {
    places[count++] = base + static_cast<uint32_t>(at);
  }
  return count;
}

size_t FindByte(std::string_view text, char byte, uint32_t base, uint32_t* places) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    // The head shows whether a block of 64 bytes will often have more than one.
    const std::string_view head = text.substr(0, 2048), rest = text.substr(head.size());
    const size_t count = FindByteWithAvx2<4>(head, byte, base, places);
    const auto find = count * 96 < head.size() ? FindByteWithAvx2<1> : FindByteWithAvx2<4>;
    return count + find(rest, byte, base + static_cast<uint32_t>(head.size()), places + count);
  }
#endif
  return FindBytePortably(text, byte, base, places);
}

bool QuotesCloseInTheirLines([[maybe_unused]] std::string_view lines,
                             [[maybe_unused]] char separator) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
      __builtin_cpu_supports("pclmul")) {
    return CheckQuotesWithAvx2(lines, separator);
  }
#endif
  return false;
}

int64_t CountByte(std::string_view text, char byte) {
  // A fixed stretch and a one-byte count are what the compiler turns into vector code.
  constexpr size_t kStretch = 128;
  int64_t total = 0;
  for (; text.size() >= kStretch; text.remove_prefix(kStretch)) {
    uint8_t count = 0;
    for (size_t i = 0; i < kStretch; ++i) count += text[i] == byte;
    total += count;
  }
  return total + std::ranges::count(text, byte);
}

}  // namespace millrace
