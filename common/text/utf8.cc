#include "common/text/utf8.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace millrace {
namespace {

Character FirstCharacter(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeastCodeOfSize = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size == 0) return {text.substr(0, 1), lead};

  const Character malformed = {text.substr(0, 1), std::nullopt};
  if (size == 1 || size > 4 || size > text.size()) return malformed;
  char32_t code = lead & (0x7F >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return malformed;
    code = code << 6 | (byte & 0x3F);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLeastCodeOfSize[size] || code > 0x10FFFF || surrogate) return malformed;
  return {text.substr(0, size), code};
}

}  // namespace

Character TakeCharacter(std::string_view& text) {
  const Character character = FirstCharacter(text);
  text.remove_prefix(character.bytes.size());
  return character;
}

bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    bits |= word;
  }
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return (bits & 0x8080808080808080) == 0;
}

bool IsUtf8(std::string_view text) {
  if (IsAscii(text)) return true;
  while (!text.empty()) {
    if (!TakeCharacter(text).code) return false;
  }
  return true;
}

bool StartsAsUtf8(std::string_view text) {
  if (IsAscii(text)) return true;
  while (!text.empty()) {
    const auto size = static_cast<size_t>(std::countl_one(static_cast<unsigned char>(text[0])));
    if (size > text.size() && size <= 4) return true;
    if (!TakeCharacter(text).code) return false;
  }
  return true;
}

std::string Abridge(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  for (int i = 0; i < 3 && (text[bytes] & 0xC0) == 0x80; ++i) --bytes;
  return std::string(text.substr(0, bytes)) + "...";
}

}  // namespace millrace
