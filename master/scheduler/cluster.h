// What every part of the scheduler shares: the time, the workers, and the effects so far.
#pragma once

#include <algorithm>

#include "master/scheduler/effects.h"
#include "master/scheduler/workers/roster.h"

namespace millrace {

struct SchedulerOptions {
  uint32_t incarnation = 1;  // Differs at each start on the same state.
  std::chrono::milliseconds worker_timeout = std::chrono::seconds(10);
  // If not 0, it serves one `mrctl run`, and nothing starts until this many workers have attached.
  size_t private_workers = 0;
};

struct Cluster {
  // Often enough for a live display of progress, and several times within the timeout.
  std::chrono::milliseconds heartbeat() const {
    using namespace std::chrono_literals;
    return std::clamp(options.worker_timeout / 5, 1ms, 250ms);
  }

  // Returns the order, for the caller to fill in. One for a worker that is not attached goes to
  // link 0 and is dropped; the worker is brought up to date when it attaches.
  proto::MasterMessage& Send(const Worker& worker) {
    const auto message = std::make_shared<proto::MasterMessage>();
    effects.orders.push_back({worker.link, message});
    return *message;
  }

  void SendStop(const Worker& worker, const std::string& job_id, const std::string& attempt_id) {
    proto::AttemptRef& stop = *Send(worker).mutable_stop();
    stop.set_job_id(job_id);
    stop.set_attempt_id(attempt_id);
  }

  template <class... Values>
  void Warn(fmt::format_string<Values...> format, Values&&... values) {
    effects.warnings.push_back(fmt::format(format, std::forward<Values>(values)...));
  }

  const SchedulerOptions options;
  Time now;  // Of the event that is being handled.
  Roster roster = {};
  Effects effects = {};
};

}  // namespace millrace
