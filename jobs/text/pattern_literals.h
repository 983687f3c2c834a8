// Finds text that every line which matches a pattern must hold.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/text/literal_search.h"

namespace millrace {

// Literals of which a line has at least one if a LinePattern finds `pattern` in it; or nothing, if
// none are known. Where there is a choice, they are those that `sample` has least often.
std::optional<std::vector<Literal>> RequiredLiterals(const std::string& pattern,
                                                     std::string_view sample);

}  // namespace millrace
