// Many faults at once, which all pass.
#include "tests/master/simulator/fake_cluster.h"
#include "tests/master/simulator/scenarios.h"

namespace millrace::simulator {
namespace {

void DrawJob(FakeCluster& cluster, std::string id, bool stormy) {
  Timeline& dice = cluster.world.timeline;
  JobShape shape = DrawShape(dice, std::move(id));
  if (dice.Chance(20)) shape.priority = 1;
  if (stormy && dice.Chance(5)) shape.timeout_ms = 1 + dice.Below(5000);
  JobTruth& job = cluster.AddJob(shape, dice.Within(1s));
  job.fickle = dice.Chance(50);
  if (!stormy) return;
  if (dice.Chance(8)) job.poison = {static_cast<StageKind>(dice.Below(kStageNames.size())), 0};
  if (dice.Chance(3)) job.killer = {static_cast<StageKind>(dice.Below(kStageNames.size())), 0};
  if (dice.Chance(8)) {
    dice.After(dice.Within(4s), [&] { cluster.master.Cancel(job.shape.id); });
  }
}

void Harm(FakeCluster& cluster) {
  Timeline& dice = cluster.world.timeline;
  FakeWorker& worker = cluster.AnyWorker();
  switch (dice.Below(13)) {
    case 0:
    case 1:
      return cluster.master.Crash();
    case 2:
    case 3:
      return worker.Crash();
    case 4:
      return worker.CutOff(dice.Within(2 * kWorkerTimeout));
    case 5:
      return worker.Reconnect();
    case 6:
      return worker.Drain();
    case 7:
      return worker.LoseRun();
    case 8:
      return worker.Sicken(dice.Within(3s));
    case 9:
    case 10: {
      const Ailment ailment = DrawAilment(dice);
      return worker.Afflict(ailment, dice.Within(15s));
    }
    case 11:
      cluster.world.outage_ends = dice.now() + dice.Within(15s);
      return;
    default:
      return worker.SlowDown();
  }
}

// Each kind of trouble is left out of some storms, so that it cannot always hide the others.
void DrawStorm(FakeCluster& cluster) {
  Timeline& dice = cluster.world.timeline;
  const Duration span = 1s + dice.Within(7s);
  const auto maybe = [&](uint32_t most) -> uint32_t {
    return dice.Chance(40) ? 1 + dice.Below(most) : 0;
  };
  cluster.world.weather = {.storm_ends = Time(span),
                           .delay = maybe(8),
                           .duplicate = maybe(30),
                           .task_failure = maybe(10),
                           .stall = maybe(20),
                           .commit_failure = maybe(5),
                           .crash_at_write = maybe(10)};
  for (uint64_t faults = dice.Below(14); faults > 0; --faults) {
    dice.After(dice.Within(span), [&] { Harm(cluster); });
  }
}

}  // namespace

void RunStorm(uint64_t seed, bool traced, Coverage& coverage) {
  FakeCluster cluster(seed, traced, coverage);
  Timeline& dice = cluster.world.timeline;
  const bool stormy = dice.Chance(95);
  for (uint64_t workers = 1 + dice.Below(4); workers > 0; --workers) {
    const uint32_t slots = 1 + dice.Below(2);
    cluster.AddWorker(slots, dice.Within(1s));
  }
  const uint64_t jobs = dice.Chance(60) ? 1 : 2 + dice.Below(2);
  for (uint64_t job = 0; job < jobs; ++job) DrawJob(cluster, fmt::format("j{}", job), stormy);
  if (!stormy) return cluster.RunWithoutClock();
  DrawStorm(cluster);
  if (seed % 10 == 9) cluster.world.weather.part_loss = 30;
  cluster.Run();
}

void RunAtScale(uint64_t seed, bool traced, Coverage& coverage) {
  FakeCluster cluster(seed, traced, coverage);
  Timeline& dice = cluster.world.timeline;
  cluster.world.follows_runs = false;
  cluster.world.task_time = 2s;
  for (int worker = 0; worker < 1'000; ++worker) cluster.AddWorker(2, dice.Within(1s));
  cluster.AddJob({.maps = 200'000, .reducers = 5'000, .run_bytes = 1000}, 1s);
  for (int death = 0; death < 10; ++death) {
    dice.After(dice.Within(100s), [&] { cluster.AnyWorker().Crash(); });
  }
  dice.After(60s, [&] { cluster.master.Crash(); });
  cluster.Run();
}

}  // namespace millrace::simulator
