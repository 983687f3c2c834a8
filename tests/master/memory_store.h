// What JobStore keeps for the scheduler, without the cost of SQLite.
#pragma once

#include <algorithm>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "master/scheduler/records.h"

namespace millrace {

class MemoryStore {
 public:
  void AddJob(std::shared_ptr<const JobSpec> spec) {
    jobs_.emplace_back().saved.spec = std::move(spec);
  }

  void Write(const Record& record) {
    std::visit([&](const auto& each) { Put(each); }, record);
  }

  SavedState Load() const {
    SavedState state = {{}, workers_};
    for (const Entry& job : jobs_) {
      if (job.saved.phase.phase == Phase::kEnded) continue;
      std::erase_if(state.jobs.emplace_back(job.saved).attempts,
                    [](const AttemptRecord& attempt) { return attempt.id.empty(); });
    }
    return state;
  }

  const PhaseRecord& PhaseOf(const std::string& job_id) { return Find(job_id).saved.phase; }

  // Its last record, valid until the next write.
  const AttemptRecord* FindAttempt(const std::string& job_id, const std::string& id) {
    const Entry& job = Find(job_id);
    const auto found = job.positions.find(id);
    return found == job.positions.end() ? nullptr : &job.saved.attempts[found->second];
  }

  bool HasWorker(const std::string& id) const { return worker_ids_.contains(id); }

 private:
  struct Entry {
    SavedJob saved;  // A record that was written again leaves a blank in `attempts`.
    std::unordered_map<std::string, size_t> positions;
  };

  Entry& Find(const std::string& id) {
    return *std::ranges::find_if(jobs_, [&](const Entry& job) { return job.saved.spec->id == id; });
  }

  void Put(const AttemptRecord& record) {
    Entry& job = Find(record.job_id);
    const auto [position, added] = job.positions.try_emplace(record.id);
    if (!added) job.saved.attempts[position->second].id.clear();
    position->second = job.saved.attempts.size();
    job.saved.attempts.push_back(record);
  }
  void Put(const ReportRecord&) {}
  void Put(const LostWorker&) {}
  void Put(const PartitionRecord& record) {
    Find(record.job_id).saved.partition_bytes = record.bytes;
  }
  void Put(const PhaseRecord& record) { Find(record.verdict.id()).saved.phase = record; }
  void Put(const WorkerRecord& record) {
    std::erase_if(workers_, [&](const proto::Hello& hello) {
      return hello.worker_id() == record.hello.worker_id();
    });
    worker_ids_.erase(record.hello.worker_id());
    if (record.gone) return;
    workers_.push_back(record.hello);
    worker_ids_.insert(record.hello.worker_id());
  }

  std::vector<Entry> jobs_;
  std::vector<proto::Hello> workers_;
  std::unordered_set<std::string> worker_ids_;
};

}  // namespace millrace
