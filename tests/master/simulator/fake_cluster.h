// A simulated master with its workers and jobs, for a scenario to harm.
#pragma once

#include <deque>

#include "tests/master/simulator/fake_worker.h"

namespace millrace::simulator {

class FakeCluster {
 public:
  FakeCluster(uint64_t seed, bool traced, Coverage& coverage) : world(seed, traced, coverage) {}

  FakeWorker& AddWorker(uint32_t slots, Duration delay) {
    FakeWorker& worker = workers_.emplace_back(world, master, slots);
    world.timeline.After(delay, [&worker] { worker.Boot(); });
    return worker;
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
  static constexpr auto kLongestRecovery = 20min;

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
    world.timeline.After(world.beat, [this] { Beat(); });
  }

  std::deque<FakeWorker> workers_;
  bool at_rest_ = false;
};

inline JobShape DrawShape(Timeline& dice, std::string id) {
  JobShape shape;
  shape.id = std::move(id);
  shape.maps = dice.Below(9);
  shape.reducers = dice.Below(6);
  shape.sample_tasks = shape.maps > 0 && dice.Chance(20) ? 1 + dice.Below(2) : 0;
  shape.max_attempts = 1 + dice.Below(6);
  if (dice.Chance(50)) shape.run_bytes = 1 + dice.Below(8 << 20);
  return shape;
}

}  // namespace millrace::simulator
