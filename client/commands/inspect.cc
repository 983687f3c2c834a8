// The commands that show a cluster's state, in words or as JSON.
#include <absl/strings/str_join.h>

#include "client/commands/master_command.h"
#include "client/report/job_report.h"
#include "client/report/json.h"
#include "client/report/table.h"
#include "common/text/units.h"

namespace millrace {
namespace {

std::string DoneOfTotal(const proto::TaskCount& tasks) {
  return fmt::format("{}/{}", tasks.done(), tasks.total());
}

TableRow ToRow(const proto::JobStatus& job) {
  return {job.id(),
          StateName(job.state()),
          DoneOfTotal(job.maps()),
          DoneOfTotal(job.reduces()),
          fmt::format("{:.2f}", job.seconds()),
          job.name()};
}

TableRow ToRow(const proto::WorkerStatus& worker) {
  return {worker.id(),
          worker.address(),
          std::to_string(worker.slots()),
          std::to_string(worker.running()),
          FormatSize(worker.memory_bytes()),
          worker.state()};
}

template <class Item>
int PrintList(Flags& flags, const Arguments& arguments, const TableRow& heading,
              absl::Status (MasterClient::*list)(const MasterClient::Each<Item>&)) {
  bool json = false;
  flags.AddSwitch("--json", json, "Print a JSON array");
  return WithMaster(flags, arguments, [&](MasterClient& master) -> absl::StatusOr<int> {
    std::vector<std::string> objects;
    std::vector<TableRow> rows = {heading};
    RETURN_IF_ERROR((master.*list)([&](const Item& item) {
      json ? objects.push_back(ToJson(item)) : rows.push_back(ToRow(item));
    }));
    PrintResult(json ? "[" + absl::StrJoin(objects, ",\n ") + "]" : FormatTable(rows));
    return kExitSucceeded;
  });
}

}  // namespace

int StatusCommand(const Arguments& arguments) {
  Flags flags("mrctl status", "Shows a job's state, progress and counters.");
  bool json = false;
  flags.AddSwitch("--json", json, "Print a JSON object");
  return WithJob(flags, arguments, [&](MasterClient&, const proto::JobStatus& job) {
    PrintResult(json ? ToJson(job) : Summary(job));
    if (!json) std::ranges::for_each(Remarks(job), PrintResult);
    return kExitSucceeded;
  });
}

int JobsCommand(const Arguments& arguments) {
  Flags flags("mrctl jobs", "Lists a cluster's jobs, oldest first.");
  return PrintList(flags, arguments, {"ID", "STATE", "MAPS", "REDUCES", "SECONDS", "NAME"},
                   &MasterClient::ListJobs);
}

int WorkersCommand(const Arguments& arguments) {
  Flags flags("mrctl workers", "Lists a cluster's live workers.");
  return PrintList(flags, arguments, {"ID", "ADDRESS", "SLOTS", "RUNNING", "MEMORY", "STATE"},
                   &MasterClient::ListWorkers);
}

}  // namespace millrace
