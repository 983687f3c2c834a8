// What the flow jobs know about phones.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace millrace {

// Whether it is 8 to 16 characters, all from 0 up to ? in ASCII. Nothing below finds fault with it.
inline bool IsPlainPhone(std::string_view phone) {
  if (phone.size() < 8 || phone.size() > 16) return false;
  uint64_t first = 0, last = 0;
  std::memcpy(&first, phone.data(), 8);
  std::memcpy(&last, phone.data() + phone.size() - 8, 8);
  constexpr uint64_t kZeros = 0x3030303030303030;
  return (((first ^ kZeros) | (last ^ kZeros)) & 0xF0F0F0F0F0F0F0F0) == 0;
}

// Tells a column of phones from others, where no header does.
bool ResemblesPhone(std::string_view cell);

// Why the row is a bad record, or null. `may_be_words` allows a name in place of a number.
const char* FaultOfPhone(std::string_view phone, std::string_view line, bool may_be_words);

// Whether one of the line's cells is just "Total" or "Subtotal", as beside a pivot table's sums.
bool HasSummaryCell(std::string_view line);

// As it is written: in quotes, which go into `spare`, if it would not be read back the same.
std::string_view WrittenPhone(std::string_view phone, std::string& spare);

}  // namespace millrace
