// Many faults at once, which all pass.
#include "tests/master/simulator/fake_cluster.h"
#include "tests/master/simulator/scenarios.h"

namespace millrace::simulator {
namespace {

// Rounds that are joined must have one number of reducers, so only a job with no join varies them.
void DrawGraph(Timeline& dice, JobShape& shape) {
  const bool joins = dice.Chance(60);
  const auto draw = [&](std::vector<RoundShape>& rounds, uint64_t count) {
    for (; count > 0; --count) {
      const auto early = static_cast<int>(shape.before_loop.size());
      RoundShape round;
      const bool is_last = &rounds == &shape.after_loop && count == 1;
      if (early > 0 && (is_last || dice.Chance(85))) {
        round.sources = {dice.Chance(85) ? -1 : static_cast<int>(dice.Below(early))};
        while (joins && dice.Chance(40))
          round.sources.push_back(static_cast<int>(dice.Below(early)));
      }
      round.reducers =
          joins ? 1 + shape.reducers % 4 : dice.Below(4) + (round.sources.empty() ? 1 : 0);
      round.sample_tasks = shape.maps > 0 && dice.Chance(10) ? 1 + dice.Below(2) : 0;
      round.is_kept = &rounds == &shape.before_loop && dice.Chance(60);
      round.is_repeatable = dice.Chance(30);
      rounds.push_back(round);
    }
  };
  shape.maps = dice.Below(5);
  draw(shape.before_loop, 1 + dice.Below(3));
  draw(shape.turn, dice.Below(3));
  draw(shape.after_loop, 1 + dice.Below(3));
  if (dice.Chance(70)) shape.save_every_ms = dice.Below(2000);
}

void DrawJob(FakeCluster& cluster, std::string id, bool stormy, bool has_graph) {
  Timeline& dice = cluster.world.timeline;
  JobShape shape = DrawShape(dice, std::move(id));
  if (has_graph) DrawGraph(dice, shape);
  if (dice.Chance(20)) shape.priority = 1;
  if (stormy && dice.Chance(5)) shape.timeout_ms = 1 + dice.Below(5000);
  JobTruth& job = cluster.AddJob(shape, dice.Within(1s));
  job.fickle = dice.Chance(50);
  if (!stormy) return;
  const auto draw_task = [&] {
    const auto kind = static_cast<StageKind>(dice.Below(kStageNames.size()));
    const uint32_t round = has_graph ? dice.Below(5) : kind == StageKind::kReduce ? 1 : 0;
    return TaskId{kind, 0, round};
  };
  if (dice.Chance(8)) job.poison = draw_task();
  if (dice.Chance(3)) job.killer = draw_task();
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
void DrawStorm(FakeCluster& cluster, Duration longest) {
  Timeline& dice = cluster.world.timeline;
  const Duration span = 1s + dice.Within(longest);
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

void Storm(uint64_t seed, bool traced, Coverage& coverage, bool has_graphs) {
  FakeCluster cluster(seed, traced, coverage);
  Timeline& dice = cluster.world.timeline;
  const bool stormy = dice.Chance(95);
  for (uint64_t workers = 1 + dice.Below(4); workers > 0; --workers) {
    const uint32_t slots = 1 + dice.Below(2);
    cluster.AddWorker(slots, dice.Within(1s));
  }
  const uint64_t jobs = dice.Chance(60) ? 1 : 2 + dice.Below(2);
  for (uint64_t job = 0; job < jobs; ++job)
    DrawJob(cluster, fmt::format("j{}", job), stormy, has_graphs);
  if (!stormy) return cluster.RunWithoutClock();
  DrawStorm(cluster, has_graphs ? 20s : 7s);
  if (seed % 10 >= 8) cluster.world.weather.part_loss = 30;
  if (has_graphs && dice.Chance(20)) cluster.world.weather.copy_loss = 20;
  cluster.Run();
}

}  // namespace

void RunStorm(uint64_t seed, bool traced, Coverage& coverage) {
  Storm(seed, traced, coverage, /*has_graphs=*/false);
}

void RunStormOnGraphs(uint64_t seed, bool traced, Coverage& coverage) {
  Storm(seed, traced, coverage, /*has_graphs=*/true);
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
