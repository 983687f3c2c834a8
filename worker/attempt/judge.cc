#include "worker/attempt/judge.h"

#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "common/text/units.h"
#include "worker/limits.h"

namespace millrace {
namespace {

// Why it was we who ended it, if it was.
std::optional<std::string> ReasonForKilling(const TaskLaunch& launch, const TaskExit& exit) {
  if (exit.verdict && exit.verdict->overrun_bytes > 0) {
    return fmt::format(
        "the task was stopped for using {} of memory, past its share of {}; make the job's code "
        "keep less, or give workers more --memory, or give mr-worker fewer --slots",
        FormatSize(exit.verdict->overrun_bytes), FormatSize(launch.memory_bytes));
  }
  if (exit.timed_out) {
    return fmt::format(
        "the task timed out: it showed no progress for {}; if it is only slow, raise "
        "--task-timeout",
        FormatDuration(launch.timeout));
  }
  if (exit.garbled) {
    return fmt::format(
        "the task's report is malformed or longer than {}; job code must not write to descriptor "
        "{}",
        FormatSize(kMaxReportBytes), kReportFd);
  }
  return std::nullopt;
}

std::string DescribeCrash(const TaskExit& exit) {
  if (exit.outcome.has_failure()) return exit.outcome.failure().message();
  if (!exit.verdict) return "the task's mr-supervisor was killed";
  const auto status = static_cast<int>(exit.verdict->wait_status);
  if (WIFEXITED(status)) {
    return fmt::format("the task exited with status {}{}", WEXITSTATUS(status),
                       exit.outcome.has_result() ? "" : " before it had finished");
  }
  const int signal = WTERMSIG(status);
  if (sigabbrev_np(signal) == nullptr)
    return fmt::format("the task was killed by signal {}", signal);
  return fmt::format("the task was killed by SIG{} (signal {}, {}){}", sigabbrev_np(signal), signal,
                     sigdescr_np(signal),
                     signal == SIGKILL ? ", perhaps as the machine ran out of memory" : "");
}

}  // namespace

proto::AttemptEnded Judge(const TaskLaunch& launch, TaskExit exit) {
  proto::AttemptEnded ended;
  ended.set_log(exit.log.Text());
  ended.set_printed_bytes(exit.log.total_bytes());
  proto::Usage& usage = *ended.mutable_usage();
  usage.set_cpu_micros(exit.verdict.value_or(Verdict()).cpu_micros);
  usage.set_peak_memory_bytes(exit.verdict.value_or(Verdict()).peak_bytes);
  usage.set_spilled_bytes(exit.outcome.result().spilled_bytes());
  if (exit.outcome.has_result() && exit.verdict && exit.verdict->wait_status == 0) {
    *ended.mutable_result() = std::move(*exit.outcome.mutable_result());
    return ended;
  }
  if (exit.outcome.failure().kind() != proto::Failure::KIND_ATTEMPT) {
    *ended.mutable_failure() = exit.outcome.failure();
    return ended;
  }
  const std::optional<std::string> reason = ReasonForKilling(launch, exit);
  std::string message = reason.value_or(DescribeCrash(exit));
  if (const std::string last_lines = exit.log.LastLines(); !last_lines.empty()) {
    message += "\nthe end of its standard error:\n" + last_lines;
  }
  ended.mutable_failure()->set_message(message);
  ended.set_crashed(!reason);
  ended.set_overran_memory(exit.verdict && exit.verdict->overrun_bytes > 0);
  return ended;
}

}  // namespace millrace
