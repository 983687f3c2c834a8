// The commands that show a cluster's state, in words or as JSON.
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "client/commands/master_command.h"
#include "client/report/job_details.h"
#include "client/report/job_report.h"
#include "client/report/json.h"
#include "client/report/table.h"
#include "common/text/units.h"
#include "proto/job_state.h"

namespace millrace {
namespace {

TableRow ToRow(const proto::JobStatus& job) {
  return {job.id(),
          StateName(job.state()),
          DoneOfTotal(job.maps()),
          DoneOfTotal(job.reduces()),
          fmt::format("{:.2f}", job.seconds()),
          job.name()};
}

TableRow ToRow(const proto::WorkerStatus& worker) {
  TableRow row = {worker.id(),
                  worker.address(),
                  std::to_string(worker.slots()),
                  std::to_string(worker.running()),
                  FormatSize(worker.memory_bytes()),
                  worker.state(),
                  worker.host_name()};
  if (!worker.trouble().empty()) {
    row.push_back(FormatUnixMillis(worker.trouble_unix_ms()) + " " + worker.trouble());
  }
  return row;
}

template <class Item>
void PrintList(const std::vector<Item>& items, bool json, const TableRow& heading) {
  std::vector<std::string> objects;
  std::vector<TableRow> rows = {heading};
  for (const Item& item : items)
    json ? objects.push_back(ToJson(item)) : rows.push_back(ToRow(item));
  PrintResult(json ? "[" + absl::StrJoin(objects, ",\n ") + "]" : FormatTable(rows));
}

// Which jobs `mrctl jobs` lists.
class JobFilter {
 public:
  explicit JobFilter(Flags& flags) {
    flags
        .Add("--state", "STATE,...", std::bind_front(&JobFilter::ReadStates, this),
             "Only jobs that are queued, running, succeeded, failed or cancelled")
        .Repeatable();
    flags.AddText("--name", "TEXT", name_, "Only jobs whose name has this in it");
    flags.AddText("--user", "NAME", user_, "Only jobs that this user, or USER@HOST, submitted");
    flags.AddNumber("--limit", limit_, 1, UINT32_MAX, "Only the newest so many of those");
  }

  void Apply(std::vector<proto::JobStatus>& jobs) const {
    std::erase_if(jobs, [&](const proto::JobStatus& job) { return !Matches(job); });
    if (limit_ != 0 && jobs.size() > limit_) jobs.erase(jobs.begin(), jobs.end() - limit_);
  }

 private:
  absl::Status ReadStates(const std::string& text) {
    for (const absl::string_view name : absl::StrSplit(text, ',')) {
      if (!proto::JobState_Parse("JOB_STATE_" + absl::AsciiStrToUpper(name),
                                 &states_.emplace_back())) {
        return absl::InvalidArgumentError(fmt::format(
            "'{}' is not queued, running, succeeded, failed or cancelled", std::string(name)));
      }
    }
    return absl::OkStatus();
  }

  bool Matches(const proto::JobStatus& job) const {
    return (states_.empty() || std::ranges::count(states_, job.state()) > 0) &&
           absl::AsciiStrToLower(job.name()).find(absl::AsciiStrToLower(name_)) !=
               std::string::npos &&
           (user_.empty() || job.submitter() == user_ || job.submitter().starts_with(user_ + "@"));
  }

  std::vector<proto::JobState> states_;
  std::string name_;
  std::string user_;
  uint32_t limit_ = 0;
};

}  // namespace

int StatusCommand(const Arguments& arguments) {
  Flags flags("mrctl status", "Shows a job's request, progress, counters and running attempts.");
  bool json = false;
  bool all_attempts = false;
  flags.AddSwitch("--json", json, "Print a JSON object");
  flags.AddSwitch("--attempts", all_attempts, "List every attempt, with what it used");
  const auto show = [&](MasterClient& master, const proto::JobStatus& job) -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(const auto attempts, master.ListAttempts(job.id(), !all_attempts));
    if (json) {
      PrintResult(HasEnded(job) && !all_attempts ? ToJson(job) : ToJson(job, attempts));
      return kExitSucceeded;
    }
    PrintResult(Summary(job));
    std::ranges::for_each(JobDetails(job), PrintResult);
    if (!job.rounds().empty()) PrintResult(RoundTable(job));
    std::ranges::for_each(Remarks(job), PrintResult);
    std::ranges::for_each(RunningAttemptLines(attempts), PrintResult);
    if (all_attempts) PrintResult(AttemptTable(attempts));
    return kExitSucceeded;
  };
  return WithJob(flags, arguments, show);
}

int JobsCommand(const Arguments& arguments) {
  Flags flags("mrctl jobs", "Lists a cluster's jobs, oldest first.");
  bool json = false;
  flags.AddSwitch("--json", json, "Print a JSON array");
  JobFilter filter(flags);
  return WithMaster(flags, arguments, [&](MasterClient& master) -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(std::vector<proto::JobStatus> jobs, master.ListJobs());
    filter.Apply(jobs);
    PrintList(jobs, json, {"ID", "STATE", "MAPS", "REDUCES", "SECONDS", "NAME"});
    return kExitSucceeded;
  });
}

int WorkersCommand(const Arguments& arguments) {
  Flags flags("mrctl workers", "Lists a cluster's workers, and what has gone wrong with them.");
  bool json = false;
  bool only_live = false;
  flags.AddSwitch("--json", json, "Print a JSON array");
  flags.AddSwitch("--live", only_live, "Leave out those that were lost");
  return WithMaster(flags, arguments, [&](MasterClient& master) -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(std::vector<proto::WorkerStatus> workers, master.ListWorkers());
    if (only_live)
      std::erase_if(workers, [](const auto& worker) { return worker.state() == "lost"; });
    PrintList(workers, json,
              {"ID", "ADDRESS", "SLOTS", "RUNNING", "MEMORY", "STATE", "HOST", "LAST TROUBLE"});
    return kExitSucceeded;
  });
}

}  // namespace millrace
