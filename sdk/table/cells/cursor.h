#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "common/text/ascii.h"

namespace mr::internal {

using millrace::IsDigit;

inline char LowerAscii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
inline bool IsLetter(char c) { return LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z'; }

// REQUIRES: `lower` is in lower case.
inline bool IsWord(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, LowerAscii);
}

inline bool IsAnyWord(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return IsWord(text, word); });
}

// Walks along a cell. Each Take moves past what it is asked for, if that comes next.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

  bool Take(std::string_view lower) {
    if (!IsWord(rest_.substr(0, lower.size()), lower)) return false;
    rest_.remove_prefix(lower.size());
    return true;
  }
  bool TakeAny(std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [this](std::string_view word) { return Take(word); });
  }
  // Returns the character, or 0.
  char TakeOneOf(std::string_view characters) {
    if (done() || std::ranges::count(characters, rest_[0]) == 0) return 0;
    const char taken = rest_[0];
    rest_.remove_prefix(1);
    return taken;
  }
  bool TakeSpace() { return TakeAny({" ", "\u00A0", "\u202F", "\u2009", "\u3000"}); }
  bool TakeSpaces() {
    const size_t before = rest_.size();
    while (!done() && static_cast<signed char>(rest_[0]) <= ' ' && TakeSpace()) {
    }
    return rest_.size() != before;
  }
  std::string_view TakeDigits() { return TakeWhile(IsDigit); }
  std::string_view TakeLetters() { return TakeWhile(IsLetter); }

 private:
  std::string_view TakeWhile(auto wanted) {
    size_t size = 0;
    while (size < rest_.size() && wanted(rest_[size])) ++size;
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace mr::internal
