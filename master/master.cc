#include "master/master.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <ctime>
#include <thread>

#include "common/log.h"
#include "common/system/crash_point.h"
#include "common/system/identity.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kTickPeriod = 100ms;
constexpr auto kStoreRetryPeriod = 1s;

Duration SinceBoot() {
  timespec time = {};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
}

Claimant ClaimantFor(const MasterOptions& options) {
  if (options.is_private()) return {fmt::format("an mrctl run on {}", HostName()), true};
  return {
      fmt::format("the master on {} whose state is in {}", HostName(), options.state_dir.native()),
      false};
}

absl::Status NoSuchJob(const std::string& id) {
  return absl::NotFoundError(fmt::format("there is no job {}; mrctl jobs lists them", id));
}

void LogAttempt(const AttemptRecord& attempt) {
  if (!attempt.went_wrong()) return;
  LogWarning("job {} task {} attempt {} on worker {} {}: {}", attempt.job_id, attempt.task.Name(),
             attempt.id, attempt.worker_id, NameOf(attempt.outcome), attempt.why);
}

// What stays goes with the claim, at the job's end.
void RemoveSavedRuns(const std::string& folder, const std::shared_ptr<Output>& output,
                     const std::shared_ptr<std::mutex>& claim_mutex) {
  const std::lock_guard claim(*claim_mutex);
  output->RemoveSavedRuns(folder).IgnoreError();
}

}  // namespace

Time Now() {
  static const Time boot = floor<Duration>(std::chrono::system_clock::now()) - SinceBoot();
  return boot + SinceBoot();
}

absl::StatusOr<Master*> Master::Open(const MasterOptions& options) {
  const Retention retention;
  ASSIGN_OR_RETURN(auto store, options.is_private() ? JobStore::OpenInMemory(retention)
                                                    : JobStore::Open(options.state_dir, retention));
  ASSIGN_OR_RETURN(auto blobs,
                   BlobStore::Open(options.blob_dir, {.capacity_bytes = retention.blob_bytes,
                                                      .durable = !options.is_private()}));
  RETURN_IF_ERROR(ReleaseUnadmitted(*store));
  ASSIGN_OR_RETURN(const SavedState saved, store->Load());
  return new Master(options, std::move(store), std::move(blobs), saved);
}

Master::Master(const MasterOptions& options, std::unique_ptr<JobStore> store,
               std::unique_ptr<BlobStore> blobs, const SavedState& saved)
    : options_(options),
      claimant_(ClaimantFor(options)),
      store_(std::move(store)),
      blobs_(std::move(blobs)),
      scratch_(options.scratch_dir),
      scheduler_({store_->incarnation(), options.worker_timeout, options.private_workers}, saved,
                 Now()) {
  for (const SavedJob& job : saved.jobs) {
    live_jobs_[job.spec->id].admitted = {job.spec, blobs_->Keep(BlobsOf(job.spec->submission)),
                                         Output::Of(job.spec, claimant_, *store_)};
    LogInfo("job {} carries on", job.spec->id);
  }
}

void Master::Start() {
  std::thread(&Master::Run, this).detach();
  if (!options_.is_private()) std::thread(&Master::SweepScratch, this).detach();
}

// A client that is killed, or that detaches, leaves its folder behind.
void Master::SweepScratch() {
  constexpr auto kPatience = std::chrono::minutes(10);  // Longer than a client waits for a restart.
  while (true) {
    scratch_.Sweep(LiveJobIds(), kPatience);
    std::this_thread::sleep_for(kPatience / 10);
  }
}

void Master::Dissolve() {
  std::unique_lock lock(mutex_);
  dissolving_ = true;
  jobs_changed_.wait(lock, [&] { return requests_.empty(); });
  for (const auto& [id, job] : live_jobs_) scheduler_.Cancel(id, Now());
  WakeIfNeeded();
  jobs_changed_.wait(lock, [&] { return live_jobs_.empty(); });
  lock.unlock();
  scratch_.RemoveAll();
  RemoveTree(options_.blob_dir).IgnoreError();
  rmdir(options_.state_dir.c_str());
}

