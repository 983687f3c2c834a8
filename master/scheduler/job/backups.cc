#include "master/scheduler/job/backups.h"

#include "master/scheduler/job/retries.h"

namespace millrace {
namespace {

// Below this, an attempt's time says more of chance than of its worker.
constexpr auto kYoungest = std::chrono::seconds(1);
// How many times the expected time is slow: for an attempt, and for its worker to be marked by it.
constexpr int kSlowAttempt = 2;
constexpr int kSlowWorker = 3;
constexpr auto kStall = std::chrono::seconds(3);

}  // namespace

void Backups::NoteWin(Stage& stage, const RunningAttempt& winner, uint64_t bytes) {
  const Duration took = cluster_.now - winner.working_since;
  slow_workers_.erase(winner.worker);
  if (stage.HasPace() && took >= kYoungest && took > kSlowWorker * stage.Expected(bytes)) {
    slow_workers_.insert(winner.worker);
  }
  stage.NotePace(bytes, took);
}

bool Backups::IsStalled(const RunningAttempt& attempt) { return attempt.silent >= kStall; }

Worker* Backups::ChooseWorker(const Stage& stage, const Task& task, uint64_t bytes) const {
  if (task.backed_up || !IsStraggling(stage, task.attempts.front(), bytes)) return nullptr;
  if (MustRunAlone(task)) return nullptr;
  return cluster_.roster.FindFree([&](const Worker& worker) {
    return worker.key != task.attempts.front().worker && !slow_workers_.contains(worker.key) &&
           !AvoidsWorker(task, worker);
  });
}

bool Backups::IsStraggling(const Stage& stage, const RunningAttempt& attempt,
                           uint64_t bytes) const {
  if (IsStalled(attempt)) return true;
  const Duration elapsed = cluster_.now - attempt.working_since;
  if (!stage.HasPace() || attempt.fetching || elapsed < kYoungest) return false;
  const Duration limit = kSlowAttempt * stage.Expected(bytes);
  // At its rate so far, what is left of it would take longer than the limit.
  const bool lags =
      attempt.fraction > 0 && elapsed * (1 - attempt.fraction) > limit * attempt.fraction;
  return elapsed > limit || lags || slow_workers_.contains(attempt.worker);
}

}  // namespace millrace
