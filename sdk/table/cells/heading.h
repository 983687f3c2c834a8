// A cell of a header, as words.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace mr::internal {

// In lower case, for the ASCII, Latin-1, Greek and Cyrillic letters of UTF-8.
std::string Fold(std::string_view text);

struct Heading {
  // Cuts it at punctuation, before a symbol, and where camelCase starts a word.
  explicit Heading(std::string_view text);

  // Its words run together, so that "Date Time" and "date_time" give the same.
  std::string Joined() const;
  // Likewise, less the words of a unit: those that `is_unit` accepts, and an "in" before them.
  std::string Without(const std::function<bool(std::string_view)>& is_unit) const;
  // Likewise, less all that is in brackets.
  std::string Unbracketed() const;

  // Whether a word is one of `stems`, or starts with a long one. Only for ruling a column out.
  bool Mentions(std::initializer_list<std::string_view> stems) const;

  std::vector<std::string> words;  // Folded.
  size_t unbracketed_words = 0;    // How many come before the first bracket.
};

}  // namespace mr::internal
