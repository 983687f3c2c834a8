#include "master/scheduler/workers/health.h"

namespace millrace {
namespace {

constexpr uint32_t kStrikesToRest = 3;
constexpr auto kRest = std::chrono::seconds(60);
// Far less than --worker-timeout, since it costs only a rest and the attempts that have done
// little.
constexpr auto kLongestUnheard = std::chrono::seconds(2);
// Its links may be judged before that, and their other ends must not get the blame.
constexpr auto kDoubtfulSilence = std::chrono::seconds(1);
constexpr auto kLongestTickGap = std::chrono::milliseconds(1500);

}  // namespace

std::optional<Trouble> Health::LastTrouble(WorkerKey key) const {
  const auto standing = standings_.find(key);
  return standing == standings_.end() ? std::nullopt : standing->second.trouble;
}

bool Health::IsStuck(WorkerKey key) const {
  const auto standing = standings_.find(key);
  return standing != standings_.end() && standing->second.IsStuck();
}

void Health::NoteHeartbeat(const Worker& worker, const proto::WorkerHeartbeat& heartbeat) {
  for (const auto& trouble : heartbeat.link_troubles()) {
    const Worker* source = cluster_.roster.FindById(trouble.worker_id());
    if (source == nullptr) continue;
    using enum Network::Evidence;
    network_.Report(worker.key, source->key, trouble.is_slow() ? kSlowFetch : kFailedProbe,
                    trouble.why());
  }
  const bool is_hung = !heartbeat.hung_path().empty();
  if (!is_hung && !IsStuck(worker.key)) return;
  Standing& standing = standings_[worker.key];
  if (std::exchange(standing.has_hung_mount, is_hung) || !is_hung) return;
  standing.trouble = {cluster_.now,
                      fmt::format("its file system does not answer for {}; check the mount",
                                  heartbeat.hung_path())};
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

void Health::Tick() {
  if (cluster_.now - std::exchange(last_tick_, cluster_.now) > kLongestTickGap)
    awake_since_ = cluster_.now;
  for (const auto& [key, worker] : cluster_.roster.all()) {
    if (worker.link != 0) NoteIfUnheard(worker);
  }
  Review();
}

// Orders do not get through if its heartbeats say so, or never name an attempt that it was given.
void Health::NoteIfUnheard(const Worker& worker) {
  const auto is_long_ago = [&](Time heard) {
    return cluster_.now - std::max(heard, awake_since_) > kLongestUnheard;
  };
  const bool is_silent = is_long_ago(worker.last_contact);
  const bool is_unheard = is_silent || is_long_ago(cluster_.now - worker.WithoutOrders()) ||
                          std::ranges::any_of(worker.slots, [&](const auto& taken) {
                            return is_long_ago(taken.second.last_heard);
                          });
  if (!is_unheard && !IsStuck(worker.key)) return;
  Standing& standing = standings_[worker.key];
  if (std::exchange(standing.is_unheard, is_unheard) || !is_unheard) return;
  standing.trouble = {
      cluster_.now,
      is_silent ? "it has fallen silent: it is frozen, its --work-dir hangs, or its link is down"
                : "orders do not reach it; check its link to the master, and the MTU"};
}

void Health::ReviewLinks() {
  network_.Judge([&](WorkerKey key) { return DoubtsAbout(key); });
  for (const auto& [key, verdict] : network_.cut_off()) {
    Standing& standing = standings_[key];
    const bool goes_on = std::exchange(standing.is_cut_off, true) && standing.trouble;
    // That a worker is stuck says more than that others cannot reach it.
    if (standing.IsStuck()) continue;
    standing.trouble = {goes_on ? standing.trouble->time : cluster_.now, verdict.why};
  }
  for (auto& [key, standing] : standings_) {
    if (!standing.is_cut_off || network_.cut_off().contains(key)) continue;
    standing.is_cut_off = false;
    // The blame has passed to the link's other end.
    if (network_.HasTroubledLink(key) && !standing.IsStuck() && !standing.rests_until)
      standing.trouble.reset();
  }
}

void Health::Review() {
  ReviewLinks();
  if (standings_.empty()) return;

  // Some worker is always left to take tasks: one with strikes, or failing that a stuck one.
  const bool needs_struck = !AnyWorkerIsLeft(
      [](const Standing& standing) { return !standing.rests_until && !standing.IsStuck(); });
  const bool needs_stuck =
      !AnyWorkerIsLeft([](const Standing& standing) { return !standing.IsStuck(); });
  for (auto& [key, standing] : standings_) {
    if (standing.rests_until && (needs_struck || *standing.rests_until <= cluster_.now)) {
      standing.rests_until.reset();
      standing.strikes = kStrikesToRest - 1;
    }
    const bool is_unfit = standing.is_cut_off || (standing.IsStuck() && !needs_stuck);
    const Rest rest = is_unfit ? Rest::kUnfit : standing.rests_until ? Rest::kStruck : Rest::kNone;
    Worker& worker = cluster_.roster[key];
    if (std::exchange(worker.rest, rest) == rest) continue;
    cluster_.roster.Reindex(worker);
    if (rest == Rest::kNone) continue;
    cluster_.Warn("resting worker {} at {}: {}", worker.hello.worker_id(), worker.hello.address(),
                  standing.trouble->why);
  }
}

Network::Doubts Health::DoubtsAbout(WorkerKey key) const {
  Network::Doubts doubts;
  doubts.is_stuck =
      IsStuck(key) || cluster_.now - cluster_.roster[key].last_contact > kDoubtfulSilence;
  const auto standing = standings_.find(key);
  if (standing == standings_.end()) return doubts;
  const std::optional<Time>& failure = standing->second.machine_failure;
  if (failure && cluster_.now - *failure < kRest) doubts.last_failure = *failure;
  return doubts;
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
