// Drives the real scheduler through seeded faults. docs/design-master.md tells how to use it.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ctime>

#include "common/flags.h"
#include "tests/master/simulator/scenarios.h"

namespace millrace::simulator {
namespace {

std::array<char, 128> replay_hint;
size_t replay_hint_size = 0;

// A broken promise, a failed CHECK and a crash all end here.
void PrintReplayHint(int signal) {
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, replay_hint.data(), replay_hint_size);
  _exit(128 + signal);
}

void Report(uint32_t seeds, const Coverage& seen) {
  const double seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{} seeds kept every promise, in {:.2f} CPU s and {} MiB at the peak\n", seeds,
             seconds, usage.ru_maxrss / 1024);
  fmt::print("{} events, {:.0f} a CPU second, besides {} heartbeats\n", seen.events,
             static_cast<double>(seen.events) / seconds, seen.heartbeats);
  fmt::print("jobs: {} succeeded, {} failed, {} cancelled\n", seen.succeeded, seen.failed,
             seen.cancelled);
  fmt::print("{} master restarts, {} workers given up, {} backups, {} maps repeated, {} changed\n",
             seen.restarts, seen.workers_given_up, seen.backups, seen.maps_repeated,
             seen.maps_changed);
  fmt::print("{} bad machines named, {} killer jobs ended, {} attempts preempted\n",
             seen.machines_named, seen.killers, seen.preemptions);
  fmt::print("{} loop tests, {} maps restored, {} saved rounds removed, {} later rounds changed\n",
             seen.loop_tests, seen.restores, seen.removals, seen.late_rollbacks);
}

bool MetEverything(const Coverage& seen) {
  return std::min({seen.restarts, seen.workers_given_up, seen.backups, seen.maps_changed,
                   seen.discards, seen.failed_gathers, seen.succeeded, seen.failed, seen.cancelled,
                   seen.machines_named, seen.killers, seen.preemptions, seen.restores,
                   seen.removals, seen.late_rollbacks, seen.loop_tests}) > 0;
}

}  // namespace
}  // namespace millrace::simulator

int main(int argc, char** argv) {
  using namespace millrace::simulator;
  uint32_t first = 1;
  uint32_t seeds = 1;
  bool traced = false;
  bool at_scale = false;
  millrace::Flags flags("simulator", "Drives the scheduler through seeded faults.");
  flags.AddNumber("--seed", first, 0, UINT32_MAX, "The first seed");
  flags.AddNumber("--seeds", seeds, 1, UINT32_MAX, "How many to run");
  flags.AddSwitch("--trace", traced, "Print every message and fault");
  flags.AddSwitch("--scale", at_scale, "Use 1,000 workers, 200,000 maps and 5,000 reducers");
  if (const std::optional<int> exit_status = flags.Parse(argc, argv)) return *exit_status;

  setlinebuf(stdout);
  for (const int signal : {SIGABRT, SIGSEGV}) std::signal(signal, PrintReplayHint);
  Coverage seen;
  for (uint64_t seed = first; seed < uint64_t{first} + seeds; ++seed) {
    replay_hint_size =
        fmt::format_to_n(replay_hint.data(), replay_hint.size(),
                         "replay with: --seed {} --trace{}\n", seed, at_scale ? " --scale" : "")
            .size;
    constexpr std::array kScenarios = {RunStormOnGraphs, RunStorm, RunOneFault, RunStorm};
    (at_scale ? RunAtScale : kScenarios[seed % kScenarios.size()])(seed, traced, seen);
  }
  Report(seeds, seen);
  if (seeds < 1000 || MetEverything(seen)) return EXIT_SUCCESS;
  fmt::print(stderr, "one kind of outcome or fault never came up\n");
  return EXIT_FAILURE;
}
