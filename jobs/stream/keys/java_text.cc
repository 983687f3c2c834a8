#include "jobs/stream/keys/java_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "common/text/ascii.h"
#include "common/text/utf8.h"
#include "jobs/lib/option_text.h"

namespace millrace::stream {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

// Java replaces a malformed lead byte together with those after it that could have continued it.
void SkipContinuation(uint8_t lead, std::string_view& bytes) {
  const int following = lead < 0xE0 || lead > 0xF4 ? 0 : lead < 0xF0 ? 2 : 3;
  uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t most = lead == 0xF4 ? 0x8F : 0xBF;
  for (int i = 0; i < following && !bytes.empty(); ++i, least = 0x80, most = 0xBF) {
    const auto next = static_cast<uint8_t>(bytes[0]);
    if (next < least || next > most) return;
    bytes.remove_prefix(1);
  }
}

char32_t TakeCodePoint(std::string_view& bytes) {
  const Character character = TakeCharacter(bytes);
  if (!character.code) SkipContinuation(static_cast<uint8_t>(character.bytes[0]), bytes);
  return character.code.value_or(kReplacement);
}

}  // namespace

uint32_t HashUtf16(std::string_view utf8) {
  uint32_t hash = 0;
  while (!utf8.empty()) {
    char32_t unit = TakeCodePoint(utf8);
    if (unit > 0xFFFF) {
      hash = 31 * hash + 0xD800 + ((unit - 0x10000) >> 10);
      unit = 0xDC00 + (unit & 0x3FF);
    }
    hash = 31 * hash + unit;
  }
  return hash;
}

std::string_view Recoded(std::string_view bytes, std::string& store) {
  if (IsAscii(bytes)) return bytes;
  store.clear();
  while (!bytes.empty()) {
    const char* start = bytes.data();
    const bool replaced = TakeCodePoint(bytes) == kReplacement;
    store += replaced ? "\xEF\xBF\xBD" : std::string_view(start, bytes.data());
  }
  return store;
}

// Surrogates put the characters past U+FFFF before those from U+E000, whose UTF-8 leads with EE or
// EF. Otherwise the two orders agree.
bool PrecedesInUtf16(std::string_view a, std::string_view b) {
  const auto rank = [](char c) {
    const int byte = static_cast<uint8_t>(c);
    return byte == 0xEE || byte == 0xEF ? byte + 0x100 : byte;
  };
  return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
}

std::optional<double> ParseDouble(std::string_view text) {
  text = Trimmed(text);
  const double sign = TakeChar(text, '-') ? -1 : (TakeChar(text, '+'), 1);
  if (text == "NaN") return NAN;
  if (text == "Infinity") return sign * INFINITY;
  if (text.empty() || (!IsDigit(text[0]) && text[0] != '.')) return std::nullopt;
  if (std::string_view("dDfF").find(text.back()) != std::string_view::npos) text.remove_suffix(1);

  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  // Too large is infinite and too small is zero, which only strtod tells apart.
  if (error != std::errc()) number = std::strtod(std::string(text).c_str(), nullptr);
  return sign * number;
}

std::string FormatDouble(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const bool plain = number == 0 || (std::abs(number) >= 1e-3 && std::abs(number) < 1e7);
  char buffer[32];
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string_view text(buffer, std::to_chars(buffer, std::end(buffer), number, format).ptr);

  std::string printed(text.substr(0, text.find('e')));
  if (printed.find('.') == std::string::npos) printed += ".0";
  if (!plain) printed += 'E' + std::to_string(*ParseLong(text.substr(text.find('e') + 1)));
  return printed;
}

}  // namespace millrace::stream
