// Decides what runs where. It is a pure state machine: an event and the time go in, Effects come
// out, and it has no thread, clock, socket or file. docs/design-master.md tells its rules.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "master/scheduler/effects.h"
#include "master/scheduler/job.h"
#include "master/scheduler/roster.h"

namespace millrace {

struct SchedulerOptions {
  uint32_t incarnation = 1;  // Differs at each start on the same state.
  std::chrono::milliseconds worker_timeout = std::chrono::seconds(10);
  size_t awaited_workers = 0;  // Nothing starts until this many have attached.
};

// All that a worker says on a new stream, up to Ready.
struct Greeting {
  proto::Hello hello;
  std::vector<proto::Holdings> holdings;
};

struct WorkerView {
  proto::Hello hello;
  uint32_t running = 0;
  bool draining = false;
  bool resting = false;
  Time last_contact;
  proto::WorkerHeartbeat figures;  // Disk and memory.

  std::string_view state() const { return draining ? "draining" : resting ? "resting" : "ready"; }
};

// Not thread-safe. Time never goes back from one call to the next.
class Scheduler {
 public:
  Scheduler(const SchedulerOptions& options, const SavedState& saved, Time now);

  // Events. One that concerns an unknown job or link, or an unwanted attempt, changes nothing.
  void Submit(std::shared_ptr<const JobSpec> spec, Time now);  // REQUIRES: it is stored.
  void Cancel(const std::string& job_id, Time now);
  void Fail(const std::string& job_id, const std::string& why, Time now);
  void CommitStepDone(const std::string& job_id, CommitStep::Kind kind, const absl::Status& status,
                      Time now);
  // Ends a gather in place of CommitStepDone. `parts` are indexes into its list, and are made
  // again.
  void PartsLost(const std::string& job_id, const std::vector<uint32_t>& parts,
                 const std::string& why, Time now);
  // False if the worker was given up, which the caller is to tell it.
  [[nodiscard]] bool Attach(LinkId link, const Greeting& greeting, Time now);
  void Hear(LinkId link, proto::WorkerMessage message, Time now);
  void Detach(LinkId link, Time now);
  // Finds what is late. No job waits for it unless something has gone wrong or is slow.
  void Tick(Time now);

  // Of all events since the last call.
  bool HasEffects() const { return !effects_.empty(); }
  Effects TakeEffects();

  // Of a job that has not ended, and of the attached workers, oldest first.
  std::optional<proto::JobStatus> Status(const std::string& job_id, Time now) const;
  std::vector<WorkerView> ListWorkers() const;

  std::chrono::milliseconds heartbeat() const;

 private:
  using Holdings = std::map<std::string, std::set<std::string>>;  // Attempts by job.

  // scheduler.cc: jobs, from submission to their end.
  Job& AddJob(std::shared_ptr<const JobSpec> spec);
  Job* FindJob(const std::string& id) const;
  Job* FindWorkingJob(const std::string& id) const;
  void Gather(Job& job);
  void LosePart(Job& job, uint32_t index);
  void Abort(Job& job, proto::JobState state, const std::string& error,
             const std::string& crashed_task = "");
  void CloseWork(Job& job);
  void EnterPhase(Job& job, Phase phase);
  void AddCommitStep(const Job& job, CommitStep::Kind kind);
  void End(Job& job);
  void CheckDeadline(Job& job);
  proto::JobStatus StatusOf(const Job& job, Time now) const;
  std::string WaitingFor() const;

  // workers.cc: their coming and going.
  proto::MasterMessage& Send(const Worker& worker);
  void OnHeartbeat(Worker& worker, proto::WorkerHeartbeat& heartbeat);
  void OnDraining(Worker& worker);
  void DismissIfDrained(Worker& worker);
  void GiveUp(Worker& worker, std::string_view why);
  void Strike(WorkerKey key);
  void ReviewWorkers();
  void NoteUsableChanged(Worker& worker);

  // attempts.cc: how they end, and who is to blame.
  std::pair<Job*, RunningAttempt*> FindWanted(const Slot& slot);
  void OnEnded(Worker& worker, proto::AttemptEnded& ended);
  void Win(Job& job, RunningAttempt& attempt, proto::AttemptEnded& ended);
  absl::Status AcceptResult(Job& job, const AttemptRecord& winner, WorkerKey worker);
  void Blame(Job& job, RunningAttempt& attempt, const proto::AttemptEnded& ended);
  void FailForTask(Job& job, TaskId id, const std::string& message,
                   const std::string& crashed_task);
  void FailUnlessEarlierMapsRun(Job& job);
  AttemptRecord Retire(Job& job, RunningAttempt& attempt, Outcome outcome, std::string_view why);
  void Drop(Job& job, RunningAttempt& attempt, Outcome outcome, std::string_view why);
  void StopAttempts(Job& job, TaskId task, std::string_view why);
  void SendStop(const Worker& worker, const std::string& job_id, const std::string& attempt_id);

  // shuffle.cc: where runs are, and where they are going.
  void OnRunsLost(const proto::RunsLost& lost);
  void LoseMap(Job& job, uint32_t map);
  void RaiseEpoch(Job& job, TaskId map);
  void DiscardSpentRuns(Job& job);
  void Announce(Job& job, bool at_once);
  void SendLog(Job& job, const Worker& worker);
  void Place(Job& job);
  void SetHome(Job& job, uint32_t partition, WorkerKey home);
  void SendPrefetch(Job& job, const Worker& worker);

  // assign.cc: which task gets a free slot.
  void Assign();
  bool StartRetry(Job& job, StageKind step);
  bool HoldsOutForAnother(const Job& job, const Task& task);
  void StartFresh(Job& job, StageKind step);
  void StartReduce(Job& job);
  void Start(Job& job, TaskId task, Worker& worker);
  void Occupy(Job& job, const AttemptRecord& record, Worker& worker);
  Share& Open(Job& job, const Worker& worker);
  void SendOpenJob(const Job& job, const Worker& worker);

  // backups.cc
  void NotePace(Job& job, const RunningAttempt& winner);
  bool IsStraggling(Job& job, const RunningAttempt& attempt) const;
  void StartBackups(Job& job);

  // recovery.cc: from the store, and from what workers say they hold.
  void Restore(const SavedJob& saved);
  void RestoreWinners(Job& job, const SavedJob& saved);
  absl::Status Replay(Job& job, const AttemptRecord& record);
  void Reconcile(Worker& worker, const Greeting& greeting);
  void ReconcileSlots(Worker& worker, const Holdings& running);
  void ReconcileShare(Job& job, const Worker& worker, const std::set<std::string>& held);

  SchedulerOptions options_;
  Time now_;
  Effects effects_;
  Roster roster_;
  std::list<Job> jobs_;  // Oldest first.
  std::unordered_map<std::string, std::list<Job>::iterator> jobs_by_id_;
  uint64_t turns_ = 0;
};

}  // namespace millrace
