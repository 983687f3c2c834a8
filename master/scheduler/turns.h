// Decides which job gets a free slot, and when one job's attempt must make way for another job.
#pragma once

#include <unordered_map>

#include "master/scheduler/job_list.h"

namespace millrace {

class Turns {
 public:
  Turns(JobList& jobs, Cluster& cluster) : jobs_(jobs), cluster_(cluster) {}

  void FillFreeSlots();
  // On a cluster where no slot comes free, stops one attempt for a small or urgent job that has
  // none. Call it at every tick.
  void Preempt();
  void Forget(const Job& job) { turns_.erase(&job); }

 private:
  struct Turn {
    uint64_t last = 0;  // When the job last got a slot, on the count of all starts.
    std::optional<Time> starved_since;
    bool has_preempted = false;
  };
  struct Victim {
    Job* job;
    RunningAttempt* attempt;
  };

  // The job with the least gets the next free slot.
  auto Rank(const Job* job) {
    const Turn& turn = turns_[job];
    return std::tuple(-int64_t{job->priority()}, job->running_attempts(), !turn.has_preempted,
                      turn.last);
  }
  void ClearForAttemptThatRunsAlone(const Worker& worker);
  std::vector<Job*> FindStarvedJobs();
  std::vector<Victim> ListVictims() const;

  JobList& jobs_;
  Cluster& cluster_;
  std::unordered_map<const Job*, Turn> turns_;
  uint64_t starts_ = 0;
  Time next_preemption_;
};

}  // namespace millrace
