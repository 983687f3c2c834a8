// Reads UTF-8 that may be malformed, with nothing but the standard library.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace {

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  // Nothing for a byte that starts no valid UTF-8.
};

// Takes the first character off `text`. REQUIRES: `text` is not empty.
Character TakeCharacter(std::string_view& text);

bool IsAscii(std::string_view text);

bool IsUtf8(std::string_view text);

// Also true if the last character is cut short, as it may be in the head of a file.
bool StartsAsUtf8(std::string_view text);

// At most about `bytes` of `text`, cut between UTF-8 characters and marked if it is cut.
std::string Abridge(std::string_view text, size_t bytes);

}  // namespace millrace
