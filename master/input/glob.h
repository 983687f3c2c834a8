// Patterns with *, ?, [a-z] and {a,b}, where \ makes the next character plain.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/system/files.h"

namespace millrace {

inline constexpr char kGlobCharacters[] = "*?[{\\";

bool LooksLikeGlob(std::string_view text);

// Names that start with _ or . are not input, unless they are asked for.
inline bool IsHiddenName(std::string_view name) {
  return name.starts_with('_') || name.starts_with('.');
}

// The patterns without braces that this one stands for.
absl::StatusOr<std::vector<std::string>> ExpandBraces(const std::string& pattern);

// These two are for what lies between two slashes of such a pattern. A hidden name is matched only
// by a pattern that spells out its first character.
absl::Status CheckComponent(std::string_view component);
bool NameMatches(const std::string& pattern, const std::string& name);

// The paths that match, each once, in byte order. A relative pattern starts at `base`, which is
// taken as it is.
absl::StatusOr<std::vector<std::string>> MatchGlob(const Path& base, const std::string& pattern);

}  // namespace millrace
