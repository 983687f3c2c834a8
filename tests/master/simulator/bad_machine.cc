// One thing is wrong, for good, and nothing else: a machine or several, the network for a while, or
// a job that kills its workers. The same cluster and jobs are run without it too, for comparison.
#include "master/limits.h"
#include "tests/master/simulator/fake_cluster.h"
#include "tests/master/simulator/scenarios.h"

namespace millrace::simulator {
namespace {

constexpr auto kFewSeconds = 8s;
constexpr auto kNoticeableDelay = 2500ms;

// Both runs of a seed make the same draws here, and their tasks take the same times.
class Trial {
 public:
  Trial(uint64_t seed, bool traced, Coverage& coverage) : cluster(seed, traced, coverage) {
    Timeline dice(seed, /*traced=*/false);
    cluster.world.beat = 250ms;
    cluster.world.task_times_seed = seed;
    healthy_workers = 1 + dice.Below(3);
    for (size_t worker = 0; worker < healthy_workers; ++worker) {
      const uint32_t slots = 1 + dice.Below(2);
      cluster.AddWorker(slots, dice.Within(100ms));
    }
    for (uint64_t job = dice.Chance(70) ? 1 : 2; job > 0; --job) {
      JobShape shape = DrawShape(dice, fmt::format("j{}", job));
      shape.no_backups = dice.Chance(30);
      JobTruth& truth = cluster.AddJob(shape, 200ms + dice.Within(1s));
      truth.must_succeed = true;
    }
  }

  // Returns when the last job ended.
  Time Run() {
    cluster.Run();
    return cluster.master.last_job_end();
  }

  FakeCluster cluster;
  size_t healthy_workers = 0;
};

void TryBadMachine(Trial& trial, Time without) {
  Timeline& dice = trial.cluster.world.timeline;
  const Ailment ailment = DrawAilment(dice);
  const uint32_t slots = 1 + dice.Below(3);
  FakeWorker& bad = trial.cluster.AddWorker(slots, dice.Within(100ms));
  dice.After(dice.Chance(50) ? 0s : dice.Within(2s), [&] { bad.Afflict(ailment, 1h); });
  const Duration delay = trial.Run() - without;
  Require(delay <= kFewSeconds, "one bad machine delays a job by a few seconds at most");

  // Between just two workers, nobody can tell which end of a link is at fault. Nor can they when
  // one alone fetches, slowly, from one other.
  const bool is_link = ailment >= Ailment::kFirewalled;
  if ((is_link && trial.healthy_workers == 1) || ailment == Ailment::kReceivesSlowly) return;
  const std::set<std::string>& named = trial.cluster.master.named_addresses();
  Require(delay < kNoticeableDelay || named.contains(bad.address()), "a bad machine is named");
  Require(named.size() == named.count(bad.address()), "no healthy machine is named");
  trial.cluster.world.coverage.machines_named += named.size();
}

// Machines that are alike break alike, and they may be most of the cluster.
void TrySeveralBadMachines(Trial& trial, Time without) {
  Timeline& dice = trial.cluster.world.timeline;
  constexpr std::array kAilments = {Ailment::kBlind, Ailment::kHung, Ailment::kWritesLocally,
                                    Ailment::kFreezes, Ailment::kUnreachable};
  const Ailment ailment = kAilments[dice.Below(kAilments.size())];
  const Duration onset = dice.Chance(50) ? 0s : dice.Within(2s);
  std::set<std::string> addresses;
  for (uint64_t count = 2 + dice.Below(3); count > 0; --count) {
    const uint32_t slots = 1 + dice.Below(3);
    FakeWorker& bad = trial.cluster.AddWorker(slots, dice.Within(100ms));
    dice.After(onset, [&bad, ailment] { bad.Afflict(ailment, 1h); });
    addresses.insert(bad.address());
  }
  const Duration delay = trial.Run() - without;
  // These show only to a task that meets them, so a job may find the machines one at a time.
  const bool is_hidden = ailment == Ailment::kHung || ailment == Ailment::kWritesLocally;
  Require(delay <= kFewSeconds * (is_hidden ? std::ssize(addresses) : 1),
          "several bad machines delay a job by a few seconds at most");
  Require(std::ranges::includes(addresses, trial.cluster.master.named_addresses()),
          "no healthy machine is named, though most are bad");
}

void TryOutage(Trial& trial, Time without) {
  World& world = trial.cluster.world;
  const Duration span = world.timeline.Within(5s);
  world.timeline.After(world.timeline.Within(2s),
                       [&] { world.outage_ends = world.timeline.now() + span; });
  Require(trial.Run() - without <= span + kFewSeconds, "a job goes on soon after an outage");
  Require(trial.healthy_workers < 3 || trial.cluster.master.named_addresses().empty(),
          "no machine is named for a short outage, where there are enough to tell");
}

void TryKiller(Trial& trial) {
  Timeline& dice = trial.cluster.world.timeline;
  JobShape shape = DrawShape(dice, "killer");
  shape.maps += 1;
  JobTruth& killer = trial.cluster.AddJob(shape, dice.Within(1s));
  killer.killer = {dice.Chance(80) ? StageKind::kMap : StageKind::kPlan, 0};
  trial.Run();
  // A backup may take one more with it.
  Require(
      killer.task(*killer.killer).deaths <= std::max(kLeastWorkerDeaths, shape.max_attempts) + 1,
      "a task kills only a few workers");
  ++trial.cluster.world.coverage.killers;
}

}  // namespace

void RunOneFault(uint64_t seed, bool traced, Coverage& coverage) {
  Trial trial(seed, traced, coverage);
  const uint64_t fault = trial.cluster.world.timeline.Below(10);
  if (fault == 0) return TryKiller(trial);
  const Time without = Trial(seed, /*traced=*/false, coverage).Run();
  if (fault == 1) return TryOutage(trial, without);
  fault <= 3 ? TrySeveralBadMachines(trial, without) : TryBadMachine(trial, without);
}

}  // namespace millrace::simulator
