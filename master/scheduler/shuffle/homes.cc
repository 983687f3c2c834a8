#include "master/scheduler/shuffle/homes.h"

#include <queue>

namespace millrace {
namespace {

// The greatest is the worker with the fewest partitions for each slot, and of those the oldest.
struct WorkerLoad {
  WorkerKey worker;
  uint64_t partitions;
  uint64_t slots;

  bool operator<(const WorkerLoad& other) const {
    return std::pair(partitions * other.slots, worker) >
           std::pair(other.partitions * slots, other.worker);
  }
};

}  // namespace

const std::set<uint32_t>& Homes::On(WorkerKey key) const {
  static const std::set<uint32_t> kNone;
  const auto found = partitions_.find(key);
  return found == partitions_.end() ? kNone : found->second;
}

std::optional<uint32_t> Homes::NextOn(WorkerKey key) const {
  for (const uint32_t partition : On(key)) {
    if (reduces_.fresh().contains(partition)) return partition;
  }
  return std::nullopt;
}

void Homes::Set(uint32_t partition, WorkerKey home) {
  const WorkerKey old = std::exchange(homes_[partition], home);
  if (old != kNoWorker) partitions_.at(old).erase(partition);
  if (home != kNoWorker) partitions_[home].insert(partition);
}

void Homes::Move(uint32_t partition, WorkerKey home) {
  if (homes_[partition] == home) return;
  moved_.insert({homes_[partition], home});
  moved_.erase(kNoWorker);
  Set(partition, home);
}

void Homes::Vacate(WorkerKey key) {
  moved_.erase(key);
  for (const uint32_t partition : On(key)) homes_[partition] = kNoWorker;
  partitions_.erase(key);
  evened_for_.reset();
}

// It moves few partitions, since a move wastes what was fetched.
std::set<WorkerKey> Homes::EvenOut(const Roster& roster) {
  std::set<WorkerKey> changed = std::exchange(moved_, {});
  if (roster.usable() == 0 || std::exchange(evened_for_, roster.version()) == roster.version()) {
    return changed;
  }
  uint64_t all_slots = 0;
  for (const auto& [key, worker] : roster.all()) {
    if (worker.IsUsable()) all_slots += worker.hello.slots();
  }
  const uint64_t unfinished = reduces_.size() - reduces_.finished();
  std::priority_queue<WorkerLoad> loads;
  for (const auto& [key, worker] : roster.all()) {
    const uint64_t slots = worker.IsUsable() ? worker.hello.slots() : 0;
    const uint64_t fair = (unfinished * slots + all_slots - 1) / all_slots;
    const std::set<uint32_t>& partitions = On(key);
    while (partitions.size() > fair && reduces_[*partitions.rbegin()].attempts.empty()) {
      Set(*partitions.rbegin(), kNoWorker);
      changed.insert(key);
    }
    if (slots > 0) loads.push({key, partitions.size(), slots});
  }
  for (const uint32_t partition : reduces_.fresh()) {
    if (homes_[partition] != kNoWorker) continue;
    WorkerLoad lightest = loads.top();
    loads.pop();
    Set(partition, lightest.worker);
    changed.insert(lightest.worker);
    ++lightest.partitions;
    loads.push(lightest);
  }
  return changed;
}

}  // namespace millrace