absl::StatusOr<proto::JobStatus> Master::Submit(const proto::Submission& submission) {
  const std::string& request = submission.request_id();
  std::unique_lock lock(mutex_);
  jobs_changed_.wait(lock, [&] { return !requests_.contains(request); });
  if (dissolving_) return absl::UnavailableError("the master is stopping");
  requests_.insert(request);
  lock.unlock();

  const absl::StatusOr<std::string> id = FindOrAdmit(submission);

  lock.lock();
  requests_.erase(request);
  lock.unlock();
  jobs_changed_.notify_all();
  RETURN_IF_ERROR(id.status());
  return Status(*id);
}

absl::StatusOr<std::string> Master::FindOrAdmit(const proto::Submission& submission) {
  ASSIGN_OR_RETURN(const auto earlier, store_->FindRequest(submission.request_id()));
  if (earlier) return *earlier;
  if (const std::lock_guard lock(mutex_); live_jobs_.size() + requests_.size() > kMaxLiveJobs) {
    return absl::ResourceExhaustedError(fmt::format(
        "the master already has {} jobs queued or running; wait for some, or cancel them",
        kMaxLiveJobs));
  }
  ASSIGN_OR_RETURN(AdmittedJob job, Admit(submission, Now(), claimant_, *store_, *blobs_));
  const std::shared_ptr<const JobSpec> spec = job.spec;
  LogInfo("job {} accepted: {}, from {} file{} of {} bytes, to {}", spec->id,
          submission.settings().job_name(), spec->input.input_files(),
          spec->input.input_files() == 1 ? "" : "s", spec->input.input_bytes(), spec->output);

  const std::lock_guard lock(mutex_);
  live_jobs_[spec->id].admitted = std::move(job);
  scheduler_.Submit(spec, Now());
  WakeIfNeeded();
  return spec->id;
}

absl::StatusOr<proto::JobStatus> Master::Status(const std::string& job_id,
                                                std::chrono::milliseconds patience) {
  ASSIGN_OR_RETURN(proto::JobStatus status, StatusWithoutUsage(job_id, patience));
  // A store that cannot be read must not hide the status, which may be what says so.
  *status.mutable_usage() = store_->UsageOf(job_id).value_or(proto::Usage());
  return status;
}

absl::StatusOr<proto::JobStatus> Master::StatusWithoutUsage(const std::string& job_id,
                                                            std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  const auto is_over = [&] { return !live_jobs_.contains(job_id); };
  if (patience > 0ms) jobs_changed_.wait_for(lock, patience, is_over);
  if (!is_over()) {
    proto::JobStatus status =
        scheduler_.Status(job_id, Now()).value_or(live_jobs_.at(job_id).last_status);
    if (!store_health_.ok()) status.set_waiting_for("the master's disk: " + Message(store_health_));
    return status;
  }
  lock.unlock();
  ASSIGN_OR_RETURN(const std::optional<proto::JobStatus> ended, store_->FindEnded(job_id));
  if (ended) return *ended;
  return NoSuchJob(job_id);
}

absl::StatusOr<std::string> Master::CompleteId(const std::string& typed) const {
  constexpr size_t kShortestId = 4;
  constexpr size_t kMostIdsNamed = 5;
  ASSIGN_OR_RETURN(std::vector<std::string> ids, store_->JobIds());
  std::erase_if(ids,
                [&](const auto& id) { return !id.starts_with(typed) && !id.ends_with(typed); });
  if (ids.empty()) return NoSuchJob(typed);
  if (typed.size() < kShortestId) {
    return absl::InvalidArgumentError(
        fmt::format("give at least {} characters of the job's id", kShortestId));
  }
  if (ids.size() == 1) return ids.front();
  const size_t count = ids.size();
  ids.erase(ids.begin(), ids.end() - static_cast<int>(std::min(count, kMostIdsNamed)));
  return absl::InvalidArgumentError(fmt::format("{} jobs match {}, such as {}; give more of the id",
                                                count, typed, absl::StrJoin(ids, ", ")));
}

