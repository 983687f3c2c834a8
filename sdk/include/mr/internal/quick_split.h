// Finds the cells of an ordinary row, 64 bytes at a time. It declines any other row, which
// sdk/table/cells/split.h then takes apart.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "mr/internal/record.h"

namespace mr::internal {

using Bytes16 = unsigned char __attribute__((vector_size(16)));

using Signed16 = signed char __attribute__((vector_size(16)));

// One bit for each byte of a comparison's result.
MR_INLINE inline uint64_t PortableMaskOf(Bytes16 matches) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(matches);
  const auto gather = [](uint64_t half) {
    return (half & 0x8040201008040201) * 0x0101010101010101 >> 56;
  };
  return gather(halves[0]) | gather(halves[1]) << 8;
}

template <class Comparison>
MR_INLINE inline uint64_t MaskOf(Comparison matches) {
#ifdef __SSE2__  // Every x86-64 has it.
  using Chars16 = char __attribute__((vector_size(16)));
  return static_cast<unsigned>(__builtin_ia32_pmovmskb128(std::bit_cast<Chars16>(matches)));
#else
  return PortableMaskOf(std::bit_cast<Bytes16>(matches));
#endif
}

MR_INLINE inline uint64_t FindIn64(const char* block, Bytes16 wanted) {
  return MaskOf(Load<Bytes16>(block) == wanted) |
         MaskOf(Load<Bytes16>(block + 16) == wanted) << 16 |
         MaskOf(Load<Bytes16>(block + 32) == wanted) << 32 |
         MaskOf(Load<Bytes16>(block + 48) == wanted) << 48;
}

// The bits from each opening quote up to its closing one.
MR_INLINE inline uint64_t WithinQuotes(uint64_t quotes) {
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) quotes ^= quotes << shift;
  return quotes;
}

class QuickSplitter {
 public:
  // A space as `separator` stands for runs of spaces.
  void Reset(char separator, bool quotes) {
    runs_ = separator == ' ';
    quote_ = quotes ? '"' : '\n';
    separators_ = Bytes16{} + static_cast<unsigned char>(separator);
    quotes_ = Bytes16{} + static_cast<unsigned char>(quote_);
  }

  // Whether Split needs no call for it.
  MR_INLINE bool IsShort(std::string_view line) const { return line.size() < 64 && !runs_; }

  // Returns the number of cells, or 0 to decline. REQUIRES: the line has kSlack.
  MR_INLINE size_t Split(std::string_view line) {
    if (!IsShort(line)) [[unlikely]] {
      return SplitAny(line);
    }
    Carry carry;
    return SplitBlock<false>(line.data(), 0, line.size(), carry, 0);
  }

  // The cells from `first` to `last`, without the quotes around them.
  MR_INLINE std::string_view Unquoted(std::string_view line, size_t first, size_t last) const {
    const char* begin = line.data() + starts_[first];
    const char* end = line.data() + starts_[last + 1] - 1;
    if (*begin == quote_ && begin != end) {
      ++begin;
      --end;
    }
    return {begin, static_cast<size_t>(end - begin)};
  }

  // The same, and without the spaces around them.
  MR_INLINE std::string_view Cells(std::string_view line, size_t first, size_t last) const {
    const std::string_view cells = Unquoted(line, first, last);
    const char* begin = cells.data();
    const char* end = begin + cells.size();
    while (*begin == ' ' && begin != end) [[unlikely]] {
      ++begin;
    }
    while (end[-1] == ' ' && begin != end) [[unlikely]] {
      --end;
    }
    return {begin, static_cast<size_t>(end - begin)};
  }

 private:
  static constexpr size_t kLongestLine = 4000;

  // What the last byte of the block before was, each as 0 or 1.
  struct Carry {
    uint64_t quoted = 0;
    uint64_t separator = 1;
    uint64_t closing_quote = 0;
  };

  // Notes the cells that end in the block at `base`, of which `left` bytes or all are the line's.
  // Returns how many cells that makes, or 0 to decline if the line ends here and SIZE_MAX if not.
  template <bool kAny>
  MR_INLINE size_t SplitBlock(const char* line, size_t base, size_t left, Carry& carry,
                              size_t cells) {
    const bool is_last = !kAny || left < 64;
    const size_t declined = is_last ? 0 : SIZE_MAX;
    const uint64_t end = is_last ? uint64_t{1} << left : 0;
    uint64_t separators = FindIn64(line + base, separators_) & (end - 1);
    const uint64_t quotes = FindIn64(line + base, quotes_) & (end - 1);
    uint64_t ends = separators | end;
    if (kAny && runs_) {
      if ((quotes | (FindIn64(line + base, Bytes16{} + '\t') & (end - 1))) != 0) return declined;
      separators |= end;
      ends = separators & ~(separators << 1 | carry.separator);
    } else if ((quotes | carry.quoted | carry.closing_quote) != 0) {
      const uint64_t quoted = WithinQuotes(quotes ^ carry.quoted);
      separators &= ~quoted;
      ends = separators | end;
      const uint64_t closing = quotes & ~quoted;
      const uint64_t stray = (quotes & quoted & ~(separators << 1 | carry.separator)) |
                             ((closing << 1 | carry.closing_quote) & ~ends) | (quoted & end);
      if (stray != 0) return declined;
      carry.quoted = quoted >> 63;
      carry.closing_quote = closing >> 63;
    }
    carry.separator = separators >> 63;
    for (; ends != 0; ends &= ends - 1) {
      starts_[++cells] = static_cast<uint32_t>(base) + std::countr_zero(ends) + 1;
    }
    return cells;
  }

  size_t SplitAny(std::string_view line);

  Bytes16 separators_ = {};
  Bytes16 quotes_ = {};
  char quote_ = '"';
  bool runs_ = false;
  std::array<uint32_t, kLongestLine + 2> starts_ = {};  // Of each cell, and of one more.
};

}  // namespace mr::internal
