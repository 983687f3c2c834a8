#pragma once

#include <re2/re2.h>

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace millrace {

// A regular expression in RE2's syntax, with two differences that GNU grep's users expect. A byte
// that is not UTF-8 is a character, which `.` and `[^x]` match. And the letters and digits of every
// script make words for \b, \B, \w and \W, where RE2 knows only ASCII's.
class LinePattern {
 public:
  explicit LinePattern(const std::string& pattern);

  // Empty if the pattern is sound.
  const std::string& error() const { return (tagged_ ? *tagged_ : plain_).error(); }

  bool IsFoundIn(std::string_view line);

 private:
  bool IsWordCharacter(char32_t code, std::string_view bytes);

  RE2 plain_;
  std::optional<RE2> tagged_;          // For lines beyond ASCII, if the pattern speaks of words.
  std::optional<RE2> word_character_;  // Made when first needed, since that takes a millisecond.
  std::unordered_map<char32_t, bool> is_word_character_;
  std::string copy_;
};

}  // namespace millrace
