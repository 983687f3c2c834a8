// How an attempt ends badly. Job code sits between the engine's frames, so failures unwind.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// Not a std::exception, so that job code that handles its own errors lets it pass.
struct TaskFailure {
  // proto::Failure::Kind says what each means.
  enum class Blame { kAttempt, kJob, kRun, kMachine, kMemory };

  Blame blame = Blame::kAttempt;
  std::string message = {};
  uint32_t map = 0;  // For kRun: whose output is damaged.
};

[[noreturn]] void Fail(TaskFailure failure);
// For what no retry can help.
[[noreturn]] void FailJob(std::string message);
// For a file that is not as it should be, which another machine may see otherwise.
[[noreturn]] void FailMachine(std::string message);
// The same, with the message "cannot ACTION PATH: " and what errno says.
[[noreturn]] void FailFileAccess(std::string_view action, std::string_view path);
// For a line or record past the limit. It blames the task's memory if more would raise the limit.
[[noreturn]] void FailTooLong(std::string_view what, uint64_t limit_bytes);

// This thread's first failure since the last call, even one that job code caught.
std::optional<TaskFailure> TakeFirstFailure();
bool HasFailed();

}  // namespace millrace
