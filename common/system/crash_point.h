// Lets tests kill a real process at an exact step.
#pragma once

#include <string_view>

namespace millrace {

// With MR_CRASH_AT=NAME:MARKER in the environment, the first process to reach the point NAME makes
// the file MARKER and dies by SIGKILL. Once that file exists, the point does nothing.
void CrashPoint(std::string_view name);

}  // namespace millrace
