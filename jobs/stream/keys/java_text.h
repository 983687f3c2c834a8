// Text and numbers as Java reads, hashes and prints them, since Hadoop's output depends on that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/text/hadoop_properties.h"

namespace millrace::stream {

using hadoop::ParseLong;
using hadoop::Trimmed;

// Carries on Java's 31 * hash + byte, over signed bytes.
inline uint32_t HashBytes(uint32_t hash, std::string_view bytes) {
  for (const char byte : bytes) hash = 31 * hash + static_cast<uint32_t>(static_cast<int8_t>(byte));
  return hash;
}

// String.hashCode() of the decoded text.
uint32_t HashUtf16(std::string_view utf8);

// The bytes once decoded and encoded again, which turns what is not UTF-8 into U+FFFD. The result
// is `bytes` or lies in `store`.
std::string_view Recoded(std::string_view bytes, std::string& store);

// Whether String.compareTo() puts `a` first.
bool PrecedesInUtf16(std::string_view a, std::string_view b);

std::optional<double> ParseDouble(std::string_view text);  // Double.parseDouble(), but no hex
std::string FormatDouble(double number);                   // Double.toString()

}  // namespace millrace::stream