void Master::Cancel(const std::string& job_id) {
  const std::lock_guard lock(mutex_);
  scheduler_.Cancel(job_id, Now());
  WakeIfNeeded();
}

std::vector<WorkerView> Master::ListWorkers() {
  const std::lock_guard lock(mutex_);
  return scheduler_.ListWorkers();
}

absl::StatusOr<std::vector<WorkerView>> Master::ListWorkersWithLost() {
  ASSIGN_OR_RETURN(const std::vector<LostWorker> lost, store_->LostWorkers(Now() - 24h));
  std::vector<WorkerView> workers = ListWorkers();
  for (const auto& [hello, loss] : lost) workers.push_back({hello, "lost", loss, loss.time});
  return workers;
}

std::optional<LiveReport> Master::FindLiveReport(const AttemptRecord& attempt) {
  const std::lock_guard lock(mutex_);
  const LiveReport* report = scheduler_.FindLiveReport(attempt);
  return report == nullptr ? std::nullopt : std::optional(*report);
}

std::vector<std::string> Master::LiveJobIds() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> ids;
  for (const auto& [id, job] : live_jobs_) ids.push_back(id);
  return ids;
}

Totals Master::ReadTotals() {
  const std::lock_guard lock(mutex_);
  totals_.store_writable = store_health_.ok();
  return totals_;
}

std::optional<LinkId> Master::Attach(const Greeting& greeting, std::shared_ptr<Outbox> outbox) {
  const std::lock_guard lock(mutex_);
  const LinkId link = ++last_link_;
  if (!scheduler_.Attach(link, greeting, Now())) return std::nullopt;
  outboxes_[link] = std::move(outbox);
  WakeIfNeeded();
  return link;
}

void Master::Hear(LinkId link, proto::WorkerMessage message) {
  const std::lock_guard lock(mutex_);
  scheduler_.Hear(link, std::move(message), Now());
  WakeIfNeeded();
}

void Master::Detach(LinkId link) {
  const std::lock_guard lock(mutex_);
  outboxes_.erase(link);
  scheduler_.Detach(link, Now());
  WakeIfNeeded();
}

absl::StatusOr<std::vector<std::string>> Master::BeginUploads(const std::string& job_id,
                                                              std::span<const std::string> urls) {
  std::unique_lock lock(mutex_);
  const auto job = live_jobs_.find(job_id);
  if (job == live_jobs_.end()) return absl::AbortedError("its job has ended");
  const std::shared_ptr<Output> output = job->second.admitted.output;
  lock.unlock();
  return output->BeginUploads(urls);
}

void Master::LoseBlob(const std::string& sha256, const absl::Status& why) {
  const std::string error =
      fmt::format("the master has lost one of the job's files: {}; submit it again", Message(why));
  const std::lock_guard lock(mutex_);
  for (const auto& [id, job] : live_jobs_) {
    const std::vector<proto::Blob> needed = BlobsOf(job.admitted.spec->submission);
    if (std::ranges::count(needed, sha256, &proto::Blob::sha256) > 0) {
      scheduler_.Fail(id, error, Now());
    }
  }
  WakeIfNeeded();
}

void Master::WakeIfNeeded() {
  if (scheduler_.HasEffects()) has_effects_.notify_one();
}

// Events that come during one write share the next, so a busy master syncs less for each.
void Master::Run() {
  auto next_tick = std::chrono::steady_clock::now();
  while (true) {
    std::unique_lock lock(mutex_);
    has_effects_.wait_until(lock, next_tick, [&] { return scheduler_.HasEffects(); });
    if (const auto now = std::chrono::steady_clock::now(); now >= next_tick) {
      scheduler_.Tick(Now());
      next_tick = now + kTickPeriod;
    }
    Effects effects = scheduler_.TakeEffects();
    lock.unlock();
    Store(effects.records);
    Act(effects);
  }
}

