// One job that has not ended. It owns the parts below, and tells each what an event means for it.
#pragma once

#include <optional>
#include <set>

#include "master/scheduler/job/attempts.h"
#include "master/scheduler/job/backups.h"
#include "master/scheduler/job/held_failure.h"
#include "master/scheduler/job/life_cycle.h"
#include "master/scheduler/shuffle/shuffle.h"
#include "master/scheduler/workers/health.h"

namespace millrace {

class Job {
 public:
  Job(std::shared_ptr<const JobSpec> spec, Cluster& cluster, Health& health);
  Job(const Job&) = delete;

  const JobSpec& spec() const { return tasks_.spec(); }
  const std::string& id() const { return spec().id; }
  Phase phase() const { return life_.phase(); }
  bool is_working() const { return phase() == Phase::kWorking; }
  uint32_t running_attempts() const { return attempts_.running(); }
  proto::JobStatus MakeStatus(Time now) const { return life_.MakeStatus(now); }
  bool HasRunsOn(WorkerKey key) const { return shuffle_ && shuffle_->HasRunsOn(key); }
  // Null unless the slot's attempt is still wanted. REQUIRES: the slot is this job's.
  RunningAttempt* FindAttempt(const Slot& slot) {
    return is_working() ? attempts_.Find(slot) : nullptr;
  }

  // job.cc: events.
  void Abort(proto::JobState state, const std::string& error, const std::string& crashed_task = "");
  void CommitStepDone(CommitStep::Kind kind, const absl::Status& status) {
    life_.StepDone(kind, status);
  }
  void PartsLost(const std::vector<uint32_t>& parts, const std::string& why);
  void AttemptEnded(RunningAttempt& attempt, proto::AttemptEnded& ended);
  void LoseAttempt(RunningAttempt& attempt, std::string_view why);
  void RunsLost(const proto::RunsLost& lost);
  void ForgetWorker(WorkerKey key);
  void Tick();
  // Adds the records that wait for the end of a batch of events.
  void FlushRecords();

  // starting.cc: which task goes to which free slot.
  bool HasWaitingTasks() const;
  // False if no waiting task suits a free slot. REQUIRES: HasWaitingTasks().
  bool StartTask();
  void StartBackups();

  // recovery.cc
  void Restore(const SavedJob& saved);
  // A worker has attached again. `held` is null if it has nothing of this job.
  void Reconcile(const Worker& worker, const std::set<std::string>* held);
  bool TakesRunsFrom(std::string_view attempt_id) const {
    return shuffle_ && shuffle_->FindMapWonBy(attempt_id);
  }

 private:
  void Win(RunningAttempt& attempt, proto::AttemptEnded& ended);
  absl::Status AcceptResult(const AttemptRecord& winner, WorkerKey worker);
  void ReduceAllAgain(TaskId changed_map);
  void Fail(RunningAttempt& attempt, const proto::AttemptEnded& ended);
  void FailForTask(TaskId id, const std::string& message, const std::string& crashed_task);
  void AbortIfFailureIsDue();
  void Gather();
  void CloseWork();
  uint64_t BytesOf(TaskId id) const;

  bool MayStart(uint32_t index) const { return !failure_ || index < failure_->map; }
  bool StartRetry(StageKind kind);
  bool HoldsOutForAnother(const Task& task) const;
  void StartReducer(Worker& idlest);
  void Start(TaskId id, Worker& worker);

  absl::Status Replay(const AttemptRecord& record);

  Cluster& cluster_;
  Health& health_;
  JobTasks tasks_;
  JobWorkers workers_;
  Attempts attempts_;
  LifeCycle life_;
  Backups backups_;
  std::optional<Shuffle> shuffle_;      // From the plan on, if there are reducers.
  std::optional<HeldFailure> failure_;  // Once there is one, only earlier maps are started.
};

}  // namespace millrace
