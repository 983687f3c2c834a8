// How users and logs refer to a task: `map-3`, or `map2-3` in a job's second round.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/status.h"

namespace millrace {

// `stage` is plan, sample, cut, map or reduce. `round` counts from 0. A job has one stage of
// reducers, so their names leave it out.
std::string TaskName(std::string_view stage, uint32_t index, uint32_t round = 0);

struct TaskNameParts {
  std::string_view stage;
  uint32_t index = 0;
  uint32_t round = 0;
};

// Nothing unless TaskName can return `name`.
std::optional<TaskNameParts> ParseTaskName(std::string_view name);
absl::Status CheckTaskName(std::string_view name);

// The task's name with which an attempt's id starts.
inline std::string_view TaskOfAttempt(std::string_view id) {
  return id.substr(0, id.find('-', id.find('-') + 1));
}

}  // namespace millrace
