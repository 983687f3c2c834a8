#pragma once

#ifdef __x86_64__
#include <immintrin.h>

#include <cstdint>

namespace millrace {

// A bit for each of the 64 bytes that is the wanted one.
__attribute__((target("avx2"), always_inline)) inline uint64_t MatchesIn64(const char* bytes,
                                                                           char wanted) {
  const auto* const halves = reinterpret_cast<const __m256i*>(bytes);
  const __m256i all = _mm256_set1_epi8(wanted);
  const auto low = static_cast<uint32_t>(
      _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), all)));
  const auto high = static_cast<uint32_t>(
      _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), all)));
  return uint64_t{high} << 32 | low;
}

}  // namespace millrace
#endif
