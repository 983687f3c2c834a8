#include "client/report/json.h"

#include <fmt/core.h>

#include "client/report/job_report.h"
#include "common/text/json.h"
#include "proto/round_json.h"
#include "proto/usage_json.h"

namespace millrace {
namespace {

std::string CountsAsJson(const proto::TaskCount& tasks) {
  return JsonObject(
      {{"done", std::to_string(tasks.done())}, {"total", std::to_string(tasks.total())}});
}

std::string CountersAsJson(const google::protobuf::RepeatedPtrField<proto::Counter>& counters) {
  JsonMembers members;
  for (const proto::Counter& counter : counters) {
    members.emplace_back(counter.name(), std::to_string(counter.value()));
  }
  return JsonObject(members);
}

std::string ParamAsJson(const proto::Param& param) {
  return JsonObject({{"name", JsonString(param.name())}, {"value", JsonString(param.value())}});
}

// JSON has no numeral for inf or nan, so those are strings.
std::string TotalsAsJson(const proto::JobStatus& job) {
  JsonMembers members;
  for (const proto::Param& total : job.totals()) {
    const bool is_finite = total.value().find('n') == std::string::npos;
    members.emplace_back(total.name(), is_finite ? total.value() : JsonString(total.value()));
  }
  return JsonObject(members);
}

std::string AttemptAsJson(const proto::AttemptStatus& attempt) {
  return JsonObject({{"id", JsonString(attempt.id())},
                     {"task", JsonString(attempt.task())},
                     {"worker", JsonString(attempt.worker_id())},
                     {"address", JsonString(attempt.address())},
                     {"outcome", JsonString(attempt.outcome())},
                     {"why", JsonString(attempt.why())},
                     {"seconds", fmt::format("{:.3f}", attempt.seconds())},
                     {"usage", UsageJson(attempt.usage())},
                     {"fraction", fmt::format("{:.3f}", attempt.progress().fraction())},
                     {"status", JsonString(attempt.progress().status())},
                     {"counters", CountersAsJson(attempt.progress().counters())},
                     {"log", JsonString(attempt.log())}});
}

JsonMembers MembersOf(const proto::JobStatus& job) {
  return {
      {"id", JsonString(job.id())},
      {"name", JsonString(job.name())},
      {"state", JsonString(StateName(job.state()))},
      {"output", JsonString(job.output())},
      {"error", JsonString(job.error())},
      {"submitted", JsonString(FormatUnixMillis(job.submitted_unix_ms()))},
      {"seconds", fmt::format("{:.3f}", job.seconds())},
      {"maps", CountsAsJson(job.maps())},
      {"reduces", CountsAsJson(job.reduces())},
      {"counters", CountersAsJson(job.counters())},
      {"inputs", JsonArray(job.inputs(), JsonString)},
      {"input_files", std::to_string(job.input_files())},
      {"input_bytes", std::to_string(job.input_bytes())},
      {"parameters", JsonArray(job.params(), ParamAsJson)},
      {"submitter", JsonString(job.submitter())},
      {"priority", std::to_string(job.priority())},
      {"usage", UsageJson(job.usage())},
      {"rounds", JsonArray(job.rounds(), [](auto& round) { return RoundJson(round, JsonString); })},
      {"totals", TotalsAsJson(job)}};
}

}  // namespace

std::string ToJson(const proto::JobStatus& job) { return JsonObject(MembersOf(job)); }

std::string ToJson(const proto::JobStatus& job, const std::vector<proto::AttemptStatus>& attempts) {
  JsonMembers members = MembersOf(job);
  members.emplace_back("attempts", JsonArray(attempts, AttemptAsJson));
  return JsonObject(members);
}

std::string ToJson(const proto::WorkerStatus& worker) {
  return JsonObject(
      {{"id", JsonString(worker.id())},
       {"address", JsonString(worker.address())},
       {"slots", std::to_string(worker.slots())},
       {"running", std::to_string(worker.running())},
       {"memory_bytes", std::to_string(worker.memory_bytes())},
       {"state", JsonString(worker.state())},
       {"host", JsonString(worker.host_name())},
       {"trouble", JsonString(worker.trouble())},
       {"trouble_time",
        JsonString(worker.trouble().empty() ? "" : FormatUnixMillis(worker.trouble_unix_ms()))}});
}

}  // namespace millrace
