#include "master/scheduler/workers/health.h"

namespace millrace {
namespace {

constexpr uint32_t kStrikesToRest = 3;
constexpr auto kRest = std::chrono::seconds(60);

}  // namespace

std::optional<Trouble> Health::LastTrouble(WorkerKey key) const {
  const auto standing = standings_.find(key);
  return standing == standings_.end() ? std::nullopt : standing->second.trouble;
}

bool Health::IsHung(WorkerKey key) const {
  const auto standing = standings_.find(key);
  return standing != standings_.end() && !standing->second.hung_path.empty();
}

void Health::NoteHeartbeat(const Worker& worker, const proto::WorkerHeartbeat& heartbeat) {
  for (const auto& trouble : heartbeat.link_troubles()) {
    const Worker* source = cluster_.roster.FindById(trouble.worker_id());
    if (source == nullptr) continue;
    using enum Network::Evidence;
    network_.Report(worker.key, source->key, trouble.is_slow() ? kSlowFetch : kFailedProbe,
                    trouble.why());
  }
  if (heartbeat.hung_path().empty() != IsHung(worker.key)) return;
  Standing& standing = standings_[worker.key];
  standing.hung_path = heartbeat.hung_path();
  if (standing.hung_path.empty()) return;
  standing.trouble = {cluster_.now, fmt::format("its file system does not answer for {}; check "
                                                "the mount",
                                                standing.hung_path)};
}

void Health::NoteWin(const Worker& worker) {
  const auto standing = standings_.find(worker.key);
  if (standing != standings_.end() && standing->second.strikes > 0) --standing->second.strikes;
}

// This may tip a cut link's blame to this worker, and so bring back the one that the job needs.
void Health::NoteMachineFailure(const Worker& worker) {
  standings_[worker.key].machine_failure = cluster_.now;
  if (!network_.cut_off().empty()) Review();
}

// At most half of the workers rest for this: if more fail, the fault is unlikely to be theirs.
void Health::Blame(WorkerKey key, bool was_the_machine, const std::string& why) {
  Roster& roster = cluster_.roster;
  const Worker* worker = roster.Find(key);
  if (worker == nullptr || !worker->IsUsable()) return;
  Standing& standing = standings_[key];
  standing.trouble = {cluster_.now, why};
  standing.strikes = was_the_machine ? kStrikesToRest : standing.strikes + 1;
  if (standing.strikes < kStrikesToRest || 2 * (roster.usable() - 1) < roster.attached()) return;
  standing.rests_until = cluster_.now + kRest;
  Review();
}

void Health::Forget(const Worker& worker) {
  standings_.erase(worker.key);
  network_.Forget(worker.key);
}

void Health::Review() {
  network_.Judge([&](WorkerKey key) { return RecentMachineFailure(key); });
  for (const auto& [key, verdict] : network_.cut_off()) {
    std::optional<Trouble>& trouble = standings_[key].trouble;
    const bool goes_on = trouble && cluster_.roster[key].rest == Rest::kUnfit;
    trouble = {goes_on ? trouble->time : cluster_.now, verdict.why};
  }
  if (standings_.empty()) return;

  // Some worker is always left to take tasks: one with strikes, or failing that a hung one.
  const bool needs_struck = !AnyWorkerIsLeft(
      [](const Standing& standing) { return !standing.rests_until && standing.hung_path.empty(); });
  const bool needs_hung =
      !AnyWorkerIsLeft([](const Standing& standing) { return standing.hung_path.empty(); });
  for (auto& [key, standing] : standings_) {
    if (standing.rests_until && (needs_struck || *standing.rests_until <= cluster_.now)) {
      standing.rests_until.reset();
      standing.strikes = kStrikesToRest - 1;
    }
    const bool is_unfit =
        network_.cut_off().contains(key) || (!standing.hung_path.empty() && !needs_hung);
    const Rest rest = is_unfit ? Rest::kUnfit : standing.rests_until ? Rest::kStruck : Rest::kNone;
    Worker& worker = cluster_.roster[key];
    if (std::exchange(worker.rest, rest) == rest) continue;
    cluster_.roster.Reindex(worker);
    if (rest == Rest::kNone) continue;
    cluster_.Warn("resting worker {} at {}: {}", worker.hello.worker_id(), worker.hello.address(),
                  standing.trouble->why);
  }
}

Time Health::RecentMachineFailure(WorkerKey key) const {
  const auto standing = standings_.find(key);
  if (standing == standings_.end()) return Time::min();
  const std::optional<Time>& failure = standing->second.machine_failure;
  return failure && cluster_.now - *failure < kRest ? *failure : Time::min();
}

// Whether some worker is attached, staying, not cut off, and in a standing that `is_fit`.
template <class Test>
bool Health::AnyWorkerIsLeft(const Test& is_fit) const {
  return std::ranges::any_of(cluster_.roster.all(), [&](const auto& entry) {
    const auto& [key, worker] = entry;
    if (worker.link == 0 || worker.draining || network_.cut_off().contains(key)) return false;
    const auto standing = standings_.find(key);
    return standing == standings_.end() || is_fit(standing->second);
  });
}

}  // namespace millrace
