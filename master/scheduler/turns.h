// Decides which job gets a free slot.
#pragma once

#include <list>
#include <unordered_map>

#include "master/scheduler/job/job.h"

namespace millrace {

class Turns {
 public:
  Turns(std::list<Job>& jobs, Cluster& cluster) : jobs_(jobs), cluster_(cluster) {}

  // Each slot goes to the job that has the fewest, or of those to the one that has waited longest.
  void FillFreeSlots();
  void Forget(const Job& job) { last_turns_.erase(&job); }

 private:
  std::list<Job>& jobs_;
  Cluster& cluster_;
  uint64_t turns_ = 0;
  std::unordered_map<const Job*, uint64_t> last_turns_;
};

}  // namespace millrace
