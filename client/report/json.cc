#include "client/report/json.h"

#include <fmt/core.h>

#include "client/report/job_report.h"
#include "common/text/json.h"

namespace millrace {
namespace {

std::string CountsAsJson(const proto::TaskCount& tasks) {
  return JsonObject(
      {{"done", std::to_string(tasks.done())}, {"total", std::to_string(tasks.total())}});
}

}  // namespace

std::string ToJson(const proto::JobStatus& job) {
  JsonMembers counters;
  for (const proto::Counter& counter : job.counters()) {
    counters.emplace_back(counter.name(), std::to_string(counter.value()));
  }
  return JsonObject({{"id", JsonString(job.id())},
                     {"name", JsonString(job.name())},
                     {"state", JsonString(StateName(job.state()))},
                     {"output", JsonString(job.output())},
                     {"error", JsonString(job.error())},
                     {"submitted", JsonString(SubmittedTime(job))},
                     {"seconds", fmt::format("{:.3f}", job.seconds())},
                     {"maps", CountsAsJson(job.maps())},
                     {"reduces", CountsAsJson(job.reduces())},
                     {"counters", JsonObject(counters)}});
}

std::string ToJson(const proto::WorkerStatus& worker) {
  return JsonObject({{"id", JsonString(worker.id())},
                     {"address", JsonString(worker.address())},
                     {"slots", std::to_string(worker.slots())},
                     {"running", std::to_string(worker.running())},
                     {"memory_bytes", std::to_string(worker.memory_bytes())},
                     {"state", JsonString(worker.state())}});
}

}  // namespace millrace
