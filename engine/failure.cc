#include "engine/failure.h"

#include <cerrno>
#include <cstring>
#include <utility>

#include "common/limits.h"

namespace millrace {
namespace {

thread_local std::optional<TaskFailure> first_failure;

}  // namespace

void Fail(TaskFailure failure) {
  if (!first_failure) first_failure = failure;
  throw std::move(failure);
}

void FailJob(std::string message) { Fail({TaskFailure::Blame::kJob, std::move(message)}); }

void FailMachine(std::string message) { Fail({TaskFailure::Blame::kMachine, std::move(message)}); }

void FailFileAccess(std::string_view action, std::string_view path) {
  const int error = errno;
  std::string message = "cannot " + std::string(action) + " " + std::string(path) + ": ";
  message += std::strerror(error);
  if (error == ENOSPC || error == EDQUOT) message += "; free some space there";
  FailMachine(message);
}

void FailTooLong(std::string_view what, uint64_t limit_bytes) {
  const std::string message =
      std::string(what) + " is longer than the limit of " + std::to_string(limit_bytes / kMiB);
  if (limit_bytes >= kMaxRecordBytes) FailJob(message + " MiB; break it up");
  Fail({TaskFailure::Blame::kMemory,
        message + " MiB that a task's memory sets; break it up, or raise --memory"});
}

bool HasFailed() { return first_failure.has_value(); }

std::optional<TaskFailure> TakeFirstFailure() { return std::exchange(first_failure, std::nullopt); }

}  // namespace millrace
