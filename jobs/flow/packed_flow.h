// Traffic as few bytes that sort as flowsort's output does: a total, and then a row. Runs are most
// of what a sort writes, reads and holds, and these take about 60% of the bytes of their lines.
//
// Everything that is read or written here needs kPackingSlack bytes after it that can be, too.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace millrace {

inline constexpr size_t kPackingSlack = 32;

// A total is its count of bits, in six bits, and then its bits after the first, filled up with
// zeros to whole bytes. All are inverted, so that the largest comes first. As in a floating-point
// number, the first few bits then tell totals apart whatever their size, which suits a radix sort.
inline size_t PackedTotalBytes(unsigned bits) { return (bits + 12) / 8; }

// Returns the end. REQUIRES: `total` has at most 63 bits.
inline char* PackTotal(char* to, uint64_t total) {
  const auto bits = static_cast<unsigned>(std::bit_width(total));
  const uint64_t after_first = total << 2 << (63 - bits);
  const uint64_t rest = __builtin_bswap64(~(after_first << 2));
  *to = static_cast<char>(~(bits << 2 | after_first >> 62));
  std::memcpy(to + 1, &rest, sizeof rest);
  return to + PackedTotalBytes(bits);
}

// Takes a total off the start of `bytes`.
inline uint64_t TakeTotal(std::string_view& bytes) {
  const uint64_t first = static_cast<uint8_t>(~bytes[0]);
  uint64_t rest = 0;
  std::memcpy(&rest, bytes.data() + 1, sizeof rest);
  const auto bits = static_cast<unsigned>(first >> 2);
  bytes.remove_prefix(PackedTotalBytes(bits));
  return (((first & 3) | 4) << 60 | ~__builtin_bswap64(rest) >> 4) >> (63 - bits);
}

// A row is a phone and two numbers, with tabs between. Its digits and tabs go two to a byte, as
// these codes, and kBelowTab ends them. If the phone has any other byte, the code of that byte's
// range ends them instead, and the rest of the row follows as it is, and then kMixedRowEnd.
enum RowCode : uint8_t { kBelowTab, kTab, kBelowDigits, kZero, kAboveDigits = kZero + 10 };
inline constexpr char kMixedRowEnd = 1;

// With any total.
inline size_t MaxPackedBytes(std::string_view row) { return PackedTotalBytes(63) + row.size() + 2; }
inline size_t MaxUnpackedBytes(std::string_view packed) { return 2 * packed.size(); }

char* PackMixedRow(char* to, std::string_view row);
char* UnpackMixedRow(char* to, std::string_view packed);

// Returns the end. Rows of one total then sort as their text does.
inline char* PackRow(char* to, std::string_view row) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  using Signed = int8_t __attribute__((vector_size(16)));
  using Pairs = uint16_t __attribute__((vector_size(16)));
  static constexpr std::array<uint64_t, 8> kOnesThenZeros = {~0ULL, ~0ULL, ~0ULL, ~0ULL};
  Bytes others = {};
  size_t done = 0;
  do {
    const char* const mask = reinterpret_cast<const char*>(kOnesThenZeros.data()) + 32 -
                             std::min<size_t>(row.size() - done, 32);
    const auto pack = [&](size_t at) {
      Bytes text, within;
      std::memcpy(&text, row.data() + done + at, sizeof text);
      std::memcpy(&within, mask + at, sizeof within);
      const auto digits =
          std::bit_cast<Bytes>(std::bit_cast<Signed>(text + (0x80 - '0')) < INT8_MIN + 10);
      const auto tabs = std::bit_cast<Bytes>(text == '\t');
      others |= within & ~(digits | tabs);
      const auto codes = std::bit_cast<Pairs>((((text - ('0' - kZero)) & digits) - tabs) & within);
      return std::bit_cast<Bytes>(codes * 0x1001 >> 8);  // Each pair, in the first of its bytes.
    };
    const Bytes packed = __builtin_shufflevector(pack(0), pack(16), 0, 2, 4, 6, 8, 10, 12, 14, 16,
                                                 18, 20, 22, 24, 26, 28, 30);
    std::memcpy(to + done / 2, &packed, sizeof packed);
  } while ((done += 32) <= row.size());
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(others);
  if ((halves[0] | halves[1]) != 0) [[unlikely]] {
    return PackMixedRow(to, row);
  }
  return to + row.size() / 2 + 1;
}

// Returns the end.
inline char* UnpackRow(char* to, std::string_view packed) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  if (packed.back() == kMixedRowEnd) [[unlikely]] {
    return UnpackMixedRow(to, packed);
  }
  size_t done = 0;
  do {
    Bytes pairs;
    std::memcpy(&pairs, packed.data() + done, sizeof pairs);
    const Bytes firsts = pairs >> 4, seconds = pairs & 15;
    const auto write = [&](size_t at, Bytes codes) {
      const auto tabs = std::bit_cast<Bytes>(codes == uint8_t{kTab});
      const Bytes text = codes + ('0' - kZero) - (tabs & ('0' - kZero + kTab - '\t'));
      std::memcpy(to + 2 * done + at, &text, sizeof text);
    };
    write(0, __builtin_shufflevector(firsts, seconds, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
                                     22, 7, 23));
    write(16, __builtin_shufflevector(firsts, seconds, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
                                      14, 30, 15, 31));
  } while ((done += 16) < packed.size());
  // The code that ends a row has a byte to itself if the others came out even.
  return to + 2 * packed.size() - 1 - (packed.back() == 0);
}

}  // namespace millrace
