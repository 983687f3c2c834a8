// The commands that take up a job that was started earlier.
#include <algorithm>
#include <csignal>

#include "client/commands/master_command.h"
#include "client/process/interrupt.h"
#include "client/report/job_report.h"
#include "common/text/task_name.h"
#include "common/text/text.h"

namespace millrace {
namespace {

// As a shell reports Ctrl-C. The other statuses would say that the job has ended.
constexpr int kExitInterrupted = 128 + SIGINT;

// `name` is that of a task or of an attempt.
absl::Status CheckHasRun(MasterClient& master, const std::string& job, const std::string& name) {
  ASSIGN_OR_RETURN(const auto attempts, master.ListAttempts(job, /*only_running=*/false));
  const auto is_named = [&](const auto& each) { return each.task() == name || each.id() == name; };
  if (std::ranges::any_of(attempts, is_named)) return absl::OkStatus();
  return absl::NotFoundError(
      fmt::format("job {0} has not run {1}; mrctl status {0} --attempts lists what it has run", job,
                  Printable(name)));
}

}  // namespace

int WaitCommand(const Arguments& arguments) {
  Flags flags("mrctl wait", "Follows a job to its end. Ctrl-C leaves the job running.");
  bool quiet = false;
  flags.AddSwitch("--quiet", quiet, "Print only warnings and errors");
  const std::stop_token stop = CatchInterrupts().get_token();
  const auto wait = [&](MasterClient& master, const proto::JobStatus& job) -> absl::StatusOr<int> {
    JobReporter reporter(quiet, "JOB --input PATH... [the options that it was given; see --help]");
    const auto ended = master.Watch(job.id(), [&](const auto& now) { reporter.Update(now); }, stop);
    if (!ended.ok() && stop.stop_requested()) {
      PrintNote(fmt::format("stopped waiting; job {} carries on", job.id()));
      return kExitInterrupted;
    }
    RETURN_IF_ERROR(ended.status());
    reporter.Finish(*ended);
    return OutcomeOf(*ended).ExitStatus();
  };
  return WithJob(flags, arguments, wait);
}

int CancelCommand(const Arguments& arguments) {
  Flags flags("mrctl cancel", "Cancels a job, and returns once it has ended.");
  const auto cancel = [](MasterClient& master, const proto::JobStatus& job) -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(const proto::JobStatus ended, master.Cancel(job.id()));
    const bool cancelled = ended.state() == proto::JOB_STATE_CANCELLED;
    PrintNote(fmt::format("job {} {} {}", job.id(), cancelled ? "is" : "had already",
                          StateName(ended.state())));
    return cancelled ? kExitSucceeded : kExitFailed;
  };
  return WithJob(flags, arguments, cancel);
}

int LogsCommand(const Arguments& arguments) {
  Flags flags("mrctl logs", "Shows what a job's attempts printed.");
  bool follow = false;
  std::string task;
  flags.AddSwitch("--follow", follow, "Go on with what they print, until the job ends");
  const auto read_task = [&](const std::string& name) {
    task = name;
    return CheckTaskName(TaskOfAttempt(name));
  };
  flags.Add("--task", "TASK", read_task, "Only this task, such as map-3, or this attempt");
  const auto show = [&](MasterClient& master, const proto::JobStatus& job) -> absl::StatusOr<int> {
    std::string last_heading;
    const auto print = [&](const proto::AttemptLog& log) {
      const bool goes_on = std::exchange(last_heading, LogHeading(log)) == LogHeading(log);
      PrintResult(goes_on ? log.text() : FormatAttemptLog(log));
      std::fflush(stdout);
    };
    RETURN_IF_ERROR(master.ReadLogs(job.id(), print, task, follow));
    if (last_heading.empty() && !task.empty()) {
      RETURN_IF_ERROR(CheckHasRun(master, job.id(), task));
      PrintNote("the job has no log of " + Printable(task));
    }
    return kExitSucceeded;
  };
  return WithJob(flags, arguments, show);
}

}  // namespace millrace
