// The workers on which a job is open, and what of the job each has been sent.
#pragma once

#include <map>
#include <optional>

#include "master/scheduler/cluster.h"

namespace millrace {

class JobWorkers {
 public:
  JobWorkers(const JobSpec& job, Cluster& cluster) : job_(job), cluster_(cluster) {}

  const std::string& job_id() const { return job_.id; }
  bool Contains(WorkerKey key) const { return cut_points_of_.contains(key); }

  // Sends OpenJob, unless the worker has had it. Call it before any other order about the job.
  void Open(const Worker& worker);
  // Sends it in any case, since a new stream takes nothing of the old one for granted.
  void OpenAgain(const Worker& worker);
  // Unless they are the last that the worker had. REQUIRES: the job is open there.
  void SendCutPoints(const Worker& worker, uint32_t shuffle, const std::string& cut_points);

  void Forget(WorkerKey key) { cut_points_of_.erase(key); }
  void CloseAll();

  // Calls `visit` with each Worker.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    for (const auto& [key, shuffle] : cut_points_of_) visit(cluster_.roster[key]);
  }

 private:
  const JobSpec& job_;
  Cluster& cluster_;
  std::map<WorkerKey, std::optional<uint32_t>> cut_points_of_;  // The shuffle whose each one has.
};

}  // namespace millrace
