// A partition's home is the worker that is meant to reduce it, and so fetches its runs early.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "master/scheduler/job/stage.h"
#include "master/scheduler/workers/roster.h"

namespace millrace {

class Homes {
 public:
  explicit Homes(const Stage& reduces) : reduces_(reduces), homes_(reduces.size(), kNoWorker) {}

  WorkerKey operator[](uint32_t partition) const { return homes_[partition]; }
  const std::set<uint32_t>& On(WorkerKey key) const;
  // Of the worker's partitions, the first that waits for an attempt.
  std::optional<uint32_t> NextOn(WorkerKey key) const;

  void Set(uint32_t partition, WorkerKey home);
  // As Set, and the next EvenOut returns both workers.
  void Move(uint32_t partition, WorkerKey home);
  void Vacate(WorkerKey key);

  // Spreads the unfinished partitions over the usable workers by their slots, if those workers
  // have changed or one was vacated. Returns the workers whose partitions changed.
  std::set<WorkerKey> EvenOut(const Roster& roster);

 private:
  const Stage& reduces_;
  std::vector<WorkerKey> homes_;
  std::map<WorkerKey, std::set<uint32_t>> partitions_;
  std::set<WorkerKey> moved_;
  std::optional<uint64_t> evened_for_;  // A Roster::version.
};

}  // namespace millrace
