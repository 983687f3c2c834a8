#include "master/scheduler/job/job.h"

#include "common/text/units.h"

namespace millrace {

Job::Job(std::shared_ptr<const JobSpec> spec, Cluster& cluster, Health& health)
    : cluster_(cluster),
      health_(health),
      tasks_(std::move(spec)),
      workers_(tasks_.spec(), cluster),
      attempts_(tasks_, workers_, cluster),
      life_(tasks_, cluster),
      backups_(cluster) {}

void Job::Abort(proto::JobState state, const std::string& error, const std::string& crashed_task) {
  const bool was_working = is_working();
  life_.Abort(state, error, crashed_task);
  if (was_working) CloseWork();
}

void Job::PartsLost(const std::vector<uint32_t>& parts, const std::string& why) {
  if (!life_.ReturnToWork(why)) return;
  cluster_.Warn("job {}: {}; making {} of its parts again", id(), why, parts.size());
  for (const uint32_t index : parts) {
    // Its worker may write to a copy of the shared folder that no other machine sees.
    Task& task = tasks_[{tasks_.WritingStage(), index}];
    if (const Worker* writer = cluster_.roster.Find(task.winner_worker)) {
      AddSetback(task, Setback::Kind::kPartLost, *writer,
                 "the master did not find what it wrote for " + spec().output);
    }
    tasks_.ReopenWriter(index);
  }
  if (shuffle_) {
    shuffle_->NoteReducersReopened();
    shuffle_->LoseAllMaps();  // The workers dropped the runs when the job was closed.
  }
  if (!tasks_.CurrentStage()) Gather();
}

void Job::AttemptEnded(RunningAttempt& attempt, proto::AttemptEnded& ended) {
  if (ended.has_result()) return Win(attempt, ended);
  if (ended.has_failure()) return Fail(attempt, ended);
  LoseAttempt(attempt, ended.abandoned());
}

void Job::Preempt(RunningAttempt& attempt, std::string_view why) {
  ++tasks_[attempt.record.task].preemptions;
  attempts_.Stop(attempt, why);
}

void Job::ForgetWorker(WorkerKey key) {
  if (shuffle_) shuffle_->ForgetWorker(key);
  backups_.Forget(key);
  workers_.Forget(key);
}

void Job::Tick() {
  using std::chrono::milliseconds;
  const uint64_t timeout_ms = spec().submission.timeout_ms();
  const int64_t age_ms = floor<milliseconds>(cluster_.now - spec().submitted).count();
  if (timeout_ms != 0 && std::cmp_greater_equal(age_ms, timeout_ms)) {
    Abort(proto::JOB_STATE_CANCELLED, fmt::format("the job did not end within its --timeout of {}",
                                                  FormatDuration(milliseconds(timeout_ms))));
  }
  if (is_working() && failure_) AbortIfFailureIsDue();
  if (is_working() && shuffle_) shuffle_->Announce(/*at_once=*/true);
}

void Job::FlushRecords() {
  if (shuffle_ && shuffle_->TakePartitionBytesChanged()) {
    cluster_.effects.records.emplace_back(PartitionRecord{id(), shuffle_->partition_bytes()});
  }
}

void Job::Win(RunningAttempt& attempt, proto::AttemptEnded& ended) {
  const WorkerKey worker = attempt.worker;
  const TaskId id = attempt.record.task;
  backups_.NoteWin(tasks_.stage(id.stage), attempt, BytesOf(id));
  AttemptRecord winner = attempts_.Remove(attempt, Outcome::kWon, "");
  winner.result = std::make_shared<proto::Result>(std::move(*ended.mutable_result()));

  if (tasks_[id].winner.empty() && tasks_.MakesRuns(id)) {
    const auto& bytes = ended.partition_bytes();
    shuffle_->AddPartitionBytes({bytes.data(), static_cast<size_t>(bytes.size())});
  }
  health_.NoteWin(cluster_.roster[worker]);
  BlameOthers(id, worker);
  if (id.stage == StageKind::kMap) reducers_paused_until_ = {};
  attempts_.StopAll(id, "another attempt finished first");
  const absl::Status accepted = AcceptResult(winner, worker);
  cluster_.effects.records.emplace_back(std::move(winner));

  if (!accepted.ok()) return Abort(proto::JOB_STATE_FAILED, Message(accepted));
  if (failure_) return AbortIfFailureIsDue();
  if (!tasks_.CurrentStage()) return Gather();
  if (!shuffle_) return;
  shuffle_->DiscardSpentRuns();
  shuffle_->Announce(/*at_once=*/false);
}

// The part of a win that a restarted master goes through again.
absl::Status Job::AcceptResult(const AttemptRecord& winner, WorkerKey worker) {
  if (tasks_.MakesRuns(winner.task)) {
    if (shuffle_->Differs(winner)) ReduceAllAgain(winner.task);
    shuffle_->AddRuns(winner, worker);
  }
  tasks_[winner.task].winner_worker = worker;
  RETURN_IF_ERROR(tasks_.Accept(winner));
  if (winner.task.stage == StageKind::kReduce) shuffle_->NoteReduced(winner.task.index);
  if (winner.task.stage == StageKind::kPlan && tasks_.reduces().size() > 0) {
    shuffle_.emplace(tasks_.maps(), tasks_.reduces(), workers_, cluster_);
  }
  return absl::OkStatus();
}

// Whatever a reducer made of the map's old runs must not meet what another makes of its new ones.
void Job::ReduceAllAgain(TaskId changed_map) {
  for (uint32_t partition = 0; partition < tasks_.reduces().size(); ++partition) {
    attempts_.StopAll({StageKind::kReduce, partition}, "a map ran again and gave other output");
    if (tasks_.reduces()[partition].finished) tasks_.ReopenWriter(partition);
  }
  shuffle_->NoteReducersReopened();
  cluster_.Warn("job {} task {}: ran again and gave other output, so its reducers start afresh",
                id(), changed_map.Name());
}

void Job::Gather() {
  CloseWork();
  life_.Gather();
}

void Job::CloseWork() {
  attempts_.EndAll("its job ended");
  if (shuffle_) shuffle_->ForgetAllWorkers();
  workers_.CloseAll();
}

// How much the task has to read.
uint64_t Job::BytesOf(TaskId id) const {
  return id.stage == StageKind::kReduce ? shuffle_->partition_bytes()[id.index]
                                        : tasks_[id].split.bytes;
}

}  // namespace millrace
