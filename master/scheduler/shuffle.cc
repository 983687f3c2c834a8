// Where runs are, and where they are going.
#include <algorithm>
#include <queue>

#include "master/limits.h"
#include "master/scheduler/attempt_id.h"
#include "master/scheduler/scheduler.h"

namespace millrace {
namespace {

// A worker's turn at being dealt a partition: whoever would then have the fewest for each slot.
struct Hand {
  WorkerKey worker;
  uint64_t partitions;
  uint64_t slots;

  bool operator<(const Hand& other) const {
    return std::pair(partitions * other.slots, worker) >
           std::pair(other.partitions * slots, other.worker);
  }
};

}  // namespace

void Scheduler::OnRunsLost(const proto::RunsLost& lost) {
  Job* job = FindWorkingJob(lost.job_id());
  if (job == nullptr) return;
  for (const std::string& attempt_id : lost.map_attempts()) {
    const std::optional<uint32_t> map = FindMapWonBy(*job, attempt_id);
    if (!map) continue;
    Task& task = job->maps()[*map];
    Worker& source = *roster_.Find(task.home);
    const std::string what =
        fmt::format("the output of {} could not be had from the worker at {}: {}",
                    TaskId{StageKind::kMap, *map}.Name(), source.hello.address(), lost.why());
    if (++task.lost_runs > kMaxLostRuns) {
      const std::string_view remedy = lost.unreachable()
                                          ? "check that workers reach each other (--advertise)"
                                          : "check the workers' disks (--work-dir)";
      return Abort(*job, proto::JOB_STATE_FAILED,
                   fmt::format("{}\nthat happened {} times; {}", what, task.lost_runs, remedy));
    }
    effects_.warnings.push_back(fmt::format("job {} attempt {}: {}", job->id(), attempt_id, what));
    task.failed_on.push_back(source.key);
    task.failed_at = now_;
    LoseMap(*job, *map);
    DismissIfDrained(source);
  }
}

void Scheduler::LoseMap(Job& job, uint32_t map) {
  const WorkerKey home = std::exchange(job.maps()[map].home, kNoWorker);
  if (home != kNoWorker) job.shares.at(home).maps.erase(map);
  job.maps().Reopen(map);
}

// Whatever a reducer made of the map's old runs must not meet what another makes of its new ones.
void Scheduler::RaiseEpoch(Job& job, TaskId map) {
  ++job.epoch;
  for (uint32_t partition = 0; partition < job.reduces().size(); ++partition) {
    Task& task = job.reduces()[partition];
    StopAttempts(job, {StageKind::kReduce, partition}, "a map ran again and gave other output");
    if (!task.finished) continue;
    job.tally.Withdraw(task.counts);
    job.reduces().Reopen(partition);
    job.needs_placement = true;
  }
  // Those reducers need runs that may have been discarded.
  if (std::exchange(job.spent, {}).partitions() > 0) {
    for (uint32_t other = 0; other < job.maps().size(); ++other) {
      if (job.maps()[other].finished) LoseMap(job, other);
    }
  }
  job.partitions_discarded = 0;
  effects_.warnings.push_back(
      fmt::format("job {} task {}: ran again and gave other output, so epoch {} begins", job.id(),
                  map.Name(), job.epoch));
}

void Scheduler::DiscardSpentRuns(Job& job) {
  uint32_t below = job.spent.partitions();
  if (below <= job.partitions_discarded) return;
  // An attempt that lost, and has yet to stop, would take their absence for a fault.
  for (const auto& [key, share] : job.shares) {
    for (const auto& [lane, slot] : roster_.Find(key)->slots) {
      if (slot.job_id != job.id() || (slot.task && slot.task->stage != StageKind::kReduce))
        continue;
      below = std::min(below, slot.task ? slot.task->index : 0);
    }
  }
  if (below <= job.partitions_discarded) return;
  job.partitions_discarded = below;
  for (const auto& [key, share] : job.shares) {
    if (share.maps.empty()) continue;
    proto::DiscardRuns& discard = *Send(*roster_.Find(key)).mutable_discard_runs();
    discard.set_job_id(job.id());
    discard.set_below_partition(below);
  }
}

// Tells the workers that will reduce of the maps that have finished. A page goes to every reader,
// so it is left to fill in step with their number, and with the length of the log.
void Scheduler::Announce(Job& job, bool at_once) {
  constexpr size_t kPagesInLongLog = 256;
  const size_t full =
      std::max<size_t>({1, job.log_readers / 2, job.maps().size() / kPagesInLongLog});
  if (!at_once && job.log.unsealed() < full && !job.maps().IsComplete()) return;
  job.log.Seal();
  if (job.needs_placement && job.reduces().HasWaiting() && !job.log.pages().empty()) Place(job);
  if (job.pages_announced == job.log.pages().size()) return;
  job.pages_announced = job.log.pages().size();
  for (const auto& [key, share] : job.shares) {
    if (share.reads_log) SendLog(job, *roster_.Find(key));
  }
}

// Brings the worker up to date with the sealed pages, and keeps it so from now on.
void Scheduler::SendLog(Job& job, const Worker& worker) {
  Share& share = Open(job, worker);
  if (!std::exchange(share.reads_log, true)) ++job.log_readers;
  while (share.pages_sent < job.log.pages().size()) {
    effects_.orders.push_back({worker.link, job.log.pages()[share.pages_sent++]});
  }
}

// Evens the unfinished partitions out over the usable workers by their slots. It moves few, since
// a move wastes what was fetched.
void Scheduler::Place(Job& job) {
  uint64_t all_slots = 0;
  for (const auto& [key, worker] : roster_.all()) {
    if (worker.IsUsable()) all_slots += worker.hello.slots();
  }
  if (all_slots == 0) return;
  job.needs_placement = false;

  const uint64_t unfinished = job.reduces().size() - job.reduces().finished();
  std::set<WorkerKey> changed;
  std::priority_queue<Hand> hands;
  for (const auto& [key, worker] : roster_.all()) {
    const uint64_t slots = worker.IsUsable() ? worker.hello.slots() : 0;
    const uint64_t fair = (unfinished * slots + all_slots - 1) / all_slots;
    uint64_t kept = 0;
    if (const auto share = job.shares.find(key); share != job.shares.end()) {
      const std::set<uint32_t>& partitions = share->second.partitions;
      while (partitions.size() > fair && job.reduces()[*partitions.rbegin()].attempts.empty()) {
        SetHome(job, *partitions.rbegin(), kNoWorker);
        changed.insert(key);
      }
      kept = partitions.size();
    }
    if (slots > 0) hands.push({key, kept, slots});
  }
  for (const uint32_t partition : job.reduces().fresh()) {
    if (job.reduces()[partition].home != kNoWorker) continue;
    Hand hand = hands.top();
    hands.pop();
    SetHome(job, partition, hand.worker);
    changed.insert(hand.worker);
    ++hand.partitions;
    hands.push(hand);
  }
  for (const WorkerKey key : changed) SendPrefetch(job, *roster_.Find(key));
}

void Scheduler::SetHome(Job& job, uint32_t partition, WorkerKey home) {
  const WorkerKey old = std::exchange(job.reduces()[partition].home, home);
  if (old != kNoWorker) job.shares.at(old).partitions.erase(partition);
  if (home != kNoWorker) Open(job, *roster_.Find(home)).partitions.insert(partition);
}

void Scheduler::SendPrefetch(Job& job, const Worker& worker) {
  const std::set<uint32_t>& partitions = Open(job, worker).partitions;
  proto::Prefetch& prefetch = *Send(worker).mutable_prefetch();
  prefetch.set_job_id(job.id());
  prefetch.mutable_partitions()->Add(partitions.begin(), partitions.end());
  SendLog(job, worker);
}

}  // namespace millrace
