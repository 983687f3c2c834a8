// Which of a job's tasks goes to which free slot.
#include "master/scheduler/job/job.h"
#include "master/scheduler/job/retries.h"

namespace millrace {
namespace {

// How many waiting retries are looked at for each free slot. The first always gets its turn.
constexpr size_t kRetriesConsidered = 16;

}  // namespace

bool Job::HasWaitingTasks() const {
  if (!is_working()) return false;
  const StageKind kind = *tasks_.CurrentStage();
  return tasks_.stage(kind).HasWaiting() &&
         (kind != StageKind::kReduce || cluster_.now >= reducers_paused_until_);
}

bool Job::WouldUse(const Worker& worker) const {
  const Stage& stage = tasks_.stage(*tasks_.CurrentStage());
  if (failure_) return false;
  if (!stage.fresh().empty()) return true;
  return IsAmongBestForRetry(stage[*stage.retries().begin()], worker, cluster_.roster);
}

const Worker* Job::StartTask() {
  const StageKind kind = *tasks_.CurrentStage();
  if (const Worker* worker = StartRetry(kind)) return worker;
  const auto& fresh = tasks_.stage(kind).fresh();
  Worker* idlest = cluster_.roster.Idlest();
  if (idlest == nullptr || fresh.empty() || !MayStart(*fresh.begin())) return nullptr;
  return kind == StageKind::kReduce ? StartReducer(*idlest)
                                    : Start({kind, *fresh.begin()}, *idlest);
}

void Job::StartBackups() {
  if (!is_working() || failure_) return;
  const StageKind kind = *tasks_.CurrentStage();
  const bool is_allowed = kind == StageKind::kReduce
                              ? !spec().submission.no_reduce_backups() && tasks_.maps().IsComplete()
                              : !spec().submission.no_map_backups();
  if (!is_allowed) return;
  Stage& stage = tasks_.stage(kind);
  for (const uint32_t index : stage.running()) {
    if (cluster_.roster.Idlest() == nullptr) return;
    Worker* worker = backups_.ChooseWorker(stage, stage[index], BytesOf({kind, index}));
    if (worker == nullptr) continue;
    if (const RunningAttempt& first = stage[index].attempts.front(); Backups::IsStalled(first)) {
      AddSetback(stage[index], Setback::Kind::kStalled, cluster_.roster[first.worker],
                 "it showed no progress");
    }
    Start({kind, index}, *worker);
  }
}

const Worker* Job::StartRetry(StageKind kind) {
  size_t considered = 0;
  for (const uint32_t index : tasks_.stage(kind).retries()) {
    if (++considered > kRetriesConsidered || !MayStart(index)) break;
    Worker* worker =
        ChooseWorkerForRetry(tasks_[{kind, index}], spec().submission.max_attempts(), cluster_);
    if (worker != nullptr) return Start({kind, index}, *worker);
  }
  return nullptr;
}

// A worker reduces what it has been fetching. With none of that left, it takes the partition that
// a busy worker would have reached last.
const Worker* Job::StartReducer(Worker& idlest) {
  const Homes& homes = shuffle_->homes();
  if (const std::optional<uint32_t> own = homes.NextOn(idlest.key)) {
    return Start({StageKind::kReduce, *own}, idlest);
  }
  const uint32_t last = *tasks_.reduces().fresh().rbegin();
  Worker* home = cluster_.roster.Find(homes[last]);
  if (home != nullptr && home->IsUsable() && home->HasFreeSlot()) {
    return Start({StageKind::kReduce, *homes.NextOn(home->key)}, *home);
  }
  return Start({StageKind::kReduce, last}, idlest);
}

const Worker* Job::Start(TaskId id, Worker& worker) {
  if (id.stage == StageKind::kReduce) {
    shuffle_->PrepareReducer(id.index, worker, /*is_backup=*/!tasks_[id].attempts.empty());
  }
  attempts_.Start(id, worker);
  return &worker;
}

}  // namespace millrace
