// The commands that start a job.
#include "client/cluster/run_job.h"
#include "client/commands/commands.h"
#include "client/request/job_flags.h"

namespace millrace {
namespace {

int StartJob(Flags& flags, const Arguments& arguments, bool on_private_cluster) {
  JobRequest request;
  AddTaskFlags(flags, request);
  AddJobFlags(flags, request);

  RunOptions options;
  options.on_private_cluster = on_private_cluster;
  options.AddReportFlags(flags);
  flags.AddSwitch("--json", options.json, "Print the job's final status as JSON. Needs --output");
  if (on_private_cluster) {
    options.AddPrivateFlags(flags);
  } else {
    options.AddStandingFlags(flags);
  }

  if (const auto exit_status = ParseJobFlags(flags, arguments, request)) return *exit_status;
  return RunJob(request, options).ExitStatus();
}

}  // namespace

int RunCommand(const Arguments& arguments) {
  Flags flags("mrctl run", "Runs a job on a private cluster that lives as long as the job.");
  return StartJob(flags, arguments, /*on_private_cluster=*/true);
}

int SubmitCommand(const Arguments& arguments) {
  Flags flags("mrctl submit", "Runs a job on a standing cluster.");
  return StartJob(flags, arguments, /*on_private_cluster=*/false);
}

}  // namespace millrace
