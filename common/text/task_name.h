// How users and logs refer to a task: `map-3`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/status.h"

namespace millrace {

// `stage` is plan, sample, cut, map or reduce.
std::string TaskName(std::string_view stage, uint32_t index);

// OK if TaskName can return `name`.
absl::Status CheckTaskName(std::string_view name);

}  // namespace millrace
