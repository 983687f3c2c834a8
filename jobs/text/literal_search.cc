#include "jobs/text/literal_search.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace millrace {
namespace {

// Where the `width` bytes of the literal start that are least likely, given the bytes' counts.
size_t RarestWindow(const Literal& literal, size_t width, const std::array<int, 256>& counts) {
  size_t best = 0;
  double least = std::numeric_limits<double>::infinity();
  for (size_t start = 0; start + width <= literal.size(); ++start) {
    double odds = 1;
    for (size_t i = start; i < start + width; ++i) {
      int count = 1;
      for (const unsigned char byte : literal[i]) count += counts[byte];
      odds *= count;
    }
    if (odds >= least) continue;
    least = odds;
    best = start;
  }
  return best;
}

#ifdef __x86_64__
__attribute__((target("avx2"), always_inline)) inline __m256i Load32(const char* at) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
}

// For each of the bytes, the table's entry for its low half.
__attribute__((target("avx2"), always_inline)) inline __m256i LookUp(__m256i table, __m256i bytes) {
  return _mm256_shuffle_epi8(table, bytes & _mm256_set1_epi8(15));
}

__attribute__((target("avx2"), always_inline)) inline __m256i LoadTable(const uint8_t* table) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(table)));
}
#endif

}  // namespace

LiteralSearch::Instructions LiteralSearch::BestInstructions() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2")) return Instructions::kPlain;
  const bool has_more = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi");
  return has_more ? Instructions::kAvx512 : Instructions::kAvx2;
#else
  return Instructions::kPlain;
#endif
}

LiteralSearch::LiteralSearch(const std::vector<Literal>& literals, std::string_view sample,
                             Instructions instructions)
    : instructions_(instructions) {
  std::array<int, 256> counts = {};
  for (const unsigned char byte : sample) ++counts[byte];
  // A literal that is shorter than a window blunts its bucket, so those of a size go together.
  std::vector<Literal> sorted = literals;
  std::ranges::stable_sort(sorted, {}, [](const Literal& literal) { return literal.size(); });
  const auto is_short = [](const Literal& literal) { return literal.size() < kWindowBytes; };
  const auto shorts = static_cast<size_t>(std::ranges::count_if(sorted, is_short));
  const size_t longs = sorted.size() - shorts;
  const size_t long_buckets = std::min(longs, kBuckets - std::min(shorts, kBuckets / 2));
  for (size_t i = 0; i < sorted.size(); ++i) {
    const size_t bucket = i < shorts ? long_buckets + i * (kBuckets - long_buckets) / shorts
                                     : (i - shorts) * long_buckets / longs;
    Add(sorted[i], RarestWindow(sorted[i], kWindowBytes, counts), bucket);
  }
}

void LiteralSearch::Add(const Literal& literal, size_t window, size_t bucket) {
  const auto bit = static_cast<uint8_t>(1 << bucket);
  for (size_t i = 0; i < kWindowBytes; ++i) {
    const auto allow = [&](unsigned char byte) {
      by_low_half_[i][byte % 16] |= bit;
      if (i == 0) by_first_high_half_[byte / 16] |= bit;
      by_six_bits_[i][byte % 64] |= bit;
      by_byte_[byte] |= uint64_t{bit} << 8 * i;
    };
    if (window + i < literal.size()) {
      std::ranges::for_each(literal[window + i], allow);
    } else {
      for (int byte = 0; byte < 256; ++byte) allow(static_cast<unsigned char>(byte));
    }
  }

  const size_t size = std::min(literal.size(), kComparedBytes);
  const size_t start = std::min(window, literal.size() - size);
  Needle& needle = buckets_[bucket].emplace_back();
  needle.window = window - start;
  for (size_t i = 0; i < size; ++i) {
    const std::string& values = literal[start + i];
    needle.mask[i] = 0xFF;
    for (const char value : values) needle.mask[i] &= ~(value ^ values[0]);
    needle.bits[i] = values[0] & needle.mask[i];
  }
}

