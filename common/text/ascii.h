#pragma once

namespace millrace {

// Unlike std::isdigit, it is inlined and takes any char.
inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

}  // namespace millrace
