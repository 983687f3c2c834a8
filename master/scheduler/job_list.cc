#include "master/scheduler/job_list.h"

#include "common/check.h"

namespace millrace {

Job& JobList::Add(std::shared_ptr<const JobSpec> spec, Cluster& cluster, Health& health) {
  const auto job = jobs_.emplace(jobs_.end(), std::move(spec), cluster, health);
  CHECK(by_id_.emplace(job->id(), job).second);
  return *job;
}

Job* JobList::Find(const std::string& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : &*found->second;
}

Job* JobList::FindWorking(const std::string& id) const {
  Job* job = Find(id);
  return job != nullptr && job->is_working() ? job : nullptr;
}

std::pair<Job*, RunningAttempt*> JobList::FindWanted(const Slot& slot) const {
  Job* job = FindWorking(slot.job_id);
  RunningAttempt* attempt = job == nullptr ? nullptr : job->FindAttempt(slot);
  return {attempt == nullptr ? nullptr : job, attempt};
}

}  // namespace millrace
