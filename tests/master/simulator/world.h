// What the simulated master and workers share.
#pragma once

#include <memory>
#include <vector>

#include "tests/master/simulator/referee.h"
#include "tests/master/simulator/timeline.h"

namespace millrace::simulator {

class FakeWorker;

inline constexpr auto kWorkerTimeout = 3500ms;

// How a machine that stays attached may be broken. From kFirewalled on, they concern its links.
enum class Ailment {
  kBlind,  // It cannot see the shared folder.
  kHung,   // Its mount does not answer.
  kWritesLocally,
  kFreezes,
  kCrashes,  // Whenever it runs a task.
  kFirewalled,
  kUnreachable,  // Only the calls that come in fail.
  kSendsSlowly,
  kReceivesSlowly,
};

inline Ailment DrawAilment(Timeline& dice) {
  return static_cast<Ailment>(dice.Below(static_cast<int>(Ailment::kReceivesSlowly) + 1));
}

// Chances are in percent, and hold until the storm ends.
struct Weather {
  Time storm_ends;
  uint32_t delay = 0;           // Of a message, by up to two seconds.
  uint32_t duplicate = 0;       // Of a worker's report, up to two seconds later.
  uint32_t task_failure = 0;    // Through no fault of the worker.
  uint32_t stall = 0;           // Of an attempt, for some seconds.
  uint32_t commit_failure = 0;  // In gathering or publishing.
  uint32_t crash_at_write = 0;  // Of the master: before a write, or while it acts on one.
  uint32_t part_loss = 0;       // Of each finished part, when it is to be gathered or published.
  uint32_t copy_loss = 0;       // Of runs that are saved.
};

struct World {
  World(uint64_t seed, bool traced, Coverage& totals)
      : timeline(seed, traced), coverage(totals), referee(totals) {}

  bool Befalls(uint32_t chance) {
    return chance > 0 && timeline.now() < weather.storm_ends && timeline.Chance(chance);
  }

  Timeline timeline;
  Coverage& coverage;
  Referee referee;
  Weather weather;
  std::vector<FakeWorker*> workers;  // A worker's address is its index here.
  Duration task_time = 400ms;        // At most, on a sound worker.
  Duration beat = 1s;                // Between heartbeats, and between ticks.
  Time outage_ends;                  // Until then, no worker reaches another.
  // With it, a task takes the same time whenever and wherever it runs.
  std::optional<uint64_t> task_times_seed;
  // Following each run to each reducer costs maps times reducers. Without it, every fetch succeeds.
  bool follows_runs = true;
};

// One connection of a worker to the master. Each direction keeps its order.
struct Stream {
  FakeWorker* worker = nullptr;
  LinkId link = 0;  // While the master listens to it.
  Time last_up;
  Time last_down;
};
using StreamRef = std::shared_ptr<Stream>;

}  // namespace millrace::simulator
