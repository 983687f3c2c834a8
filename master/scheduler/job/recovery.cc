// Carrying on after a restart. The store says what had been decided, which is all that any worker
// can have been told; then each worker, as it attaches, says how much of that it has.
#include "common/check.h"
#include "master/scheduler/job/job.h"

namespace millrace {

void Job::Restore(const SavedJob& saved) {
  if (saved.phase.phase > Phase::kPublishing) return life_.Resume(saved.phase);
  const Graph& graph = tasks_.graph();
  for (const AttemptRecord& record : saved.attempts) {
    const bool was_planned = graph.size() > 0;
    const absl::Status replayed = Replay(record);
    if (!replayed.ok()) return Abort(proto::JOB_STATE_FAILED, Message(replayed));
    // Spent runs follow from these sizes. In a job of several rounds they only guide backups.
    if (!was_planned && graph.HasOneRound() && !graph.output()->reads_input()) {
      shuffles_.Of(0).AddPartitionBytes(saved.partition_bytes);
    }
  }
  if (saved.phase.phase == Phase::kWorking) {
    return tasks_.CurrentStage() ? DropUnneededRounds() : Gather();
  }
  // It needed the whole replay, since a publish that finds a part lost sends it back to work.
  CloseWork();
  life_.Resume(saved.phase);
}

void Job::Reconcile(const Worker& worker, const std::set<std::string>* held) {
  if (!is_working() || (held == nullptr && !workers_.Contains(worker.key))) return;
  workers_.OpenAgain(worker);
  shuffles_.Reconcile(worker, held == nullptr ? std::set<std::string>() : *held);
}

// No worker is attached yet, so the orders that this gives go nowhere.
absl::Status Job::Replay(const AttemptRecord& record) {
  const TaskId id = record.task;
  Task& task = tasks_[id];
  Worker* worker = cluster_.roster.FindById(record.worker_id);
  task.attempts_started = std::max(task.attempts_started, record.number + 1);
  if (record.outcome == Outcome::kFailed && !record.blames_worker) ++task.failures;
  // The loss of runs or of a part is not stored, but another attempt at a finished task shows it.
  if (task.finished && tasks_.MakesRuns(id)) {
    shuffles_.Of(id.round).LoseMap(id.index);
  } else if (task.finished) {
    CHECK(id.stage_id() == tasks_.WritingStage());
    tasks_.ReopenWriter(id.index);
    if (Shuffle* first = shuffles_.Find(0)) first->ForgetSpentRuns();
  }
  if (worker != nullptr) workers_.Open(*worker);

  if (record.outcome == Outcome::kRunning) {
    CHECK(worker != nullptr);
    attempts_.Adopt(record, *worker);
    shuffles_.Prepare(id, *worker, record.backup);
  } else if (record.outcome == Outcome::kWon) {
    tasks_.stage(id.stage_id()).NotePace(task.split.bytes, record.ended - record.started);
    RETURN_IF_ERROR(AcceptResult(record, worker == nullptr ? kNoWorker : worker->key));
    if (worker == nullptr && tasks_.MakesRuns(id)) shuffles_.Of(id.round).LoseMap(id.index);
  }
  return absl::OkStatus();
}

}  // namespace millrace
