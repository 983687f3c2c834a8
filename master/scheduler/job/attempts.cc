#include "master/scheduler/job/attempts.h"

#include "master/scheduler/job/retries.h"

namespace millrace {

RunningAttempt* Attempts::Find(const Slot& slot) {
  if (!slot.task) return nullptr;
  return tasks_.stage(slot.task->stage).FindAttempt(slot.task->index, slot.attempt_id);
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
  if (id.stage == StageKind::kMap && tasks_.stage(StageKind::kCut).size() > 0) {
    workers_.SendCutPoints(worker, tasks_.cut_points());
  }
  proto::StartAttempt& start = *cluster_.Send(worker).mutable_start();
  start.set_job_id(record.job_id);
  *start.mutable_task() = tasks_.MakeTask(record);

  Adopt(record, worker);
  cluster_.effects.records.emplace_back(std::move(record));
}

void Attempts::Adopt(const AttemptRecord& record, Worker& worker) {
  tasks_.stage(record.task.stage).AddAttempt({record, worker.key, record.started}).fetching =
      record.task.stage == StageKind::kReduce;
  ++running_;
  worker.slots[record.slot] = {record.job_id, record.id, record.task,
                               AloneUntil(tasks_[record.task], record.started), cluster_.now};
  cluster_.roster.Reindex(worker);
}

AttemptRecord Attempts::Remove(RunningAttempt& attempt, Outcome outcome, std::string_view why) {
  constexpr size_t kMaxWhyBytes = 4096;
  const auto [stage, index] = attempt.record.task;
  AttemptRecord record = tasks_.stage(stage).RemoveAttempt(index, attempt.record.id).record;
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

void Attempts::StopIf(StageKind kind, std::string_view why,
                      const std::function<bool(const RunningAttempt&)>& is_unwanted) {
  Stage& stage = tasks_.stage(kind);
  for (const uint32_t index : absl::btree_set(stage.running())) {
    std::vector<RunningAttempt>& attempts = stage[index].attempts;
    for (size_t i = attempts.size(); i-- > 0;) {
      if (is_unwanted(attempts[i])) Stop(attempts[i], why);
    }
  }
}

void Attempts::EndAll(std::string_view why) {
  for (Stage& stage : tasks_.stages()) {
    while (!stage.running().empty()) {
      End(stage[*stage.running().begin()].attempts.back(), Outcome::kStopped, why);
    }
  }
}

}  // namespace millrace
