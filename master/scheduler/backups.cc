// A second attempt for a task that is slow for its size, on a slot that no job has other use for.
#include "master/scheduler/scheduler.h"

namespace millrace {
namespace {

// Below this, an attempt's time says more of chance than of its worker.
constexpr auto kYoungest = std::chrono::seconds(1);
// How many times the expected time is slow: for an attempt, and for its worker to be marked by it.
constexpr int kSlowAttempt = 2;
constexpr int kSlowWorker = 3;

bool AllowsBackups(const Job& job, StageKind step) {
  if (step == StageKind::kReduce)
    return !job.submission().no_reduce_backups() && job.maps().IsComplete();
  return !job.submission().no_map_backups();
}

bool IsSlow(const Job& job, WorkerKey worker) {
  const auto share = job.shares.find(worker);
  return share != job.shares.end() && share->second.slow;
}

}  // namespace

void Scheduler::NotePace(Job& job, const RunningAttempt& winner) {
  Stage& stage = job.stage(winner.record.task.stage);
  const uint64_t bytes = job.BytesOf(winner.record.task);
  const Duration took = now_ - winner.working_since;
  job.shares.at(winner.worker).slow =
      stage.HasPace() && took >= kYoungest && took > kSlowWorker * stage.Expected(bytes);
  stage.NotePace(bytes, took);
}

bool Scheduler::IsStraggling(Job& job, const RunningAttempt& attempt) const {
  const Duration elapsed = now_ - attempt.working_since;
  if (attempt.fetching || elapsed < kYoungest) return false;
  const TaskId task = attempt.record.task;
  const Duration limit = kSlowAttempt * job.stage(task.stage).Expected(job.BytesOf(task));
  // At its rate so far, what is left of it would take longer than the limit.
  const bool lags =
      attempt.fraction > 0 && elapsed * (1 - attempt.fraction) > limit * attempt.fraction;
  return elapsed > limit || lags || IsSlow(job, attempt.worker);
}

void Scheduler::StartBackups(Job& job) {
  const StageKind step = *job.CurrentStage();
  Stage& stage = job.stage(step);
  if (!stage.HasPace() || !AllowsBackups(job, step)) return;
  for (const uint32_t index : stage.running()) {
    if (roster_.free().empty()) return;
    const Task& task = stage[index];
    if (task.backed_up || !IsStraggling(job, task.attempts.front())) continue;
    const auto fit = std::ranges::find_if(roster_.free(), [&](const auto& free) {
      const WorkerKey key = free.second->key;
      return key != task.attempts.front().worker && !IsSlow(job, key) &&
             std::ranges::count(task.failed_on, key) == 0;
    });
    if (fit != roster_.free().end()) Start(job, {step, index}, *fit->second);
  }
}

}  // namespace millrace
