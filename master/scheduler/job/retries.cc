#include "master/scheduler/job/retries.h"

#include <algorithm>

namespace millrace {
namespace {

// How long a task that has had one setback holds out for another worker.
constexpr auto kPatience = std::chrono::seconds(5);
// Before it goes back to a worker that lacked its files. They may return, or another worker come.
constexpr auto kMachineRetryPause = std::chrono::seconds(1);

// How poor a choice a worker is for a task, from the best to the worst.
enum class Aversion { kNone, kDoubtful, kFailedThere, kCannotRunThere };

Aversion AversionTo(const Worker& worker, const Setback& setback) {
  if (setback.kind == Setback::Kind::kTooLittleMemory) {
    return worker.hello.task_bytes() <= setback.task_bytes ? Aversion::kCannotRunThere
                                                           : Aversion::kNone;
  }
  // Another worker on that machine, or the same one started again, may well have the same fault.
  if (setback.worker != worker.key) {
    return setback.machine == worker.machine ? Aversion::kDoubtful : Aversion::kNone;
  }
  return setback.ConcernsFiles() ? Aversion::kCannotRunThere : Aversion::kFailedThere;
}

Aversion AversionTo(const Worker& worker, const Task& task) {
  Aversion worst = Aversion::kNone;
  uint32_t deaths = 0;
  for (const Setback& setback : task.setbacks) {
    worst = std::max(worst, AversionTo(worker, setback));
    deaths +=
        setback.kind == Setback::Kind::kWorkerDied && setback.machine == worker.machine ? 1 : 0;
  }
  return deaths > 1 ? std::max(worst, Aversion::kFailedThere) : worst;
}

Aversion LeastAversion(const Task& task, const Roster& roster) {
  Aversion least = Aversion::kCannotRunThere;
  for (const auto& [key, worker] : roster.all()) {
    if (worker.IsUsable()) least = std::min(least, AversionTo(worker, task));
    if (least == Aversion::kNone) break;
  }
  return least;
}

// It need not be attached: after a restart of the master it is expected back.
bool MightDo(const Worker& worker, const Task& task) {
  return !worker.draining && worker.rest != Rest::kUnfit &&
         AversionTo(worker, task) != Aversion::kCannotRunThere;
}

bool MayGoBack(const Task& task, uint32_t max_attempts, Time now) {
  const Setback& first = task.setbacks.front();
  return task.setbacks.size() == 1 && first.kind != Setback::Kind::kWorkerDied &&
         first.kind != Setback::Kind::kPartLost && task.failures + 1 < max_attempts &&
         now - first.time >= kPatience;
}

}  // namespace

uint32_t CountSetbacks(const Task& task, Setback::Kind kind) {
  return std::ranges::count(task.setbacks, kind, &Setback::kind);
}

bool AvoidsWorker(const Task& task, const Worker& worker) {
  return AversionTo(worker, task) >= Aversion::kFailedThere;
}

bool MustRunAlone(const Task& task) { return CountSetbacks(task, Setback::Kind::kWorkerDied) >= 2; }

std::optional<Time> AloneUntil(const Task& task, Time started) {
  if (!MustRunAlone(task)) return std::nullopt;
  const Duration longest = std::ranges::max_element(task.setbacks, {}, &Setback::ran_for)->ran_for;
  return started + 2 * longest + std::chrono::seconds(2);
}

bool IsAmongBestForRetry(const Task& task, const Worker& worker, const Roster& roster) {
  return AversionTo(worker, task) <= LeastAversion(task, roster);
}

Worker* ChooseWorkerForRetry(const Task& task, uint32_t max_attempts, Cluster& cluster) {
  Roster& roster = cluster.roster;
  const auto find_free = [&](Aversion most) {
    return roster.FindFree([&](const Worker& worker) { return AversionTo(worker, task) <= most; });
  };
  if (Worker* worker = find_free(Aversion::kNone)) return worker;
  if (MayGoBack(task, max_attempts, cluster.now)) {
    Worker* neighbour = find_free(Aversion::kDoubtful);
    return neighbour != nullptr ? neighbour : roster.Idlest();
  }

  const Aversion least = LeastAversion(task, roster);
  if (least != Aversion::kCannotRunThere) return find_free(least);
  if (!AnotherWorkerMightDo(task, roster)) {
    const bool pauses = cluster.options.private_workers == 0 &&
                        cluster.now - task.setbacks.back().time < kMachineRetryPause;
    return pauses ? nullptr : roster.Idlest();
  }
  for (auto& [key, resting] : roster.all()) {
    if (resting.link != 0 && resting.HasFreeSlot() && MightDo(resting, task)) return &resting;
  }
  return nullptr;
}

bool AnotherWorkerMightDo(const Task& task, const Roster& roster) {
  return std::ranges::any_of(roster.all(),
                             [&](const auto& entry) { return MightDo(entry.second, task); });
}

bool MayBlameOneMachine(const Task& task, const Roster& roster) {
  std::set<std::string_view> machines;
  for (const Setback& setback : task.setbacks) {
    if (setback.kind == Setback::Kind::kWorkerDied) machines.insert(setback.machine);
  }
  return machines.size() == 1 && std::ranges::any_of(roster.all(), [&](const auto& entry) {
           return !machines.contains(entry.second.machine) && MightDo(entry.second, task);
         });
}

}  // namespace millrace
