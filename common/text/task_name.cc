#include "common/text/task_name.h"

#include "common/text/text.h"

namespace millrace {

std::string TaskName(std::string_view stage, uint32_t index, uint32_t round) {
  if (round == 0 || stage == "reduce") return fmt::format("{}-{}", stage, index);
  return fmt::format("{}{}-{}", stage, round + 1, index);
}

std::optional<TaskNameParts> ParseTaskName(std::string_view name) {
  const size_t dash = name.find('-');
  const auto index = ParseDecimal<uint32_t>(name.substr(dash + 1));
  for (const std::string_view stage : {"plan", "sample", "cut", "map", "reduce"}) {
    if (!index || !name.starts_with(stage)) continue;
    const auto number = ParseDecimal<uint32_t>(name.substr(stage.size(), dash - stage.size()));
    const uint32_t round = std::max(number.value_or(1), 1U) - 1;
    if (name == TaskName(stage, *index, round)) return TaskNameParts{stage, *index, round};
  }
  return std::nullopt;
}

absl::Status CheckTaskName(std::string_view name) {
  if (ParseTaskName(name)) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "'{}' is not a task's name; write it as map-3 or reduce-0, or as map2-3 for the second round",
      name));
}

}  // namespace millrace
