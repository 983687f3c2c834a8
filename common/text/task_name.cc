#include "common/text/task_name.h"

#include "common/text/text.h"

namespace millrace {

std::string TaskName(std::string_view stage, uint32_t index) {
  return fmt::format("{}-{}", stage, index);
}

absl::Status CheckTaskName(std::string_view name) {
  const auto index = ParseDecimal<uint32_t>(name.substr(name.find('-') + 1));
  for (const std::string_view stage : {"plan", "sample", "cut", "map", "reduce"}) {
    if (index && name == TaskName(stage, *index)) return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not a task's name; write it as map-3 or reduce-0", name));
}

}  // namespace millrace
