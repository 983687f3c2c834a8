// One run of a job executable under mr-supervisor, from its start until all of its processes are
// dead.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "common/bounded_log.h"
#include "common/system/files.h"
#include "proto/task.pb.h"
#include "worker/supervisor/contract.h"

namespace millrace {

struct TaskLaunch {
  Path supervisor;
  Path executable;
  Path task_file;
  Path folder;
  uint64_t memory_bytes = 0;
  std::chrono::milliseconds timeout{0};  // For silence on the report pipe. 0 is none.
};

// What was seen of it.
struct TaskExit {
  proto::Report outcome;           // Its result or failure, if it reported one.
  std::optional<Verdict> verdict;  // Nothing if the supervisor itself was killed.
  bool timed_out = false;
  bool garbled = false;  // It was killed for a report that is too long or is none.
  BoundedLog log;
};

// Told of these as they come.
struct TaskListener {
  std::function<void(const proto::Progress&)> on_progress;
  std::function<void(std::string_view printed)> on_output;
};

// Blocks. `stop` kills the task. It gets our environment, less what lets one into the cluster or
// S3.
absl::StatusOr<TaskExit> RunTaskProcess(const TaskLaunch& launch, const TaskListener& listener,
                                        const std::stop_token& stop);

}  // namespace millrace
