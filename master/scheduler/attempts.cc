// How attempts end, and who is to blame.
#include <algorithm>

#include "common/limits.h"
#include "master/scheduler/scheduler.h"

namespace millrace {
namespace {

// A map that runs again adds nothing, so the totals are those of each map's first winner.
void AddPartitionBytes(Job& job, const proto::AttemptEnded& ended) {
  if (!std::cmp_equal(ended.partition_bytes_size(), job.partition_bytes.size())) return;
  std::ranges::transform(job.partition_bytes, ended.partition_bytes(), job.partition_bytes.begin(),
                         std::plus());
  job.partition_bytes_changed = true;
}

}  // namespace

// Both are null unless the slot's attempt is still wanted.
std::pair<Job*, RunningAttempt*> Scheduler::FindWanted(const Slot& slot) {
  Job* job = slot.task ? FindWorkingJob(slot.job_id) : nullptr;
  if (job == nullptr) return {};
  RunningAttempt* attempt =
      job->stage(slot.task->stage).FindAttempt(slot.task->index, slot.attempt_id);
  return {attempt == nullptr ? nullptr : job, attempt};
}

void Scheduler::OnEnded(Worker& worker, proto::AttemptEnded& ended) {
  proto::AttemptRef& acknowledged = *Send(worker).mutable_acknowledge();
  acknowledged.set_job_id(ended.job_id());
  acknowledged.set_attempt_id(ended.attempt_id());

  const auto slot = worker.FindSlot(ended.job_id(), ended.attempt_id());
  if (slot == worker.slots.end()) return;
  const auto [job, attempt] = FindWanted(slot->second);
  worker.slots.erase(slot);
  roster_.Reindex(worker);
  if (!ended.log().empty()) {
    effects_.records.emplace_back(
        LogRecord{ended.job_id(), ended.attempt_id(), ended.log().substr(0, kMaxAttemptLogBytes)});
  }
  if (attempt == nullptr) return;

  if (ended.has_result()) {
    if (worker.strikes > 0) --worker.strikes;
    Win(*job, *attempt, ended);
  } else if (ended.has_failure()) {
    Blame(*job, *attempt, ended);
  } else {
    Drop(*job, *attempt, Outcome::kLost, ended.abandoned());
  }
}

void Scheduler::Win(Job& job, RunningAttempt& attempt, proto::AttemptEnded& ended) {
  const WorkerKey worker = attempt.worker;
  NotePace(job, attempt);
  AttemptRecord winner = Retire(job, attempt, Outcome::kWon, "");
  winner.result = std::make_shared<proto::Result>(std::move(*ended.mutable_result()));

  Task& task = job.task(winner.task);
  if (task.winner.empty() && job.MakesRuns(winner.task)) AddPartitionBytes(job, ended);
  for (const WorkerKey failed : std::exchange(task.failed_on, {})) {
    if (failed != worker) Strike(failed);
  }
  StopAttempts(job, winner.task, "another attempt finished first");
  const absl::Status accepted = AcceptResult(job, winner, worker);
  effects_.records.emplace_back(std::move(winner));

  if (!accepted.ok()) return Abort(job, proto::JOB_STATE_FAILED, Message(accepted));
  if (job.failure) return FailUnlessEarlierMapsRun(job);
  if (!job.CurrentStage()) return Gather(job);
  DiscardSpentRuns(job);
  Announce(job, /*at_once=*/false);
}

// The part of a win that a restarted master goes through again.
absl::Status Scheduler::AcceptResult(Job& job, const AttemptRecord& winner, WorkerKey worker) {
  Task& task = job.task(winner.task);
  if (job.MakesRuns(winner.task)) {
    if (!task.winner.empty() && task.digest != winner.result->digest()) {
      RaiseEpoch(job, winner.task);
    }
    task.home = worker;
    if (worker != kNoWorker) job.shares[worker].maps.insert(winner.task.index);
  } else if (winner.task.stage == StageKind::kReduce) {
    SetHome(job, winner.task.index, kNoWorker);
  }
  return job.Accept(winner);
}

void Scheduler::Blame(Job& job, RunningAttempt& attempt, const proto::AttemptEnded& ended) {
  const std::string& message = ended.failure().message();
  const TaskId id = attempt.record.task;
  Task& task = job.task(id);
  ++task.failures;
  task.failed_on.push_back(attempt.worker);
  task.failed_at = now_;
  Drop(job, attempt, Outcome::kFailed, message);

  if (ended.failure().kind() == proto::Failure::KIND_JOB) {
    FailForTask(job, id, message, "");
  } else if (task.failures >= job.submission().max_attempts() && task.attempts.empty()) {
    const std::string times = task.failures == 1 ? "" : fmt::format(" {} times", task.failures);
    FailForTask(job, id, fmt::format("{} failed{}: {}", job.Describe(id), times, message),
                ended.crashed() ? id.Name() : "");
  }
}

void Scheduler::FailForTask(Job& job, TaskId id, const std::string& message,
                            const std::string& crashed_task) {
  if (id.stage != StageKind::kMap || job.CurrentStage() != StageKind::kMap) {
    return Abort(job, proto::JOB_STATE_FAILED, message, crashed_task);
  }
  if (job.MayStart(id.index)) job.failure = {id.index, message, crashed_task};
  FailUnlessEarlierMapsRun(job);
}

// The user should hear of the first fault in the input, and not of the one that was found first. So
// the job waits for the earlier maps, for as long as any of them moves.
void Scheduler::FailUnlessEarlierMapsRun(Job& job) {
  HeldFailure& failure = *job.failure;
  const Stage& maps = job.maps();
  const auto has_earlier = [&](const auto& indexes) {
    return !indexes.empty() && *indexes.begin() < failure.map;
  };
  double work = 0;
  for (const uint32_t index : maps.running()) {
    if (index >= failure.map) break;
    const Task& task = maps.tasks()[index];
    work += index + task.attempts_started + task.attempts.front().fraction;
  }
  if (std::exchange(failure.earlier_work, work) != work) {
    failure.deadline = now_ + std::max<Duration>(std::chrono::seconds(2), 3 * heartbeat());
  }
  if (now_ < failure.deadline &&
      (has_earlier(maps.running()) || has_earlier(maps.retries()) || has_earlier(maps.fresh()))) {
    return;
  }
  Abort(job, proto::JOB_STATE_FAILED, failure.message, failure.crashed_task);
}

// Takes the attempt from its task, and returns its last record for the caller to store.
AttemptRecord Scheduler::Retire(Job& job, RunningAttempt& attempt, Outcome outcome,
                                std::string_view why) {
  constexpr size_t kMaxWhyBytes = 4096;
  const auto [step, index] = attempt.record.task;
  AttemptRecord record = job.stage(step).RemoveAttempt(index, attempt.record.id).record;
  --job.running_attempts;
  record.ended = now_;
  record.outcome = outcome;
  record.why = why.substr(0, kMaxWhyBytes);
  return record;
}

void Scheduler::Drop(Job& job, RunningAttempt& attempt, Outcome outcome, std::string_view why) {
  effects_.records.emplace_back(Retire(job, attempt, outcome, why));
}

void Scheduler::StopAttempts(Job& job, TaskId task, std::string_view why) {
  std::vector<RunningAttempt>& attempts = job.task(task).attempts;
  while (!attempts.empty()) {
    SendStop(*roster_.Find(attempts.back().worker), job.id(), attempts.back().record.id);
    Drop(job, attempts.back(), Outcome::kStopped, why);
  }
}

void Scheduler::SendStop(const Worker& worker, const std::string& job_id,
                         const std::string& attempt_id) {
  proto::AttemptRef& stop = *Send(worker).mutable_stop();
  stop.set_job_id(job_id);
  stop.set_attempt_id(attempt_id);
}

}  // namespace millrace
