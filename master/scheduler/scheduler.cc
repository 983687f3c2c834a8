// Jobs, from submission to their end.
#include "master/scheduler/scheduler.h"

#include "common/check.h"
#include "common/text/units.h"
#include "master/limits.h"

namespace millrace {

void Scheduler::Submit(std::shared_ptr<const JobSpec> spec, Time now) {
  now_ = now;
  AddJob(std::move(spec));
  Assign();
}

void Scheduler::Cancel(const std::string& job_id, Time now) {
  now_ = now;
  if (Job* job = FindJob(job_id)) Abort(*job, proto::JOB_STATE_CANCELLED, "");
}

void Scheduler::Fail(const std::string& job_id, const std::string& why, Time now) {
  now_ = now;
  if (Job* job = FindJob(job_id)) Abort(*job, proto::JOB_STATE_FAILED, why);
}

void Scheduler::CommitStepDone(const std::string& job_id, CommitStep::Kind kind,
                               const absl::Status& status, Time now) {
  now_ = now;
  Job* job = FindJob(job_id);
  if (job == nullptr) return;
  if (kind == CommitStep::Kind::kGather && job->phase == Phase::kReleasing) {
    return AddCommitStep(*job, CommitStep::Kind::kRelease);
  }
  if (kind == CommitStep::Kind::kGather) job->verdict = job->MakeStatus(now_);
  if (kind != CommitStep::Kind::kRelease) {
    job->verdict.set_state(status.ok() ? proto::JOB_STATE_SUCCEEDED : proto::JOB_STATE_FAILED);
    job->verdict.set_error(Message(status));
    const bool publishes = kind == CommitStep::Kind::kGather && status.ok();
    EnterPhase(*job, publishes ? Phase::kPublishing : Phase::kReleasing);
    return AddCommitStep(*job, publishes ? CommitStep::Kind::kPublish : CommitStep::Kind::kRelease);
  }
  if (!status.ok())
    job->verdict.add_warnings("the job's hidden folder remains: " + Message(status));
  End(*job);
}

void Scheduler::PartsLost(const std::string& job_id, const std::vector<uint32_t>& parts,
                          const std::string& why, Time now) {
  now_ = now;
  Job* job = FindJob(job_id);
  if (job == nullptr) return;
  if (job->phase != Phase::kGathering || ++job->failed_gathers == kMaxFailedGathers) {
    const absl::Status lost = absl::DataLossError(
        fmt::format("{}\nparts were lost {} times; write to a file system that keeps what is "
                    "written and renamed, and that nothing else cleans",
                    why, job->failed_gathers));
    return CommitStepDone(job_id, CommitStep::Kind::kGather, lost, now);
  }
  effects_.warnings.push_back(
      fmt::format("job {}: {}; making {} of its parts again", job_id, why, parts.size()));
  job->phase = Phase::kWorking;
  for (const uint32_t index : parts) LosePart(*job, index);
  // The workers dropped the job's runs when it was closed.
  for (uint32_t map = 0; map < job->maps().size(); ++map) {
    if (job->MakesRuns({StageKind::kMap, map}) && job->maps()[map].finished) LoseMap(*job, map);
  }
  if (!job->CurrentStage()) Gather(*job);
  Assign();
}

void Scheduler::Tick(Time now) {
  now_ = now;
  ReviewWorkers();
  for (Job& job : jobs_) {
    CheckDeadline(job);
    if (job.phase == Phase::kWorking && job.failure) FailUnlessEarlierMapsRun(job);
    if (job.phase == Phase::kWorking) Announce(job, /*at_once=*/true);
  }
  Assign();
  for (Job& job : jobs_) {
    if (job.phase == Phase::kWorking && !job.failure) StartBackups(job);
  }
}

Effects Scheduler::TakeEffects() {
  for (Job& job : jobs_) {
    if (std::exchange(job.partition_bytes_changed, false)) {
      effects_.records.emplace_back(PartitionRecord{job.id(), job.partition_bytes});
    }
  }
  return std::exchange(effects_, {});
}

std::optional<proto::JobStatus> Scheduler::Status(const std::string& job_id, Time now) const {
  const Job* job = FindJob(job_id);
  if (job == nullptr) return std::nullopt;
  return StatusOf(*job, now);
}

Job& Scheduler::AddJob(std::shared_ptr<const JobSpec> spec) {
  const auto job = jobs_.emplace(jobs_.end(), std::move(spec));
  CHECK(jobs_by_id_.emplace(job->id(), job).second);
  return *job;
}

Job* Scheduler::FindJob(const std::string& id) const {
  const auto found = jobs_by_id_.find(id);
  return found == jobs_by_id_.end() ? nullptr : &*found->second;
}

Job* Scheduler::FindWorkingJob(const std::string& id) const {
  Job* job = FindJob(id);
  return job != nullptr && job->phase == Phase::kWorking ? job : nullptr;
}

void Scheduler::Gather(Job& job) {
  CloseWork(job);
  job.phase = Phase::kGathering;
  AddCommitStep(job, CommitStep::Kind::kGather);
}

void Scheduler::LosePart(Job& job, uint32_t index) {
  Stage& writers = job.stage(job.WritingStage());
  job.tally.Withdraw(writers[index].counts);
  writers.Reopen(index);
  job.spent = {};
  job.partitions_discarded = 0;
  job.needs_placement = true;
}

void Scheduler::Abort(Job& job, proto::JobState state, const std::string& error,
                      const std::string& crashed_task) {
  if (job.phase > Phase::kGathering) return;
  job.verdict = job.MakeStatus(now_);
  job.verdict.set_state(state);
  job.verdict.set_error(error);
  job.verdict.set_crashed_task(crashed_task);
  // A job that is being gathered is closed already, and is released when that step is done.
  if (job.phase == Phase::kWorking) {
    CloseWork(job);
    AddCommitStep(job, CommitStep::Kind::kRelease);
  }
  EnterPhase(job, Phase::kReleasing);
}

void Scheduler::CloseWork(Job& job) {
  for (Stage& stage : job.stages) {
    while (!stage.running().empty()) {
      Drop(job, stage[*stage.running().begin()].attempts.back(), Outcome::kStopped,
           "its job ended");
    }
  }
  for (const auto& [key, share] : std::exchange(job.shares, {})) {
    for (const uint32_t map : share.maps) job.maps()[map].home = kNoWorker;
    Worker& worker = *roster_.Find(key);
    Send(worker).mutable_close_job()->set_job_id(job.id());
    DismissIfDrained(worker);
  }
  job.log_readers = job.pages_announced = 0;
}

void Scheduler::EnterPhase(Job& job, Phase phase) {
  job.phase = phase;
  effects_.records.emplace_back(PhaseRecord{phase, job.verdict});
}

void Scheduler::AddCommitStep(const Job& job, CommitStep::Kind kind) {
  effects_.commit_steps.push_back(
      {kind, job.id(), kind == CommitStep::Kind::kRelease ? std::vector<Part>() : job.MakeParts()});
}

void Scheduler::End(Job& job) {
  job.verdict.set_seconds(job.MakeStatus(now_).seconds());
  EnterPhase(job, Phase::kEnded);
  jobs_.erase(jobs_by_id_.extract(job.id()).mapped());
}

void Scheduler::CheckDeadline(Job& job) {
  using std::chrono::milliseconds;
  const uint64_t timeout_ms = job.submission().timeout_ms();
  const int64_t age_ms = floor<milliseconds>(now_ - job.spec->submitted).count();
  if (timeout_ms == 0 || std::cmp_less(age_ms, timeout_ms)) return;
  Abort(job, proto::JOB_STATE_CANCELLED,
        fmt::format("the job did not end within its --timeout of {}",
                    FormatDuration(milliseconds(timeout_ms))));
}

proto::JobStatus Scheduler::StatusOf(const Job& job, Time now) const {
  proto::JobStatus status = job.MakeStatus(now);
  if (job.phase == Phase::kWorking && job.running_attempts == 0) {
    status.set_waiting_for(WaitingFor());
  }
  return status;
}

std::string Scheduler::WaitingFor() const {
  if (options_.awaited_workers > 0) return "";  // They are starting up, which is no news.
  if (roster_.attached() == 0) return "a worker: none is attached; start mr-worker";
  if (roster_.usable() == 0) return "a worker: all are shutting down; start another mr-worker";
  return roster_.free().empty() ? "a free slot" : "a worker on which its task has not failed";
}

}  // namespace millrace
