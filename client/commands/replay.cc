// Runs one task of a job under a debugger, with all that a worker would give it.
#include <sys/wait.h>

#include "client/cluster/master_client.h"
#include "client/cluster/private_cluster.h"
#include "client/commands/commands.h"
#include "client/process/interrupt.h"
#include "client/report/console.h"
#include "client/report/job_details.h"
#include "client/report/job_report.h"
#include "client/request/job_flags.h"
#include "common/text/task_name.h"

namespace millrace {
namespace {

struct Replay {
  std::string task;
  JobRequest request;
  std::string debugger = "gdb --args";
  uint64_t memory_bytes = 0;
};

// The debugger is a shell command, as $EDITOR is; the paths reach it as arguments, never as code.
absl::StatusOr<int> Debug(const std::string& debugger, const HeldAttempt& attempt) {
  const Launch launch = {.command = {"/bin/sh", "-c", "exec " + debugger + " \"$@\"", "mrctl",
                                     attempt.executable, "--task", attempt.task_file},
                         .folder = attempt.folder,
                         .foreground = true};
  ASSIGN_OR_RETURN(Child child, Child::Start(launch));
  const int wait_status = child.Wait();
  if (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == 0) return kExitSucceeded;
  PrintNote(fmt::format("'{}' {}", debugger, DescribeEnd(wait_status)));
  return kExitFailed;
}

absl::StatusOr<int> RunUpToTask(Replay replay) {
  const std::stop_source stop = CatchInterrupts();
  // With one slot, no other task can fail the job while this one is held.
  Machine machine = ThisMachine();
  machine.cores = 1;
  ASSIGN_OR_RETURN(
      const auto cluster,
      PrivateCluster::Start(ShareOut(machine, 1, replay.memory_bytes), replay.task, stop));
  replay.request.submission.mutable_settings()->set_output(cluster->folder() / "output");
  ASSIGN_OR_RETURN(const JobPackage package, PackageJob(replay.request, stop.get_token()));
  MasterClient master(cluster->address(), cluster->credentials());
  ASSIGN_OR_RETURN(const proto::JobStatus job, master.Submit(package, stop.get_token()));

  PrintNote(fmt::format("running the job as far as {}", replay.task));
  const auto ended = master.Watch(job.id(), [](const proto::JobStatus&) {}, stop.get_token());
  if (const auto attempt = cluster->held()) return Debug(replay.debugger, *attempt);
  RETURN_IF_ERROR(cluster->health());
  RETURN_IF_ERROR(ended.status());
  JobReporter(/*quiet=*/true, ReplayArguments(replay.request)).Finish(*ended);
  const std::string tasks = ended->rounds().empty()
                                ? fmt::format("its maps number {}, its reduces {}",
                                              ended->maps().total(), ended->reduces().total())
                                : "its rounds had these tasks:\n" + RoundTable(*ended);
  PrintNote(fmt::format("mrctl: the job ended without starting {}; {}", replay.task, tasks));
  return kExitFailed;
}

}  // namespace

int ReplayCommand(const Arguments& arguments) {
  Flags flags("mrctl replay",
              "Runs a job on a private cluster as far as one task, then that task under a "
              "debugger. Keeps no output.");
  Replay replay;
  const auto read_task = [&](const std::string& name) { return CheckTaskName(replay.task = name); };
  flags.Add("TASK", "", read_task, "Such as map-3 or reduce-0").Required();
  AddTaskFlags(flags, replay.request);
  flags.AddText("--debugger", "COMMAND", replay.debugger, "Is given the task's command line");
  flags.AddSize("--memory", replay.memory_bytes, "The worker's budget, the task included");
  if (const auto exit_status =
          ParseJobFlags(flags, arguments, replay.request, /*words_before_job=*/1))
    return *exit_status;

  const absl::StatusOr<int> exit_status = RunUpToTask(std::move(replay));
  return exit_status.ok() ? *exit_status : Refuse(exit_status.status());
}

}  // namespace millrace
