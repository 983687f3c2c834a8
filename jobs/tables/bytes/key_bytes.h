// Keys as bytes that sort cell by cell: as in cell_bytes.h, but shorter. Keys of which there are
// many are mostly ids, so the digits that start a cell go two to a byte, in a way that keeps their
// order:
//
//   the first digit                as it is
//   two more, A and B              80 + 12 A + 1 + B
//   a last one, A                  80 + 12 A, or 80 + 12 A + 11 if a byte above '9' follows
//   after the first or after two   F8 if a byte above '9' follows
//
// The rest of the cell comes after that, as it does in cell_bytes.h.
#pragma once

#include <array>
#include <bit>

#include "jobs/tables/bytes/cell_bytes.h"

namespace millrace::tables {

inline constexpr uint32_t kFirstPairCode = 0x80, kCodesOfADigit = 12, kAboveDigitsCode = 0xF8;

// Writes the codes of up to 16 digits, all at once. False if `text` is anything else.
// REQUIRES: it is padded.
inline bool WriteDigitPairs(char* to, std::string_view text) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  using Pairs = uint16_t __attribute__((vector_size(16)));
  using Codes = uint8_t __attribute__((vector_size(8)));
  if (text.size() > sizeof(Bytes)) return false;
  Bytes digits, within;
  std::memcpy(&digits, text.data(), sizeof digits);
  std::memcpy(&within, LeadingOnes(text.size()), sizeof within);
  digits = (digits - '0') & within;
  const auto others = std::bit_cast<std::array<uint64_t, 2>>(digits > 9);
  if ((others[0] | others[1]) != 0) return false;
  // Each digit within the text gains one, so the code of a last digit alone lacks that one.
  const auto firsts = std::bit_cast<Pairs>(digits), seconds = std::bit_cast<Pairs>(digits - within);
  const Codes codes = __builtin_convertvector(
      (firsts & 0xFF) * kCodesOfADigit + (seconds >> 8) + kFirstPairCode, Codes);
  std::memcpy(to, &codes, sizeof codes);
  return true;
}

// REQUIRES: it is from a RowCursor.
inline char* WriteKeyCell(char* to, std::string_view cell) {
  const auto digit_at = [&](size_t at) -> uint32_t {
    return at < cell.size() ? static_cast<unsigned char>(cell[at]) - '0' : UINT32_MAX;
  };
  if (digit_at(0) > 9) return WriteCell(to, cell);
  *to++ = cell[0];
  if (WriteDigitPairs(to, cell.substr(1))) return to + cell.size() / 2;
  size_t at = 1;
  for (; at + 8 <= cell.size() && WriteDigitPairs(to, cell.substr(at, 8)); at += 8) to += 4;
  for (; digit_at(at) <= 9 && digit_at(at + 1) <= 9; at += 2) {
    *to++ =
        static_cast<char>(kFirstPairCode + kCodesOfADigit * digit_at(at) + 1 + digit_at(at + 1));
  }
  const auto is_above_digits = [&](size_t place) {
    return static_cast<int32_t>(digit_at(place)) > 9;
  };
  if (const uint32_t last = digit_at(at); last <= 9) {
    *to++ = static_cast<char>(kFirstPairCode + kCodesOfADigit * last +
                              (is_above_digits(++at) ? 11 : 0));
  } else if (is_above_digits(at)) {
    *to++ = static_cast<char>(kAboveDigitsCode);
  }
  return WriteCell(to, {cell.data() + at, cell.size() - at});
}

inline size_t MaxKeyBytes(const mr::RowCursor& row, std::span<const int> columns) {
  size_t bytes = 0;
  for (const int column : columns) bytes += 2 * row[column].size() + 1;
  return bytes;
}

inline char* WriteKey(char* to, const mr::RowCursor& row, std::span<const int> columns) {
  for (const int column : columns) {
    to = WriteKeyCell(to, row[column]);
    *to++ = kBetweenCells;
  }
  return to - (columns.empty() ? 0 : 1);
}

inline void AppendKey(Buffer& bytes, const mr::RowCursor& row, std::span<const int> columns) {
  bytes.Commit(WriteKey(bytes.Reserve(MaxKeyBytes(row, columns)), row, columns));
}

// Sets the text of each of `cells`, which points into `store`.
void ReadKey(std::string_view bytes, std::span<mr::Cell> cells, Buffer& store);

}  // namespace millrace::tables
