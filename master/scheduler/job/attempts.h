// Starts and ends a job's attempts, keeping the tasks, the workers' slots and the store in step.
#pragma once

#include <functional>
#include <set>

#include "master/scheduler/job/job_workers.h"
#include "master/scheduler/job/tasks.h"

namespace millrace {

class Attempts {
 public:
  Attempts(JobTasks& tasks, JobWorkers& workers, Cluster& cluster)
      : tasks_(tasks), workers_(workers), cluster_(cluster) {}

  uint32_t running() const { return running_; }
  // Null unless the slot's attempt is still wanted. REQUIRES: the slot is this job's.
  RunningAttempt* Find(const Slot& slot);

  // REQUIRES: the worker has a free slot.
  void Start(TaskId id, Worker& worker);
  // Takes up a stored attempt that was running.
  void Adopt(const AttemptRecord& record, Worker& worker);

  // Each takes the attempt from its task. It keeps its slot until its worker says that it has
  // ended. Remove leaves the last record for the caller to complete and store, and only Stop tells
  // the worker.
  AttemptRecord Remove(RunningAttempt& attempt, Outcome outcome, std::string_view why);
  void End(RunningAttempt& attempt, Outcome outcome, std::string_view why);
  void Stop(RunningAttempt& attempt, std::string_view why);

  void StopAll(TaskId id, std::string_view why);
  void StopIf(std::string_view why, const std::function<bool(const RunningAttempt&)>& is_unwanted);
  // Closing the job on its workers is what stops them.
  void EndAll(std::string_view why);

 private:
  JobTasks& tasks_;
  JobWorkers& workers_;
  Cluster& cluster_;
  uint32_t running_ = 0;
  std::set<StageId> busy_stages_;
};

}  // namespace millrace
