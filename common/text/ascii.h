#pragma once

#include <strings.h>

#include <string_view>

namespace millrace {

// Unlike std::isdigit, it is inlined and takes any char.
inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// In any letter case.
inline bool HasSuffix(std::string_view path, std::string_view suffix) {
  if (path.size() < suffix.size()) return false;
  return strncasecmp(path.data() + path.size() - suffix.size(), suffix.data(), suffix.size()) == 0;
}

}  // namespace millrace
