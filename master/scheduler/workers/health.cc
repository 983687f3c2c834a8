#include "master/scheduler/workers/health.h"

namespace millrace {
namespace {

constexpr uint32_t kStrikesToRest = 3;
constexpr auto kRest = std::chrono::seconds(60);

}  // namespace

void Health::NoteWin(const Worker& worker) {
  const auto standing = standings_.find(worker.key);
  if (standing != standings_.end() && standing->second.strikes > 0) --standing->second.strikes;
}

// At most half of the workers rest: if more fail, the fault is unlikely to be theirs.
void Health::Strike(WorkerKey key) {
  Roster& roster = cluster_.roster;
  Worker* worker = roster.Find(key);
  if (worker == nullptr || !worker->IsUsable()) return;
  Standing& standing = standings_[key];
  if (++standing.strikes < kStrikesToRest || 2 * (roster.usable() - 1) < roster.attached()) return;
  standing.rests_until = cluster_.now + kRest;
  worker->resting = true;
  roster.Reindex(*worker);
  cluster_.Warn("resting worker {} at {} for {}s: it fails at what others finish",
                worker->hello.worker_id(), worker->hello.address(), kRest.count());
}

void Health::Review() {
  for (auto& [key, standing] : standings_) {
    if (!standing.rests_until) continue;
    if (cluster_.now < *standing.rests_until && cluster_.roster.usable() > 0) continue;
    standing = {.strikes = kStrikesToRest - 1, .rests_until = {}};
    Worker& worker = cluster_.roster[key];
    worker.resting = false;
    cluster_.roster.Reindex(worker);
  }
}

}  // namespace millrace
