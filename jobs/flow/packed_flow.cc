#include "jobs/flow/packed_flow.h"

namespace millrace {
namespace {

RowCode CodeOf(char c) {
  const auto byte = static_cast<uint8_t>(c);
  if (byte > '9') return kAboveDigits;
  if (byte >= '0') return static_cast<RowCode>(kZero + byte - '0');
  return byte > '\t' ? kBelowDigits : byte == '\t' ? kTab : kBelowTab;
}

bool EndsCodes(unsigned code) {
  return code == kBelowTab || code == kBelowDigits || code == kAboveDigits;
}

}  // namespace

char* PackMixedRow(char* to, std::string_view row) {
  size_t at = 0;
  for (;; ++at) {
    const RowCode code = CodeOf(row[at]);
    to[at / 2] = static_cast<char>(at % 2 == 0 ? code << 4 : to[at / 2] | code);
    if (EndsCodes(code)) break;
  }
  to = std::copy(row.begin() + at, row.end(), to + at / 2 + 1);
  *to = kMixedRowEnd;
  return to + 1;
}

char* UnpackMixedRow(char* to, std::string_view packed) {
  size_t at = 0;
  for (;; ++at) {
    const unsigned code = static_cast<uint8_t>(packed[at / 2]) >> (at % 2 == 0 ? 4 : 0) & 15;
    if (EndsCodes(code)) break;
    *to++ = code == kTab ? '\t' : static_cast<char>('0' + code - kZero);
  }
  return std::copy(packed.begin() + at / 2 + 1, packed.end() - 1, to);
}

}  // namespace millrace
