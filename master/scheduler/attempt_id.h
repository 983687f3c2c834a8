// An attempt's id is TASK-INCARNATION-NUMBER, such as `map-3-1-0`.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>

#include "common/text/text.h"
#include "master/scheduler/job.h"

namespace millrace {

inline std::string MakeAttemptId(TaskId task, uint32_t incarnation, uint32_t number) {
  return fmt::format("{}-{}-{}", task.Name(), incarnation, number);
}

// The map whose runs the job is at present taking from this attempt, if there is one.
inline std::optional<uint32_t> FindMapWonBy(const Job& job, std::string_view attempt_id) {
  constexpr std::string_view kPrefix = "map-";
  if (!attempt_id.starts_with(kPrefix)) return std::nullopt;
  const std::string_view rest = attempt_id.substr(kPrefix.size());
  const auto map = ParseDecimal<uint32_t>(rest.substr(0, rest.find('-')));
  if (!map || *map >= job.maps().size()) return std::nullopt;
  const Task& task = job.maps().tasks()[*map];
  return task.home != kNoWorker && task.winner == attempt_id ? map : std::nullopt;
}

}  // namespace millrace
