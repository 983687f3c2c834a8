// Picks the tasks that get a second attempt because their first is slow.
#pragma once

#include <set>

#include "master/scheduler/cluster.h"
#include "master/scheduler/job/stage.h"

namespace millrace {

// `bytes` is always how much the attempt's task has to read.
class Backups {
 public:
  explicit Backups(const Cluster& cluster) : cluster_(cluster) {}

  void NoteWin(Stage& stage, const RunningAttempt& winner, uint64_t bytes);
  void Forget(WorkerKey key) { slow_workers_.erase(key); }

  // Whether it has shown no progress for so long that it may be stuck, however long tasks take.
  static bool IsStalled(const RunningAttempt& attempt);
  // The worker for a backup, or null if the running task needs none or no free worker suits it.
  Worker* ChooseWorker(const Stage& stage, const Task& task, uint64_t bytes) const;

 private:
  bool IsStraggling(const Stage& stage, const RunningAttempt& attempt, uint64_t bytes) const;

  const Cluster& cluster_;
  std::set<WorkerKey> slow_workers_;  // Their last win for this job took far longer than others'.
};

}  // namespace millrace
