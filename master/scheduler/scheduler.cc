// The events that concern jobs. worker_events.cc has those that come from workers.
#include "master/scheduler/scheduler.h"

namespace millrace {

Scheduler::Scheduler(const SchedulerOptions& options, const SavedState& saved, Time now)
    : cluster_{options, now}, awaits_workers_(options.private_workers > 0) {
  for (const proto::Hello& hello : saved.workers) cluster_.roster.Add(hello, now);
  for (const SavedJob& job : saved.jobs) jobs_.Add(job.spec, cluster_, health_).Restore(job);
  cluster_.effects.warnings.clear();  // They were given when these things happened.
}

void Scheduler::Submit(std::shared_ptr<const JobSpec> spec, Time now) {
  cluster_.now = now;
  jobs_.Add(std::move(spec), cluster_, health_);
  Settle();
}

void Scheduler::Cancel(const std::string& job_id, Time now) {
  cluster_.now = now;
  if (Job* job = jobs_.Find(job_id)) job->Abort(proto::JOB_STATE_CANCELLED, "");
  Settle();
}

void Scheduler::Fail(const std::string& job_id, const std::string& why, Time now) {
  cluster_.now = now;
  if (Job* job = jobs_.Find(job_id)) job->Abort(proto::JOB_STATE_FAILED, why);
  Settle();
}

void Scheduler::CommitStepDone(const std::string& job_id, CommitStep::Kind kind,
                               const absl::Status& status, Time now) {
  cluster_.now = now;
  Job* job = jobs_.Find(job_id);
  if (job == nullptr) return;
  job->CommitStepDone(kind, status);
  if (job->phase() != Phase::kEnded) return;
  turns_.Forget(*job);
  jobs_.Remove(job_id);
}

void Scheduler::PartsLost(const std::string& job_id, const std::vector<uint32_t>& parts,
                          const std::string& why, Time now) {
  cluster_.now = now;
  if (Job* job = jobs_.Find(job_id)) job->PartsLost(parts, why);
  Settle();
}

void Scheduler::Tick(Time now) {
  cluster_.now = now;
  ReviewWorkers();
  for (Job& job : jobs_) job.Tick();
  Settle();
  for (Job& job : jobs_) job.StartBackups();
  turns_.Preempt();
}

Effects Scheduler::TakeEffects() {
  for (Job& job : jobs_) job.FlushRecords();
  return std::exchange(cluster_.effects, {});
}

std::optional<proto::JobStatus> Scheduler::Status(const std::string& job_id, Time now) const {
  const Job* job = jobs_.Find(job_id);
  if (job == nullptr) return std::nullopt;
  proto::JobStatus status = job->MakeStatus(now);
  if (job->is_working() && job->running_attempts() == 0) status.set_waiting_for(WaitingFor());
  return status;
}

// What follows from any event that may have freed a slot, a worker or a task.
void Scheduler::Settle() {
  DismissDrainedWorkers();
  if (!awaits_workers_) turns_.FillFreeSlots();
}

std::string Scheduler::WaitingFor() const {
  const Roster& roster = cluster_.roster;
  if (awaits_workers_) return "";  // They are starting up, which is no news.
  if (roster.attached() == 0) return "a worker: none is attached; start mr-worker";
  if (roster.usable() == 0) return "a worker: all are shutting down; start another mr-worker";
  if (roster.Idlest() == nullptr) return "a free slot";
  return "a worker that suits its task; mrctl workers tells of any trouble";
}

}  // namespace millrace
