#include "master/output/leftovers.h"

#include <chrono>
#include <mutex>
#include <set>
#include <thread>

namespace millrace {
namespace {

struct Leftovers {
  std::once_flag sweeper_started;
  std::mutex mutex;
  std::set<Path> paths;
};

// It is never destroyed, since the thread that sweeps is never joined.
Leftovers& AllLeftovers() {
  static auto* const leftovers = new Leftovers;
  return *leftovers;
}

void SweepLeftoversForEver() {
  while (true) {
    std::this_thread::sleep_for(std::chrono::seconds(30));
    SweepLeftovers();
  }
}

}  // namespace

void RemoveLater(const Path& path) {
  Leftovers& leftovers = AllLeftovers();
  std::call_once(leftovers.sweeper_started, [] { std::thread(SweepLeftoversForEver).detach(); });
  const std::lock_guard lock(leftovers.mutex);
  leftovers.paths.insert(path);
}

void SweepLeftovers() {
  Leftovers& leftovers = AllLeftovers();
  std::unique_lock lock(leftovers.mutex);
  const std::set<Path> paths = leftovers.paths;
  lock.unlock();  // A mount that hangs must not hold up the release of other outputs.
  for (const Path& path : paths) {
    if (!RemoveTree(path).ok()) continue;
    rmdir(path.parent_path().c_str());  // It fails if a job has moved in.
    const std::lock_guard removing(leftovers.mutex);
    leftovers.paths.erase(path);
  }
}

}  // namespace millrace
