#include "tests/master/simulator/scenarios.h"

#include <deque>

#include "tests/master/simulator/fake_worker.h"

namespace millrace::simulator {
namespace {

constexpr auto kLongestRecovery = 20min;

class Cluster {
 public:
  Cluster(uint64_t seed, bool traced, Coverage& coverage) : world(seed, traced, coverage) {}

  void AddWorker(uint32_t slots, Duration delay) {
    FakeWorker& worker = workers_.emplace_back(world, master, slots);
    world.timeline.After(delay, [&worker] { worker.Boot(); });
  }

  JobTruth& AddJob(const JobShape& shape, Duration delay) {
    JobTruth& job = world.referee.AddJob(shape);
    world.timeline.After(delay, [this, &job] { master.Submit(job.shape); });
    return job;
  }

  FakeWorker& AnyWorker() { return workers_[world.timeline.Below(workers_.size())]; }

  // With no ticks or heartbeats, so it stalls if anything on a job's way waits for one.
  void RunWithoutClock() {
    while (world.timeline.Advance()) {
    }
    Require(IsAtRest(), "with no faults, no job waits for a tick");
  }

  void Run() {
    Beat();
    while (!at_rest_) world.timeline.Advance();
  }

  World world;
  FakeMaster master{world};

 private:
  bool IsAtRest() const {
    return world.referee.AllJobsEnded() && master.IsIdle() &&
           std::ranges::all_of(workers_, &FakeWorker::IsIdle);
  }

  void Beat() {
    at_rest_ = IsAtRest();
    if (world.timeline.now() > world.weather.storm_ends + kLongestRecovery) {
      Require(world.referee.AllJobsEnded(), "every job ends once the faults stop");
      Require(at_rest_, "no slot or file is held after the last job");
    }
    master.Tick();
    for (FakeWorker& worker : workers_) worker.Beat();
    world.timeline.After(kBeat, [this] { Beat(); });
  }

  std::deque<FakeWorker> workers_;
  bool at_rest_ = false;
};

void DrawJob(Cluster& cluster, std::string id, bool stormy) {
  Timeline& dice = cluster.world.timeline;
  JobShape shape;
  shape.id = std::move(id);
  shape.maps = dice.Below(9);
  shape.reducers = dice.Below(6);
  shape.sample_tasks = shape.maps > 0 && dice.Chance(20) ? 1 + dice.Below(2) : 0;
  shape.max_attempts = 1 + dice.Below(6);
  if (dice.Chance(50)) shape.run_bytes = 1 + dice.Below(8 << 20);
  if (stormy && dice.Chance(5)) shape.timeout_ms = 1 + dice.Below(5000);
  JobTruth& job = cluster.AddJob(shape, dice.Within(1s));
  job.fickle = dice.Chance(50);
  if (!stormy) return;
  if (dice.Chance(8)) job.poison = {static_cast<StageKind>(dice.Below(kStageNames.size())), 0};
  if (dice.Chance(8)) {
    dice.After(dice.Within(4s), [&] { cluster.master.Cancel(job.shape.id); });
  }
}

void Strike(Cluster& cluster) {
  Timeline& dice = cluster.world.timeline;
  FakeWorker& worker = cluster.AnyWorker();
  switch (dice.Below(10)) {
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
    default:
      return worker.SlowDown();
  }
}

// Each kind of trouble is left out of some storms, so that it cannot always hide the others.
void DrawStorm(Cluster& cluster) {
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
    dice.After(dice.Within(span), [&] { Strike(cluster); });
  }
}

}  // namespace

void RunSeed(uint64_t seed, bool traced, Coverage& coverage) {
  Cluster cluster(seed, traced, coverage);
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
  Cluster cluster(seed, traced, coverage);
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
