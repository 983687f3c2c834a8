// The jobs that have not ended, oldest first.
#pragma once

#include <list>
#include <unordered_map>

#include "master/scheduler/job/job.h"

namespace millrace {

class JobList {
 public:
  Job& Add(std::shared_ptr<const JobSpec> spec, Cluster& cluster, Health& health);
  void Remove(const std::string& id) { jobs_.erase(by_id_.extract(id).mapped()); }

  Job* Find(const std::string& id) const;
  Job* FindWorking(const std::string& id) const;
  // Both are null unless the slot's attempt is still wanted.
  std::pair<Job*, RunningAttempt*> FindWanted(const Slot& slot) const;

  auto begin() { return jobs_.begin(); }
  auto end() { return jobs_.end(); }

 private:
  std::list<Job> jobs_;
  std::unordered_map<std::string, std::list<Job>::iterator> by_id_;
};

}  // namespace millrace
