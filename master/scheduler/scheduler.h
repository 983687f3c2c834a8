// Decides what runs where. It is a pure state machine: an event and the time go in, Effects come
// out, and it has no thread, clock, socket or file. docs/design-master.md tells its rules.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "master/scheduler/turns.h"

namespace millrace {

// All that a worker says on a new stream, up to Ready.
struct Greeting {
  proto::Hello hello;
  std::vector<proto::Holdings> holdings;
};

struct WorkerView {
  proto::Hello hello;
  std::string_view state;  // ready, draining, resting or lost.
  std::optional<Trouble> trouble;
  Time last_contact;
  uint32_t running = 0;
  proto::WorkerHeartbeat figures = {};  // Disk and memory.
};

// Not thread-safe. Time never goes back from one call to the next.
class Scheduler {
 public:
  Scheduler(const SchedulerOptions& options, const SavedState& saved, Time now);
  Scheduler(const Scheduler&) = delete;

  // Events. One that concerns an unknown job or link, or an unwanted attempt, changes nothing.
  void Submit(std::shared_ptr<const JobSpec> spec, Time now);  // REQUIRES: it is stored.
  void Cancel(const std::string& job_id, Time now);
  void Fail(const std::string& job_id, const std::string& why, Time now);
  void CommitStepDone(const std::string& job_id, CommitStep::Kind kind, const absl::Status& status,
                      Time now);
  // Ends a gather or a publish in place of CommitStepDone. `parts` are indexes into its list, and
  // are made again.
  void PartsLost(const std::string& job_id, const std::vector<uint32_t>& parts,
                 const std::string& why, Time now);
  // False if the worker was given up, which the caller is to tell it.
  [[nodiscard]] bool Attach(LinkId link, const Greeting& greeting, Time now);
  void Hear(LinkId link, proto::WorkerMessage message, Time now);
  void Detach(LinkId link, Time now);
  // Finds what is late. No job waits for it unless something has gone wrong or is slow.
  void Tick(Time now);

  // Of all events since the last call.
  bool HasEffects() const { return !cluster_.effects.empty(); }
  Effects TakeEffects();

  // Of a job that has not ended, and of the attached workers, oldest first.
  std::optional<proto::JobStatus> Status(const std::string& job_id, Time now) const;
  std::vector<WorkerView> ListWorkers() const;
  // Null unless the attempt holds a slot. Valid until the next event.
  const LiveReport* FindLiveReport(const AttemptRecord& attempt);

  std::chrono::milliseconds heartbeat() const { return cluster_.heartbeat(); }

 private:
  using Holdings = std::map<std::string, std::set<std::string>>;  // Attempts by job.

  // scheduler.cc
  void Settle();
  std::string WaitingFor() const;

  // worker_events.cc
  void OnHeartbeat(Worker& worker, proto::WorkerHeartbeat& heartbeat);
  void OnEnded(Worker& worker, proto::AttemptEnded& ended);
  void Reconcile(Worker& worker, const Greeting& greeting);
  void ReconcileSlots(Worker& worker, const Holdings& running);
  void DismissDrainedWorkers();
  void ReviewWorkers();
  void GiveUp(Worker& worker, std::string_view why);

  Cluster cluster_;
  Health health_{cluster_};
  JobList jobs_;
  Turns turns_{jobs_, cluster_};
  std::set<WorkerKey> draining_;
  bool awaits_workers_;
};

}  // namespace millrace