// Nothing may be done before it is stored, so a full disk pauses every job until there is room.
void Master::Store(const std::vector<Record>& records) {
  while (true) {
    const absl::Status stored = store_->Write(records);
    std::unique_lock lock(mutex_);
    const bool is_news = std::exchange(store_health_, stored) != stored;
    lock.unlock();
    if (stored.ok()) return;
    if (is_news) LogError("{}; all jobs wait until that is mended", Message(stored));
    std::this_thread::sleep_for(kStoreRetryPeriod);
  }
}

void Master::Act(Effects& effects) {
  {
    const std::lock_guard lock(mutex_);
    for (const Record& record : effects.records) totals_.Add(record);
    for (Order& order : effects.orders) {
      const auto outbox = outboxes_.find(order.link);
      if (outbox == outboxes_.end()) continue;
      order.message ? outbox->second->Push(std::move(order.message)) : outbox->second->Close();
    }
    for (CommitStep& step : effects.commit_steps) {
      const LiveJob& job = live_jobs_.at(step.job_id);
      std::thread(&Master::DoCommitStep, this, std::move(step), job.admitted.output,
                  job.claim_mutex)
          .detach();
    }
    for (Removal& removal : effects.removals) {
      const LiveJob& job = live_jobs_.at(removal.job_id);
      std::thread(RemoveSavedRuns, std::move(removal.folder), job.admitted.output, job.claim_mutex)
          .detach();
    }
  }
  for (const Record& record : effects.records) {
    if (const auto* attempt = std::get_if<AttemptRecord>(&record)) LogAttempt(*attempt);
    const auto* phase = std::get_if<PhaseRecord>(&record);
    if (phase != nullptr && phase->phase == Phase::kEnded) NoteEnd(phase->verdict);
  }
  for (const std::string& warning : effects.warnings) LogWarning("{}", warning);
}

void Master::NoteEnd(const proto::JobStatus& verdict) {
  CrashPoint("end-before-reply");
  const proto::JobState state = verdict.state();
  LogInfo("job {} {} after {:.3f}s{}{}", verdict.id(),
          state == proto::JOB_STATE_SUCCEEDED ? "succeeded"
          : state == proto::JOB_STATE_FAILED  ? "failed"
                                              : "was cancelled",
          verdict.seconds(), verdict.error().empty() ? "" : ": ", verdict.error());
  std::unique_lock lock(mutex_);
  const auto ended = live_jobs_.extract(verdict.id());
  lock.unlock();
  jobs_changed_.notify_all();
}

void Master::DoCommitStep(const CommitStep& step, const std::shared_ptr<Output>& output,
                          const std::shared_ptr<std::mutex>& claim_mutex) {
  const std::lock_guard claim(*claim_mutex);
  absl::Status status;
  std::optional<LostParts> lost;
  if (step.kind == CommitStep::Kind::kRelease) {
    status = output->Release();
  } else {
    const absl::StatusOr<std::optional<LostParts>> done =
        step.kind == CommitStep::Kind::kGather ? output->Gather(step.parts)
                                               : output->Publish(step.parts, step.is_resumed);
    status = done.status();
    lost = done.value_or(std::nullopt);
  }
  const std::lock_guard lock(mutex_);
  live_jobs_.at(step.job_id).last_status = scheduler_.Status(step.job_id, Now()).value();
  if (lost) {
    scheduler_.PartsLost(step.job_id, lost->indexes, lost->why, Now());
  } else {
    scheduler_.CommitStepDone(step.job_id, step.kind, status, Now());
  }
  WakeIfNeeded();
}

}  // namespace millrace
