#include "common/text/text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "common/text/utf8.h"

namespace millrace {
namespace {

template <class Spell>
std::string Respell(std::string_view text, Spell spell) {
  std::string result;
  while (!text.empty()) result += spell(TakeCharacter(text));
  return result;
}

bool IsControl(char32_t code) {
  const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders;
}

std::string SpellForTerminal(const Character& character) {
  const auto [bytes, code] = character;
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code && (code == '\t' || !IsControl(*code))) return std::string(bytes);
  std::string escaped;
  for (const char& byte : bytes) escaped += "\\x" + Hex({&byte, 1});
  return escaped;
}

std::string SpellForJson(const Character& character) {
  const auto [bytes, code] = character;
  if (!code) return "\\ufffd";
  if (code == '\n') return "\\n";
  if (code == '"' || code == '\\') return fmt::format("\\{}", bytes);
  if (IsControl(*code)) return fmt::format("\\u{:04x}", static_cast<unsigned>(*code));
  return std::string(bytes);
}

}  // namespace

std::string Printable(std::string_view bytes) { return Respell(bytes, SpellForTerminal); }

std::string PrintableLines(std::string_view bytes) {
  return Respell(bytes, [](const Character& character) {
    return character.code == '\n' ? "\n" : SpellForTerminal(character);
  });
}

std::string JsonString(std::string_view bytes) { return '"' + Respell(bytes, SpellForJson) + '"'; }

std::string ShellWord(std::string_view bytes) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
  const std::string word(bytes);
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

std::string Hex(std::string_view bytes) {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

std::string_view Trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

}  // namespace millrace
