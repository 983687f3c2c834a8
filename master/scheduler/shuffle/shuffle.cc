#include "master/scheduler/shuffle/shuffle.h"

#include <algorithm>

namespace millrace {

Shuffle::Shuffle(Round& round, JobWorkers& workers, Cluster& cluster)
    : number_(round.shuffle),
      maps_(round.tasks),
      workers_(workers),
      cluster_(cluster),
      outputs_(maps_.size()),
      keepers_(round.size.reducers, kNoWorker),
      log_(number_),
      partition_bytes_(round.size.reducers) {}

void Shuffle::AddPartitionBytes(std::span<const uint64_t> bytes) {
  if (bytes.size() != partition_bytes_.size()) return;
  std::ranges::transform(partition_bytes_, bytes, partition_bytes_.begin(), std::plus());
  partition_bytes_changed_ = true;
}

void Shuffle::AddRuns(const AttemptRecord& winner, WorkerKey holder) {
  outputs_[winner.task.index] = {holder, /*has_had_runs=*/true};
  if (holder != kNoWorker) maps_held_[holder].insert(winner.task.index);
  log_.Append(winner, maps_[winner.task.index].digest);
}

std::vector<uint32_t> Shuffle::MapsOn(WorkerKey key) const {
  const auto held = maps_held_.find(key);
  if (held == maps_held_.end()) return {};
  return {held->second.begin(), held->second.end()};
}

void Shuffle::LoseMap(uint32_t map) {
  const auto held = maps_held_.find(std::exchange(outputs_[map].holder, kNoWorker));
  if (held != maps_held_.end()) {
    held->second.erase(map);
    if (held->second.empty()) maps_held_.erase(held);
  }
  maps_.Reopen(map);
}

void Shuffle::LoseAllMaps() {
  for (uint32_t map = 0; map < maps_.size(); ++map) {
    if (maps_[map].finished) LoseMap(map);
  }
}

void Shuffle::AddReader(const Worker& worker) {
  log_.Seal();
  SendLog(worker);
}

void Shuffle::SetKeeper(uint32_t partition, WorkerKey keeper) {
  const Worker* last = cluster_.roster.Find(std::exchange(keepers_[partition], keeper));
  if (last == nullptr || last->key == keeper) return;
  proto::DropFetched& drop = *cluster_.Send(*last).mutable_drop_fetched();
  drop.set_job_id(workers_.job_id());
  drop.set_shuffle(number_);
  drop.set_partition(partition);
}

void Shuffle::NoteReducersReopened() {
  if (spent_.partitions() > 0) LoseAllMaps();
  ForgetSpentRuns();
}

void Shuffle::ForgetSpentRuns() {
  spent_ = {};
  partitions_discarded_ = 0;
}

// A page goes to every reader, so it is left to fill in step with their number, and with the
// length of the log.
void Shuffle::Announce(bool at_once) {
  constexpr size_t kPagesInLongLog = 256;
  const size_t full = std::max<size_t>({1, pages_sent_.size() / 2, maps_.size() / kPagesInLongLog});
  if (!at_once && log_.unsealed() < full && !maps_.IsComplete()) return;
  log_.Seal();
  if (std::exchange(pages_announced_, log_.pages().size()) == log_.pages().size()) return;
  for (const auto& [key, pages] : pages_sent_) SendLog(cluster_.roster[key]);
}

void Shuffle::DiscardSpentRuns() {
  uint32_t below = spent_.partitions();
  if (below <= partitions_discarded_) return;
  // An attempt that lost, and has yet to stop, would take their absence for a fault.
  workers_.ForEach([&](const Worker& worker) {
    for (const auto& [number, slot] : worker.slots) {
      if (slot.job_id != workers_.job_id()) continue;
      if (!slot.task) below = 0;
      if (slot.HasReducer()) below = std::min(below, slot.task->index);
    }
  });
  if (below <= partitions_discarded_) return;
  partitions_discarded_ = below;
  for (const auto& [key, maps] : maps_held_) {
    proto::DiscardRuns& discard = *cluster_.Send(cluster_.roster[key]).mutable_discard_runs();
    discard.set_job_id(workers_.job_id());
    discard.set_shuffle(number_);
    discard.set_below_partition(below);
  }
}

void Shuffle::Reconcile(const Worker& worker, const std::set<std::string>& held) {
  for (const uint32_t map : MapsOn(worker.key)) {
    if (!held.contains(maps_[map].winner)) LoseMap(map);
  }
  if (pages_sent_.erase(worker.key) > 0) AddReader(worker);
}

void Shuffle::ForgetWorker(WorkerKey key) {
  for (const uint32_t map : MapsOn(key)) LoseMap(map);
  std::ranges::replace(keepers_, key, kNoWorker);
  pages_sent_.erase(key);
}

void Shuffle::ForgetAllWorkers() {
  for (MapOutput& output : outputs_) output.holder = kNoWorker;
  maps_held_.clear();
  pages_sent_.clear();
  pages_announced_ = 0;
  std::ranges::fill(keepers_, kNoWorker);
}

// Brings the worker up to date with the sealed pages, and keeps it so from now on.
void Shuffle::SendLog(const Worker& worker) {
  workers_.Open(worker);
  for (size_t& sent = pages_sent_[worker.key]; sent < log_.pages().size(); ++sent) {
    cluster_.effects.orders.push_back({worker.link, log_.pages()[sent]});
  }
}

void Shuffle::SendPrefetch(const Worker& worker, const std::set<uint32_t>& partitions) {
  workers_.Open(worker);
  proto::Prefetch& prefetch = *cluster_.Send(worker).mutable_prefetch();
  prefetch.set_job_id(workers_.job_id());
  prefetch.set_shuffle(number_);
  prefetch.mutable_partitions()->Add(partitions.begin(), partitions.end());
  SendLog(worker);
}

}  // namespace millrace
