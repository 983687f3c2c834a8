// Turns users' bytes, which may be anything, into text that stays text where it is put.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// For a terminal or a log, on one line. UTF-8 and tabs pass; control characters, characters that
// reorder text and malformed bytes become \n, \r or \xNN.
std::string Printable(std::string_view bytes);

// The same, but line feeds pass too.
std::string PrintableLines(std::string_view bytes);

// A JSON string, quotes included. A malformed byte becomes U+FFFD.
std::string JsonString(std::string_view bytes);

// One word for a POSIX shell, quoted only if it must be.
std::string ShellWord(std::string_view bytes);

std::string Hex(std::string_view bytes);

// Without ASCII white space at either end.
std::string_view Trimmed(std::string_view text);

// Nothing unless all of `text` is a decimal number that T can hold.
template <class T>
std::optional<T> ParseDecimal(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace millrace
