// Carrying on after a restart. The store says what had been decided, which is all that any worker
// can have been told; then each worker, as it attaches, says how much of that it has.
#include "common/check.h"
#include "master/scheduler/attempt_id.h"
#include "master/scheduler/scheduler.h"

namespace millrace {

Scheduler::Scheduler(const SchedulerOptions& options, const SavedState& saved, Time now)
    : options_(options), now_(now) {
  for (const proto::Hello& hello : saved.workers) roster_.Add(hello, now);
  for (const SavedJob& job : saved.jobs) Restore(job);
  effects_.warnings.clear();  // They were given when these things happened.
}

void Scheduler::Restore(const SavedJob& saved) {
  Job& job = AddJob(saved.spec);
  if (saved.phase.phase != Phase::kWorking) {
    job.phase = saved.phase.phase;
    job.verdict = saved.phase.verdict;
    if (job.phase == Phase::kPublishing) RestoreWinners(job, saved);
    AddCommitStep(job, job.phase == Phase::kPublishing ? CommitStep::Kind::kPublish
                                                       : CommitStep::Kind::kRelease);
    effects_.commit_steps.back().is_resumed = true;
    return;
  }
  job.partition_bytes = saved.partition_bytes;
  for (const AttemptRecord& record : saved.attempts) {
    const absl::Status replayed = Replay(job, record);
    if (!replayed.ok()) return Abort(job, proto::JOB_STATE_FAILED, Message(replayed));
  }
  if (!job.CurrentStage()) Gather(job);
}

// The work of a job that is being published is over, and only its list of parts is still wanted.
void Scheduler::RestoreWinners(Job& job, const SavedJob& saved) {
  for (const AttemptRecord& record : saved.attempts) {
    if (record.outcome != Outcome::kWon) continue;
    if (job.task(record.task).finished) job.stage(record.task.stage).Reopen(record.task.index);
    job.Accept(record).IgnoreError();
  }
}

absl::Status Scheduler::Replay(Job& job, const AttemptRecord& record) {
  const auto [step, index] = record.task;
  Task& task = job.task(record.task);
  Worker* worker = roster_.FindById(record.worker_id);
  task.attempts_started = std::max(task.attempts_started, record.number + 1);
  if (record.outcome == Outcome::kFailed) ++task.failures;
  // The loss of runs or of a part is not stored, but another attempt at a finished task shows it.
  if (task.finished) {
    CHECK(step >= StageKind::kMap);
    job.MakesRuns(record.task) ? LoseMap(job, index) : LosePart(job, index);
  }
  if (worker != nullptr) job.shares.try_emplace(worker->key);

  if (record.outcome == Outcome::kRunning) {
    CHECK(worker != nullptr);
    Occupy(job, record, *worker);
    if (step == StageKind::kReduce && !record.backup) SetHome(job, index, worker->key);
  } else if (record.outcome == Outcome::kWon) {
    job.stage(step).NotePace(task.split.bytes, record.ended - record.started);
    RETURN_IF_ERROR(AcceptResult(job, record, worker == nullptr ? kNoWorker : worker->key));
    if (worker == nullptr && job.MakesRuns(record.task)) LoseMap(job, index);
  }
  return absl::OkStatus();
}

void Scheduler::Reconcile(Worker& worker, const Greeting& greeting) {
  Holdings running;
  Holdings held;  // A map whose end the worker has not seen acknowledged may be in either list.
  for (const proto::Holdings& page : greeting.holdings) {
    const auto& attempts = page.running_attempts();
    const auto& finished = page.finished_map_attempts();
    running[page.job_id()].insert(attempts.begin(), attempts.end());
    held[page.job_id()].insert(attempts.begin(), attempts.end());
    held[page.job_id()].insert(finished.begin(), finished.end());
  }
  ReconcileSlots(worker, running);
  for (const auto& [job_id, attempts] : held) {
    if (FindWorkingJob(job_id) == nullptr) Send(worker).mutable_close_job()->set_job_id(job_id);
  }
  for (Job& job : jobs_) {
    const bool concerned = job.shares.contains(worker.key) || held.contains(job.id());
    if (job.phase == Phase::kWorking && concerned) ReconcileShare(job, worker, held[job.id()]);
  }
}

void Scheduler::ReconcileSlots(Worker& worker, const Holdings& running) {
  std::erase_if(worker.slots, [&](const auto& taken) {
    const Slot& slot = taken.second;
    const auto of_job = running.find(slot.job_id);
    if (of_job != running.end() && of_job->second.contains(slot.attempt_id)) return false;
    const auto [job, attempt] = FindWanted(slot);
    if (attempt != nullptr) Drop(*job, *attempt, Outcome::kLost, "it never reached its worker");
    return true;
  });
  for (const auto& [job_id, attempts] : running) {
    const Job* job = FindWorkingJob(job_id);
    for (const std::string& id : attempts) {
      auto slot = worker.FindSlot(job_id, id);
      if (slot == worker.slots.end()) {
        slot = worker.slots.emplace(worker.FirstFreeSlot(), Slot{job_id, id, std::nullopt}).first;
      }
      const bool won = job != nullptr && FindMapWonBy(*job, id);
      if (!won && FindWanted(slot->second).second == nullptr) SendStop(worker, job_id, id);
    }
  }
}

// Opens the job afresh, since a new stream takes nothing of the old one for granted.
void Scheduler::ReconcileShare(Job& job, const Worker& worker, const std::set<std::string>& held) {
  Share& share = job.shares[worker.key];
  for (const uint32_t map : std::vector(share.maps.begin(), share.maps.end())) {
    if (!held.contains(job.maps()[map].winner)) LoseMap(job, map);
  }
  share.has_cut_points = false;
  share.pages_sent = 0;
  SendOpenJob(job, worker);
  job.log.Seal();
  if (!share.partitions.empty()) SendPrefetch(job, worker);
  const bool reduces = std::ranges::any_of(worker.slots, [&](const auto& taken) {
    const Slot& slot = taken.second;
    return slot.job_id == job.id() && slot.task && slot.task->stage == StageKind::kReduce;
  });
  if (reduces || share.reads_log) SendLog(job, worker);
}

}  // namespace millrace
