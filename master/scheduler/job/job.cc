#include "master/scheduler/job/job.h"

#include "common/text/units.h"
#include "master/scheduler/job/saving.h"

namespace millrace {

Job::Job(std::shared_ptr<const JobSpec> spec, Cluster& cluster, Health& health)
    : cluster_(cluster),
      health_(health),
      tasks_(std::move(spec)),
      workers_(tasks_.spec(), cluster),
      attempts_(tasks_, workers_, cluster),
      life_(tasks_, cluster),
      backups_(cluster),
      shuffles_(tasks_, workers_, cluster) {}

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
    Task& task = tasks_[TaskId::In(tasks_.WritingStage(), index)];
    if (const Worker* writer = cluster_.roster.Find(task.winner_worker)) {
      AddSetback(task, Setback::Kind::kPartLost, *writer,
                 "the master did not find what it wrote for " + spec().output);
    }
    tasks_.ReopenWriter(index);
  }
  shuffles_.LoseAllMaps();  // The workers dropped the runs when the job was closed.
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
  shuffles_.ForgetWorker(key);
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
  if (is_working()) shuffles_.Announce(/*at_once=*/true);
}

void Job::FlushRecords() {
  const Round* output = tasks_.graph().output();
  if (output == nullptr || output->reads_input()) return;
  Shuffle* reduced = shuffles_.Find(output->spec.sources(0));
  if (reduced != nullptr && reduced->TakePartitionBytesChanged()) {
    cluster_.effects.records.emplace_back(PartitionRecord{id(), reduced->partition_bytes()});
  }
}

void Job::Win(RunningAttempt& attempt, proto::AttemptEnded& ended) {
  const WorkerKey worker = attempt.worker;
  const TaskId id = attempt.record.task;
  if (!ended.result().is_restored()) {
    backups_.NoteWin(tasks_.stage(id.stage_id()), attempt, BytesOf(id));
  }
  AttemptRecord winner = attempts_.Remove(attempt, Outcome::kWon, "");
  winner.result = std::make_shared<proto::Result>(std::move(*ended.mutable_result()));

  if (tasks_.MakesRuns(id) && !shuffles_.Of(id.round).HasHadRunsOf(id.index)) {
    const auto& bytes = ended.partition_bytes();
    shuffles_.Of(id.round).AddPartitionBytes({bytes.data(), static_cast<size_t>(bytes.size())});
  }
  health_.NoteWin(cluster_.roster[worker]);
  BlameOthers(id, worker);
  if (id.stage == StageKind::kMap) readers_paused_until_ = {};
  attempts_.StopAll(id, "another attempt finished first");
  const uint32_t frontier = tasks_.graph().frontier();
  const absl::Status accepted = AcceptResult(winner, worker);
  cluster_.effects.records.emplace_back(std::move(winner));

  if (!accepted.ok()) return Abort(proto::JOB_STATE_FAILED, Message(accepted));
  if (failure_) return AbortIfFailureIsDue();
  if (!tasks_.CurrentStage()) return Gather();
  if (tasks_.graph().frontier() != frontier || tasks_.stage(id.stage_id()).IsComplete()) {
    DropUnneededRounds();
  }
  if (Shuffle* first = shuffles_.Find(0)) first->DiscardSpentRuns();
  shuffles_.Announce(/*at_once=*/false);
}

// The part of a win that a restarted master goes through again.
absl::Status Job::AcceptResult(const AttemptRecord& winner, WorkerKey worker) {
  if (tasks_.Differs(winner)) DropLaterRounds(winner.task);
  tasks_[winner.task].winner_worker = worker;
  RETURN_IF_ERROR(tasks_.Accept(winner));
  shuffles_.NoteWin(winner, worker);
  return absl::OkStatus();
}

// Whatever was made of the map's old runs or totals must not meet what is made of its new ones.
void Job::DropLaterRounds(TaskId changed_map) {
  Graph& graph = tasks_.graph();
  attempts_.StopIf("a map ran again and gave other output", [&](const RunningAttempt& attempt) {
    return attempt.record.task.round > changed_map.round;
  });
  shuffles_.KeepOnly(std::vector<bool>(changed_map.round + 1, true));
  shuffles_.Of(changed_map.round).NoteReducersReopened();
  for (uint32_t later = changed_map.round + 1; later < graph.size(); ++later) {
    RemoveCopies(graph[later]);
  }
  cluster_.Warn("job {} task {}: ran again and gave other output, so its reducers start afresh",
                id(), changed_map.Name());
}

void Job::DropUnneededRounds() {
  Graph& graph = tasks_.graph();
  const Graph::Needs needs = graph.FindNeeds();
  attempts_.StopIf("its round is no longer needed", [&](const RunningAttempt& attempt) {
    return tasks_.MakesRuns(attempt.record.task) && !needs.runs[attempt.record.task.round];
  });
  shuffles_.KeepOnly(needs.runs);
  for (uint32_t round = 0; round < graph.size(); ++round) {
    if (!needs.copies[round] && !needs.runs[round]) RemoveCopies(graph[round]);
  }
}

void Job::RemoveCopies(Round& round) {
  if (!std::exchange(round.has_copies, false)) return;
  for (uint32_t index = 0; index < round.tasks.size(); ++index) ForgetCopy(round, index);
  cluster_.effects.removals.push_back({id(), SavedFolder(spec(), round)});
}

void Job::Gather() {
  CloseWork();
  life_.Gather();
}

void Job::CloseWork() {
  attempts_.EndAll("its job ended");
  shuffles_.ForgetAllWorkers();
  workers_.CloseAll();
}

// How much the task has to read.
uint64_t Job::BytesOf(TaskId id) const { return tasks_[id].split.bytes + shuffles_.BytesFor(id); }

}  // namespace millrace
