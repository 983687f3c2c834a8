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
  const StageId id = *tasks_.CurrentStage();
  return tasks_.stage(id).HasWaiting() &&
         (!tasks_.ReadsRuns(id) || cluster_.now >= readers_paused_until_);
}

bool Job::WouldUse(const Worker& worker) const {
  const Stage& stage = tasks_.stage(*tasks_.CurrentStage());
  if (failure_) return false;
  if (!stage.fresh().empty()) return true;
  return IsAmongBestForRetry(stage[*stage.retries().begin()], worker, cluster_.roster);
}

const Worker* Job::StartTask() {
  const StageId id = *tasks_.CurrentStage();
  if (const Worker* worker = StartRetry(id)) return worker;
  const auto& fresh = tasks_.stage(id).fresh();
  Worker* idlest = cluster_.roster.Idlest();
  if (idlest == nullptr || fresh.empty() || !MayStart(*fresh.begin())) return nullptr;
  return tasks_.ReadsRuns(id) && id.kind != StageKind::kSample
             ? StartAtHome(id, *idlest)
             : Start(TaskId::In(id, *fresh.begin()), *idlest);
}

void Job::StartBackups() {
  if (!is_working() || failure_) return;
  const StageId id = *tasks_.CurrentStage();
  const proto::Submission& asked = spec().submission;
  if (tasks_.ReadsRuns(id) ? asked.no_reduce_backups() : asked.no_map_backups()) return;
  const auto is_whole = [&](uint32_t round) { return tasks_.graph()[round].tasks.IsComplete(); };
  Stage& stage = tasks_.stage(id);
  for (const uint32_t index : stage.running()) {
    if (cluster_.roster.Idlest() == nullptr) return;
    const TaskId task = TaskId::In(id, index);
    if (!std::ranges::all_of(tasks_.SourcesOf(task), is_whole)) continue;
    Worker* worker = backups_.ChooseWorker(stage, stage[index], BytesOf(task));
    if (worker == nullptr) continue;
    if (const RunningAttempt& first = stage[index].attempts.front(); Backups::IsStalled(first)) {
      AddSetback(stage[index], Setback::Kind::kStalled, cluster_.roster[first.worker],
                 "it showed no progress");
    }
    Start(task, *worker);
  }
}

const Worker* Job::StartRetry(StageId id) {
  size_t considered = 0;
  for (const uint32_t index : tasks_.stage(id).retries()) {
    if (++considered > kRetriesConsidered || !MayStart(index)) break;
    const TaskId task = TaskId::In(id, index);
    Worker* worker = ChooseWorkerForRetry(tasks_[task], spec().submission.max_attempts(), cluster_);
    if (worker != nullptr) return Start(task, *worker);
  }
  return nullptr;
}

// A worker reduces what it has been fetching. With none of that left, it takes the partition that
// a busy worker would have reached last.
const Worker* Job::StartAtHome(StageId id, Worker& idlest) {
  const Homes& homes = shuffles_.HomesOf(id.round);
  if (const std::optional<uint32_t> own = homes.NextOn(idlest.key)) {
    return Start(TaskId::In(id, *own), idlest);
  }
  const uint32_t last = *tasks_.stage(id).fresh().rbegin();
  Worker* home = cluster_.roster.Find(homes[last]);
  if (home != nullptr && home->IsUsable() && home->HasFreeSlot()) {
    return Start(TaskId::In(id, *homes.NextOn(home->key)), *home);
  }
  return Start(TaskId::In(id, last), idlest);
}

const Worker* Job::Start(TaskId id, Worker& worker) {
  shuffles_.Prepare(id, worker, /*is_backup=*/!tasks_[id].attempts.empty());
  attempts_.Start(id, worker);
  return &worker;
}

}  // namespace millrace
