#include "master/scheduler/job/attempts.h"

#include "master/scheduler/job/retries.h"

namespace millrace {

RunningAttempt* Attempts::Find(const Slot& slot) {
  Stage* stage = slot.task ? tasks_.graph().FindStage(slot.task->stage_id()) : nullptr;
  return stage == nullptr ? nullptr : stage->FindAttempt(slot.task->index, slot.attempt_id);
}

void Attempts::Start(TaskId id, Worker& worker) {
  Task& task = tasks_[id];
  AttemptRecord record;
  record.job_id = workers_.job_id();
  record.task = id;
  record.number = task.attempts_started++;
  record.id = fmt::format("{}-{}-{}", id.Name(), cluster_.options.incarnation, record.number);
  record.worker_id = worker.hello.worker_id();
  record.address = worker.hello.address();
  record.slot = worker.FirstFreeSlot();
  record.backup = !task.attempts.empty();
  record.started = cluster_.now;

  workers_.Open(worker);
  if (id.stage == StageKind::kMap) {
    const Round& round = tasks_.graph()[id.round];
    if (round.cuts.size() > 0) workers_.SendCutPoints(worker, round.shuffle, round.cut_points);
  }
  *cluster_.Send(worker).mutable_start() = tasks_.MakeOrder(record);

  Adopt(record, worker);
  cluster_.effects.records.emplace_back(std::move(record));
}

void Attempts::Adopt(const AttemptRecord& record, Worker& worker) {
  tasks_.stage(record.task.stage_id()).AddAttempt({record, worker.key, record.started}).fetching =
      !tasks_.SourcesOf(record.task).empty();
  busy_stages_.insert(record.task.stage_id());
  ++running_;
  worker.slots[record.slot] = {record.job_id, record.id, record.task,
                               AloneUntil(tasks_[record.task], record.started), cluster_.now};
  cluster_.roster.Reindex(worker);
}

AttemptRecord Attempts::Remove(RunningAttempt& attempt, Outcome outcome, std::string_view why) {
  constexpr size_t kMaxWhyBytes = 4096;
  const TaskId id = attempt.record.task;
  Stage& stage = tasks_.stage(id.stage_id());
  AttemptRecord record = stage.RemoveAttempt(id.index, attempt.record.id).record;
  if (stage.running().empty()) busy_stages_.erase(id.stage_id());
  --running_;
  record.ended = cluster_.now;
  record.outcome = outcome;
  record.why = why.substr(0, kMaxWhyBytes);
  return record;
}

void Attempts::End(RunningAttempt& attempt, Outcome outcome, std::string_view why) {
  cluster_.effects.records.emplace_back(Remove(attempt, outcome, why));
}

void Attempts::Stop(RunningAttempt& attempt, std::string_view why) {
  cluster_.SendStop(cluster_.roster[attempt.worker], attempt.record.job_id, attempt.record.id);
  End(attempt, Outcome::kStopped, why);
}

void Attempts::StopAll(TaskId id, std::string_view why) {
  std::vector<RunningAttempt>& attempts = tasks_[id].attempts;
  while (!attempts.empty()) Stop(attempts.back(), why);
}

void Attempts::StopIf(std::string_view why,
                      const std::function<bool(const RunningAttempt&)>& is_unwanted) {
  for (const StageId id : std::set(busy_stages_)) {
    Stage& stage = tasks_.stage(id);
    for (const uint32_t index : absl::btree_set(stage.running())) {
      std::vector<RunningAttempt>& attempts = stage[index].attempts;
      for (size_t i = attempts.size(); i-- > 0;) {
        if (is_unwanted(attempts[i])) Stop(attempts[i], why);
      }
    }
  }
}

void Attempts::EndAll(std::string_view why) {
  while (!busy_stages_.empty()) {
    Stage& stage = tasks_.stage(*busy_stages_.begin());
    End(stage[*stage.running().begin()].attempts.back(), Outcome::kStopped, why);
  }
}

}  // namespace millrace
