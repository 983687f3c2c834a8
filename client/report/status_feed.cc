#include "client/report/status_feed.h"

#include <poll.h>

#include <thread>
#include <tuple>

#include "client/report/job_report.h"
#include "client/report/json.h"
#include "common/system/fd.h"
#include "common/text/json.h"

namespace millrace {

void StopWhenUnread(int fd, std::stop_source stop) {
  std::thread([fd, stop]() mutable {
    pollfd pipe = {fd, 0, 0};  // An error is reported unasked.
    while (poll(&pipe, 1, -1) <= 0) continue;
    stop.request_stop();
  }).detach();
}

void StatusFeed::Send(const proto::JobStatus& job) {
  const std::string progress =
      job.waiting_for().empty() ? ProgressLine(job) : "waiting: " + Printable(job.waiting_for());
  const std::string line =
      JsonObject({{"job", ToJson(job)},
                  {"progress", JsonString(progress)},
                  {"map", std::to_string(PercentDone(job.maps()))},
                  {"reduce", std::to_string(PercentDone(job.reduces()))},
                  {"remarks", JsonArray(Remarks(job, warnings_sent_), JsonString)}});
  warnings_sent_ = std::max(warnings_sent_, job.warnings_size());
  std::ignore = WriteAll(fd_, line + "\n");
}

}  // namespace millrace
