#include "jobs/tables/bytes/key_bytes.h"

#include <array>

namespace millrace::tables {
namespace {

// The two digits that each code stands for, or zeros if it is not the code of two.
constexpr auto kPairs = [] {
  std::array<std::array<char, 2>, 256> pairs = {};
  for (uint32_t pair = 0; pair < 100; ++pair) {
    pairs[kFirstPairCode + kCodesOfADigit * (pair / 10) + 1 + pair % 10] = {
        static_cast<char>('0' + pair / 10), static_cast<char>('0' + pair % 10)};
  }
  return pairs;
}();

}  // namespace

void ReadKey(std::string_view bytes, std::span<mr::Cell> cells, Buffer& store) {
  store.Clear();
  char* to = store.Reserve(2 * bytes.size());
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  for (mr::Cell& cell : cells) {
    char* const start = to;
    if (at != end && *at >= '0' && *at <= '9') {
      *to++ = *at++;
      for (; at != end && kPairs[static_cast<unsigned char>(*at)][0] != 0; ++at, to += 2)
        std::memcpy(to, kPairs[static_cast<unsigned char>(*at)].data(), 2);
      // A last digit, or kAboveDigitsCode.
      if (at != end && static_cast<unsigned char>(*at) >= kFirstPairCode) {
        const uint32_t code = static_cast<unsigned char>(*at++);
        if (code != kAboveDigitsCode)
          *to++ = static_cast<char>('0' + (code - kFirstPairCode) / kCodesOfADigit);
      }
    }
    for (; at != end && *at != kBetweenCells; ++at)
      *to++ = *at == kEscape ? static_cast<char>(*++at - 2) : *at;
    at += at != end;
    cell.text = {start, to};
  }
}

}  // namespace millrace::tables
