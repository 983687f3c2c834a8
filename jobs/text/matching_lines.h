// Picks out the lines that match a pattern.
#pragma once

#include <mr/task.h>

#include <functional>
#include <string>
#include <string_view>

#include "jobs/text/line_pattern.h"

namespace millrace {

// Reads all the lines, and calls `take` on each that `pattern`, made from `text`, is found in. It
// searches many lines at once for literals that a match needs, and tries only those that have one.
void ForEachMatchingLine(const std::string& text, LinePattern& pattern, mr::Lines& lines,
                         const std::function<void(std::string_view)>& take);

}  // namespace millrace
