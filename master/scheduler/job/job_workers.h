// The workers on which a job is open, and what of the job each has been sent.
#pragma once

#include <map>

#include "master/scheduler/cluster.h"

namespace millrace {

class JobWorkers {
 public:
  JobWorkers(const JobSpec& job, Cluster& cluster) : job_(job), cluster_(cluster) {}

  const std::string& job_id() const { return job_.id; }
  bool Contains(WorkerKey key) const { return has_cut_points_.contains(key); }

  // Sends OpenJob, unless the worker has had it. Call it before any other order about the job.
  void Open(const Worker& worker);
  // Sends it in any case, since a new stream takes nothing of the old one for granted.
  void OpenAgain(const Worker& worker);
  // Unless the worker has had them. REQUIRES: the job is open there.
  void SendCutPoints(const Worker& worker, const std::string& cut_points);

  void Forget(WorkerKey key) { has_cut_points_.erase(key); }
  void CloseAll();

  // Calls `visit` with each Worker.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    for (const auto& [key, has_cut_points] : has_cut_points_) visit(cluster_.roster[key]);
  }

 private:
  const JobSpec& job_;
  Cluster& cluster_;
  std::map<WorkerKey, bool> has_cut_points_;
};

}  // namespace millrace
