// Which of a job's tasks goes to which free slot.
#include "master/scheduler/job/job.h"

namespace millrace {
namespace {

// How many waiting retries are looked at for each free slot. The first always gets its turn.
constexpr size_t kRetriesConsidered = 16;
// How long a task that has failed once holds out for another worker.
constexpr auto kPatience = std::chrono::seconds(5);

}  // namespace

bool Job::HasWaitingTasks() const {
  return is_working() && tasks_.stage(*tasks_.CurrentStage()).HasWaiting();
}

bool Job::StartTask() {
  const StageKind kind = *tasks_.CurrentStage();
  if (StartRetry(kind)) return true;
  const auto& fresh = tasks_.stage(kind).fresh();
  Worker* idlest = cluster_.roster.Idlest();
  if (idlest == nullptr || fresh.empty() || !MayStart(*fresh.begin())) return false;
  kind == StageKind::kReduce ? StartReducer(*idlest) : Start({kind, *fresh.begin()}, *idlest);
  return true;
}

void Job::StartBackups() {
  if (!is_working() || failure_) return;
  const StageKind kind = *tasks_.CurrentStage();
  const bool is_allowed = kind == StageKind::kReduce
                              ? !spec().submission.no_reduce_backups() && tasks_.maps().IsComplete()
                              : !spec().submission.no_map_backups();
  if (!is_allowed) return;
  const Stage& stage = tasks_.stage(kind);
  for (const uint32_t index : stage.running()) {
    if (cluster_.roster.Idlest() == nullptr) return;
    Worker* worker = backups_.ChooseWorker(stage, stage[index], BytesOf({kind, index}));
    if (worker != nullptr) Start({kind, index}, *worker);
  }
}

bool Job::StartRetry(StageKind kind) {
  size_t considered = 0;
  for (const uint32_t index : tasks_.stage(kind).retries()) {
    if (++considered > kRetriesConsidered || !MayStart(index)) break;
    const Task& task = tasks_[{kind, index}];
    Worker* worker = cluster_.roster.FindFree(
        [&](const Worker& free) { return std::ranges::count(task.failed_on, free.key) == 0; });
    if (worker == nullptr && !HoldsOutForAnother(task)) worker = cluster_.roster.Idlest();
    if (worker == nullptr) continue;
    Start({kind, index}, *worker);
    return true;
  }
  return false;
}

// Whether the task would rather wait for a busy worker than go back to one where it failed.
bool Job::HoldsOutForAnother(const Task& task) const {
  const bool can_afford_another = task.failures + 1 < spec().submission.max_attempts();
  if (task.failed_on.size() == 1 && can_afford_another &&
      cluster_.now - task.failed_at >= kPatience) {
    return false;
  }
  std::set<WorkerKey> tried;
  for (const WorkerKey key : task.failed_on) {
    const Worker* worker = cluster_.roster.Find(key);
    if (worker != nullptr && worker->IsUsable()) tried.insert(key);
  }
  return tried.size() < cluster_.roster.usable();
}

// A worker reduces what it has been fetching. With none of that left, it takes the partition that
// a busy worker would have reached last.
void Job::StartReducer(Worker& idlest) {
  const Homes& homes = shuffle_->homes();
  if (const std::optional<uint32_t> own = homes.NextOn(idlest.key)) {
    return Start({StageKind::kReduce, *own}, idlest);
  }
  const uint32_t last = *tasks_.reduces().fresh().rbegin();
  Worker* home = cluster_.roster.Find(homes[last]);
  if (home != nullptr && home->IsUsable() && home->HasFreeSlot()) {
    return Start({StageKind::kReduce, *homes.NextOn(home->key)}, *home);
  }
  Start({StageKind::kReduce, last}, idlest);
}

void Job::Start(TaskId id, Worker& worker) {
  if (id.stage == StageKind::kReduce) {
    shuffle_->PrepareReducer(id.index, worker, /*is_backup=*/!tasks_[id].attempts.empty());
  }
  attempts_.Start(id, worker);
}

}  // namespace millrace
