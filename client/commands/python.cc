// The commands through which the Python package uses a cluster. python/millrace/mrctl.py is their
// only caller, so they are not listed, and may change in any release.
#include <absl/strings/str_split.h>

#include "client/cluster/private_cluster.h"
#include "client/cluster/run_job.h"
#include "client/commands/commands.h"
#include "client/process/interrupt.h"
#include "client/report/console.h"
#include "client/report/status_feed.h"
#include "client/request/job_flags.h"
#include "common/text/json.h"

namespace millrace {
namespace {

Flags::Reader ForNameAndPath(std::function<void(std::string name, std::string path)> take) {
  return [take = std::move(take)](const std::string& text) {
    const std::pair<std::string, std::string> named = absl::StrSplit(text, absl::MaxSplits('=', 1));
    take(named.first, named.second);
    return absl::OkStatus();
  };
}

// A command's one argument is a file of the real ones, each ended by a NUL: a job may have more
// inputs than a command line holds.
std::optional<int> ParseListed(Flags& flags, const Arguments& arguments) {
  const absl::StatusOr<std::string> listed = ReadFile(arguments.empty() ? "" : arguments.front());
  if (!listed.ok()) return Refuse(listed.status());
  const Arguments words = absl::StrSplit(*listed, absl::ByChar('\0'), absl::SkipEmpty());
  return flags.Parse(words);
}

}  // namespace

int PythonClusterCommand(const Arguments& arguments) {
  Flags flags("mrctl python-cluster", "Keeps a private cluster for as long as its pipe is read.");
  RunOptions options;
  options.AddPrivateFlags(flags);
  options.AddStatusFlag(flags);
  if (const auto exit_status = ParseListed(flags, arguments)) return *exit_status;

  const auto status_fd = static_cast<int>(options.status_fd);
  const std::stop_source stop = CatchInterrupts();
  StopWhenUnread(status_fd, stop);
  const auto cluster = PrivateCluster::Start(
      ShareOut(ThisMachine(), options.workers, options.memory_bytes), /*hold=*/"", stop);
  if (!cluster.ok()) return Refuse(cluster.status());

  const std::string way_in = JsonObject({{"address", JsonString((*cluster)->address().ToString())},
                                         {"token", JsonString((*cluster)->credentials().token)}});
  if (WriteAll(status_fd, way_in + "\n")) AwaitStop(stop.get_token(), Deadline::max());
  const absl::Status health = (*cluster)->health();
  return health.ok() ? kExitSucceeded : Refuse(health);
}

int PythonJobCommand(const Arguments& arguments) {
  Flags flags("mrctl python-job", "Runs a job that the Python package has planned.");
  JobRequest request;
  AddTaskFlags(flags, request);
  AddJobFlags(flags, request);
  proto::Submission& job = request.submission;
  const auto add_input = [&](std::string name, std::string path) {
    job.add_input_names(std::move(name));
    job.add_inputs(std::move(path));
  };
  const auto add_kept_input = [&](std::string name, std::string path) {
    request.kept_inputs.push_back(job.inputs_size());
    add_input(std::move(name), std::move(path));
  };
  const auto add_file = [&](std::string name, std::string path) {
    request.files.push_back({std::move(path), std::move(name)});
  };
  flags.Add("--named-input", "NAME=PATH", ForNameAndPath(add_input), "").Repeatable();
  flags.Add("--kept-input", "NAME=PATH", ForNameAndPath(add_kept_input), "").Repeatable();
  flags.Add("--side-file", "NAME=PATH", ForNameAndPath(add_file), "").Repeatable();
  proto::Description& description = request.description.emplace();
  description.set_reads_objects(true);
  flags.AddSwitch("--surveys", [&] { description.set_plan_reads_files(true); }, "");

  RunOptions options;
  options.AddReportFlags(flags);
  options.AddStatusFlag(flags);
  options.master.AddFlags(flags);
  flags.AddSwitch("--keep-output", options.keeps_output, "");

  if (const auto exit_status = ParseListed(flags, arguments)) return *exit_status;
  return RunJob(request, options).ExitStatus();
}

}  // namespace millrace
