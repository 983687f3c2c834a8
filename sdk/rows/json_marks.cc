#include "sdk/rows/json_marks.h"

#include <bit>

#include "mr/internal/quick_split.h"
#include "sdk/rows/json_documents.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace mr::internal {
namespace {

static_assert(std::endian::native == std::endian::little);

// These mark whole blocks of 64 bytes, and return whether all of those are ASCII.

bool MarkBlocksPortably(const char* text, size_t blocks, uint64_t* stops, uint64_t* others) {
  Bytes16 all_bits = {};
  for (size_t block = 0; block < blocks; ++block) {
    uint64_t stop_bits = 0, digit_bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 64; i += 16) {
      const auto bytes = Load<Bytes16>(text + block * 64 + i);
      all_bits |= bytes;
      stop_bits |= MaskOf((bytes < ' ') | (bytes == '"') | (bytes == '\\')) << i;
      digit_bits |= MaskOf(bytes - '0' <= 9) << i;
    }
    stops[block] = stop_bits;
    others[block] = ~digit_bits;
  }
  return MaskOf(all_bits >= 0x80) == 0;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) bool MarkBlocksWithAvx2(const char* text, size_t blocks,
                                                        uint64_t* stops, uint64_t* others) {
  __m256i all_bits = {};
  for (size_t block = 0; block < blocks; ++block) {
    uint64_t stop_bits = 0, other_bits = 0;
#pragma GCC unroll 2
    for (int i = 0; i < 64; i += 32) {
      const __m256i bytes =
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text + block * 64 + i));
      all_bits |= bytes;
      // Flipping one bit puts the quote right after the control characters. A saturating sum or
      // difference then has its top bit set for the bytes that are wanted.
      const __m256i stop =
          _mm256_subs_epu8(_mm256_set1_epi8(-128 + ('"' ^ 2)), bytes ^ _mm256_set1_epi8(2)) |
          _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
      const __m256i other =
          _mm256_adds_epu8(bytes ^ _mm256_set1_epi8('0'), _mm256_set1_epi8(128 - 10));
      stop_bits |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(stop))} << i;
      other_bits |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(other))} << i;
    }
    stops[block] = stop_bits;
    others[block] = other_bits;
  }
  return _mm256_movemask_epi8(all_bits) == 0;
}
#endif

}  // namespace

template <class F>
MR_INLINE inline bool JsonMarks::MarkWith(std::string_view line, F mark_blocks) {
  const size_t last = line.size() - 1, blocks = last / 64 + 1;
  // One more word for each, since Find loads whole words from any byte.
  if (memory_.size() < 2 * (blocks + 1)) [[unlikely]] {
    memory_.resize(2 * (blocks + 1));
    stops_ = memory_.data();
    others_ = stops_ + blocks + 1;
  }
  line_ = line.data();
  const bool is_ascii = mark_blocks(line.data(), blocks, stops_, others_);
  stops_[last / 64] |= uint64_t{1} << last % 64;
  return is_ascii || simdjson::validate_utf8(line.data(), line.size());
}

bool JsonMarks::MarkPortably(std::string_view line) { return MarkWith(line, MarkBlocksPortably); }

bool JsonMarks::Mark(std::string_view line) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return MarkWith(line, MarkBlocksWithAvx2);
#endif
  return MarkPortably(line);
}

}  // namespace mr::internal