inline bool LiteralSearch::StopsAt(std::string_view text, size_t at, unsigned buckets,
                                   size_t& misses) const {
  const auto load = [](const void* from) {
    unsigned __int128 bytes = 0;
    std::memcpy(&bytes, from, kComparedBytes);
    return bytes;
  };
  for (; buckets != 0; buckets &= buckets - 1) {
    for (const Needle& needle : buckets_[std::countr_zero(buckets)]) {
      if (at >= needle.window && (load(text.data() + at - needle.window) &
                                  load(needle.mask.data())) == load(needle.bits.data())) {
        return true;
      }
      ++misses;
    }
  }
  // Text that is full of near misses is left to the caller, whose time is linear whatever it holds.
  return misses > 32 + at / 2;
}

[[gnu::always_inline]] inline std::optional<size_t> LiteralSearch::FirstStop(std::string_view text,
                                                                             size_t start,
                                                                             uint64_t places,
                                                                             const uint8_t* buckets,
                                                                             size_t& misses) const {
  for (; places != 0; places &= places - 1) {
    const size_t at = start + std::countr_zero(places);
    if (at >= text.size()) return text.size();
    if (StopsAt(text, at, buckets[at - start], misses)) return at;
  }
  return std::nullopt;
}

size_t LiteralSearch::FindPlainly(std::string_view text) const {
  // Byte i has the buckets whose windows cannot start with the latest i + 1 bytes.
  uint64_t state = ~uint64_t{0};
  size_t misses = 0;
  constexpr size_t kLast = kWindowBytes - 1;
  for (size_t at = 0; at < text.size() + kLast; ++at) {
    state = state << 8 | ~by_byte_[static_cast<unsigned char>(text.data()[at])];
    const auto buckets = static_cast<uint8_t>(~state >> 8 * kLast);
    if (buckets != 0 && StopsAt(text, at - kLast, buckets, misses)) return at - kLast;
  }
  return text.size();
}

#ifdef __x86_64__
__attribute__((target("avx2"))) size_t LiteralSearch::FindWithAvx2(std::string_view text) const {
  const __m256i high = LoadTable(by_first_high_half_.data());
  __m256i low[kWindowBytes];
#pragma GCC unroll 8
  for (size_t i = 0; i < kWindowBytes; ++i) low[i] = LoadTable(by_low_half_[i].data());
  size_t misses = 0;
  for (size_t start = 0; start < text.size(); start += 32) {
    const char* const block = text.data() + start;
    __m256i found = LookUp(high, _mm256_srli_epi16(Load32(block), 4));
#pragma GCC unroll 8
    for (size_t i = 0; i < kWindowBytes; ++i) found &= LookUp(low[i], Load32(block + i));
    auto places = ~static_cast<uint32_t>(
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(found, _mm256_setzero_si256())));
    if (places == 0) [[likely]] {
      continue;
    }
    uint8_t buckets[32];
    std::memcpy(buckets, &found, sizeof buckets);
    if (const auto stop = FirstStop(text, start, places, buckets, misses)) return *stop;
  }
  return text.size();
}

__attribute__((target("avx512bw,avx512vbmi"))) size_t
LiteralSearch::FindWithAvx512(std::string_view text) const {
  __m512i tables[kWindowBytes];
#pragma GCC unroll 8
  for (size_t i = 0; i < kWindowBytes; ++i) tables[i] = _mm512_loadu_si512(by_six_bits_[i].data());
  size_t misses = 0;
  for (size_t start = 0; start < text.size(); start += 64) {
    // The block's last windows would reach past the slack, so these few bytes are left unsearched.
    if (text.size() - start < kWindowBytes) return start;
    __m512i found = _mm512_set1_epi8(-1);
#pragma GCC unroll 8
    for (size_t i = 0; i < kWindowBytes; ++i) {
      const __m512i bytes = _mm512_loadu_si512(text.data() + start + i);
      found &= _mm512_maskz_permutexvar_epi8(~uint64_t{0}, bytes, tables[i]);
    }
    uint64_t places = _mm512_test_epi8_mask(found, found);
    if (places == 0) [[likely]] {
      continue;
    }
    uint8_t buckets[64];
    std::memcpy(buckets, &found, sizeof buckets);
    if (const auto stop = FirstStop(text, start, places, buckets, misses)) return *stop;
  }
  return text.size();
}
#endif

size_t LiteralSearch::Find(std::string_view text) const {
#ifdef __x86_64__
  if (instructions_ == Instructions::kAvx512) return FindWithAvx512(text);
  if (instructions_ == Instructions::kAvx2) return FindWithAvx2(text);
#endif
  return FindPlainly(text);
}

}  // namespace millrace
