// Which task gets a free slot.
#include <algorithm>

#include "master/scheduler/attempt_id.h"
#include "master/scheduler/scheduler.h"

namespace millrace {
namespace {

// How many waiting retries are looked at for each free slot. The first always gets its turn.
constexpr size_t kRetriesConsidered = 16;
// How long a task that has failed once holds out for another worker.
constexpr auto kPatience = std::chrono::seconds(5);

// Of the partitions that are meant for the worker, the first that waits.
std::optional<uint32_t> NextPartition(const Job& job, WorkerKey worker) {
  const auto share = job.shares.find(worker);
  if (share == job.shares.end()) return std::nullopt;
  for (const uint32_t partition : share->second.partitions) {
    if (job.reduces().fresh().contains(partition)) return partition;
  }
  return std::nullopt;
}

}  // namespace

// Each slot goes to the job that has the fewest, or of those to the one that has waited longest.
void Scheduler::Assign() {
  if (options_.awaited_workers > 0 || roster_.free().empty()) return;
  std::vector<Job*> wanting;
  for (Job& job : jobs_) {
    if (job.phase == Phase::kWorking && job.stage(*job.CurrentStage()).HasWaiting()) {
      wanting.push_back(&job);
    }
  }
  while (!wanting.empty() && !roster_.free().empty()) {
    const auto first = std::ranges::min_element(wanting, {}, [](const Job* job) {
      return std::pair(job->running_attempts, job->last_turn);
    });
    Job& job = **first;
    const StageKind step = *job.CurrentStage();
    if (StartRetry(job, step)) continue;
    if (job.stage(step).fresh().empty() || !job.MayStart(*job.stage(step).fresh().begin())) {
      wanting.erase(first);
    } else {
      StartFresh(job, step);
    }
  }
}

bool Scheduler::StartRetry(Job& job, StageKind step) {
  size_t considered = 0;
  for (const uint32_t index : job.stage(step).retries()) {
    if (++considered > kRetriesConsidered || !job.MayStart(index)) break;
    const Task& task = job.task({step, index});
    const auto untried = std::ranges::find_if(roster_.free(), [&](const auto& free) {
      return std::ranges::count(task.failed_on, free.second->key) == 0;
    });
    if (untried == roster_.free().end() && HoldsOutForAnother(job, task)) continue;
    Start(job, {step, index},
          *(untried == roster_.free().end() ? roster_.free().begin() : untried)->second);
    return true;
  }
  return false;
}

// Whether the task would rather wait for a busy worker than go back to one where it failed.
bool Scheduler::HoldsOutForAnother(const Job& job, const Task& task) {
  const bool can_afford_another = task.failures + 1 < job.submission().max_attempts();
  if (task.failed_on.size() == 1 && can_afford_another && now_ - task.failed_at >= kPatience) {
    return false;
  }
  std::set<WorkerKey> tried;
  for (const WorkerKey key : task.failed_on) {
    const Worker* worker = roster_.Find(key);
    if (worker != nullptr && worker->IsUsable()) tried.insert(key);
  }
  return tried.size() < roster_.usable();
}

void Scheduler::StartFresh(Job& job, StageKind step) {
  if (step == StageKind::kReduce) return StartReduce(job);
  Start(job, {step, *job.stage(step).fresh().begin()}, *roster_.free().begin()->second);
}

// A worker reduces what it has been fetching. With none of that left, it takes the partition that
// a busy worker would have reached last.
void Scheduler::StartReduce(Job& job) {
  Worker& idlest = *roster_.free().begin()->second;
  if (const std::optional<uint32_t> own = NextPartition(job, idlest.key)) {
    return Start(job, {StageKind::kReduce, *own}, idlest);
  }
  const uint32_t last = *job.reduces().fresh().rbegin();
  Worker* home = roster_.Find(job.reduces()[last].home);
  if (home != nullptr && home->IsUsable() && home->slots.size() < home->hello.slots()) {
    return Start(job, {StageKind::kReduce, *NextPartition(job, home->key)}, *home);
  }
  Start(job, {StageKind::kReduce, last}, idlest);
}

void Scheduler::Start(Job& job, TaskId id, Worker& worker) {
  Task& task = job.task(id);
  AttemptRecord record;
  record.job_id = job.id();
  record.task = id;
  record.number = task.attempts_started++;
  record.id = MakeAttemptId(id, options_.incarnation, record.number);
  record.worker_id = worker.hello.worker_id();
  record.address = worker.hello.address();
  record.slot = worker.FirstFreeSlot();
  record.backup = !task.attempts.empty();
  record.started = now_;

  Share& share = Open(job, worker);
  const bool needs_cut_points =
      id.stage == StageKind::kMap && job.stage(StageKind::kCut).size() > 0;
  if (needs_cut_points && !std::exchange(share.has_cut_points, true)) {
    proto::SetCutPoints& cut_points = *Send(worker).mutable_cut_points();
    cut_points.set_job_id(job.id());
    cut_points.set_cut_points(job.cut_points);
  }
  if (id.stage == StageKind::kReduce) {
    job.log.Seal();
    SendLog(job, worker);
    if (!record.backup && task.home != worker.key) {
      const Worker* old_home = roster_.Find(task.home);
      SetHome(job, id.index, worker.key);
      if (old_home != nullptr) SendPrefetch(job, *old_home);
    }
  }
  proto::StartAttempt& start = *Send(worker).mutable_start();
  start.set_job_id(job.id());
  *start.mutable_task() = job.MakeTask(record);

  job.last_turn = ++turns_;
  Occupy(job, record, worker);
  effects_.records.emplace_back(std::move(record));
}

void Scheduler::Occupy(Job& job, const AttemptRecord& record, Worker& worker) {
  job.stage(record.task.stage).AddAttempt({record, worker.key, record.started});
  ++job.running_attempts;
  worker.slots[record.slot] = {job.id(), record.id, record.task};
  roster_.Reindex(worker);
}

Share& Scheduler::Open(Job& job, const Worker& worker) {
  const auto [share, added] = job.shares.try_emplace(worker.key);
  if (added) SendOpenJob(job, worker);
  return share->second;
}

void Scheduler::SendOpenJob(const Job& job, const Worker& worker) {
  const proto::Submission& submission = job.submission();
  proto::OpenJob& open = *Send(worker).mutable_open_job();
  open.set_job_id(job.id());
  *open.mutable_executable() = submission.executable();
  *open.mutable_files() = submission.files();
  *open.mutable_settings() = submission.settings();
  open.set_task_timeout_ms(submission.task_timeout_ms());
}

}  // namespace millrace
