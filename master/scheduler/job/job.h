// One job that has not ended. It owns the parts below, and tells each what an event means for it.
#pragma once

#include <optional>
#include <set>

#include "master/scheduler/job/attempts.h"
#include "master/scheduler/job/backups.h"
#include "master/scheduler/job/held_failure.h"
#include "master/scheduler/job/life_cycle.h"
#include "master/scheduler/shuffle/shuffles.h"
#include "master/scheduler/workers/health.h"

namespace millrace {

class Job {
 public:
  Job(std::shared_ptr<const JobSpec> spec, Cluster& cluster, Health& health);
  Job(const Job&) = delete;

  const JobSpec& spec() const { return tasks_.spec(); }
  const std::string& id() const { return spec().id; }
  int32_t priority() const { return spec().submission.priority(); }
  const Task& task(TaskId id) const { return tasks_[id]; }
  Phase phase() const { return life_.phase(); }
  bool is_working() const { return phase() == Phase::kWorking; }
  uint32_t running_attempts() const { return attempts_.running(); }
  proto::JobStatus MakeStatus(Time now) const { return life_.MakeStatus(now); }
  bool HasRunsOn(WorkerKey key) const { return shuffles_.HasRunsOn(key); }
  // As Attempts::Find.
  RunningAttempt* FindAttempt(const Slot& slot) { return attempts_.Find(slot); }

  // job.cc: events.
  void Abort(proto::JobState state, const std::string& error, const std::string& crashed_task = "");
  void CommitStepDone(CommitStep::Kind kind, const absl::Status& status) {
    life_.StepDone(kind, status);
  }
  void PartsLost(const std::vector<uint32_t>& parts, const std::string& why);
  void AttemptEnded(RunningAttempt& attempt, proto::AttemptEnded& ended);
  void Preempt(RunningAttempt& attempt, std::string_view why);
  void ForgetWorker(WorkerKey key);
  void Tick();
  // Adds the records that wait for the end of a batch of events.
  void FlushRecords();

  // failures.cc
  void LoseAttempt(RunningAttempt& attempt, std::string_view why);
  void LoseAttemptWithWorker(RunningAttempt& attempt, const Worker& worker, std::string_view why);
  void RunsLost(const Worker& reader, const proto::RunsLost& lost);
  // Call each at every tick: for a worker that is cut off, and for an attempt on one that is stuck.
  void AvoidCutOffWorker(const Worker& worker, const Network::Verdict& verdict);
  void MoveIfStalled(RunningAttempt& attempt, Duration unheard);

  // starting.cc: which task goes to which free slot.
  bool HasWaitingTasks() const;
  // These two REQUIRE that. StartTask returns the worker, or null if no task suits a free slot.
  bool WouldUse(const Worker& worker) const;
  const Worker* StartTask();
  void StartBackups();

  // recovery.cc
  void Restore(const SavedJob& saved);
  // A worker has attached again. `held` is null if it has nothing of this job.
  void Reconcile(const Worker& worker, const std::set<std::string>* held);
  bool TakesRunsFrom(std::string_view attempt_id) const {
    return shuffles_.FindMapWonBy(attempt_id).has_value();
  }

 private:
  void Win(RunningAttempt& attempt, proto::AttemptEnded& ended);
  absl::Status AcceptResult(const AttemptRecord& winner, WorkerKey worker);
  void DropLaterRounds(TaskId changed_map);
  void DropUnneededRounds();
  void RemoveCopies(Round& round);
  void Gather();
  void CloseWork();
  uint64_t BytesOf(TaskId id) const;

  void Fail(RunningAttempt& attempt, const proto::AttemptEnded& ended);
  void FailRestore(RunningAttempt& attempt, const std::string& message);
  void AddSetback(Task& task, Setback::Kind kind, const Worker& worker, std::string_view why);
  void BlameOthers(TaskId id, WorkerKey winner);
  void LoseRuns(TaskId map, Setback::Kind kind, const std::string& why);
  void FailForTask(TaskId id, const std::string& message, const std::string& crashed_task);
  void AbortIfFailureIsDue();

  bool MayStart(uint32_t index) const { return !failure_ || index < failure_->map; }
  const Worker* StartRetry(StageId id);
  const Worker* StartAtHome(StageId id, Worker& idlest);
  const Worker* Start(TaskId id, Worker& worker);

  absl::Status Replay(const AttemptRecord& record);

  Cluster& cluster_;
  Health& health_;
  JobTasks tasks_;
  JobWorkers workers_;
  Attempts attempts_;
  LifeCycle life_;
  Backups backups_;
  Shuffles shuffles_;
  std::optional<HeldFailure> failure_;  // Once there is one, only earlier maps are started.
  Time readers_paused_until_;
};

}  // namespace millrace
