// Whole runs of a simulated cluster. Each aborts at the first broken promise.
#pragma once

#include "tests/master/simulator/referee.h"

namespace millrace::simulator {

// A small cluster, its jobs and its faults, all drawn from the seed.
void RunStorm(uint64_t seed, bool traced, Coverage& coverage);

// The same, with jobs of several rounds: chains, joins and loops.
void RunStormOnGraphs(uint64_t seed, bool traced, Coverage& coverage);

// Sound jobs beside one bad machine, one outage, or one job that kills its workers.
void RunOneFault(uint64_t seed, bool traced, Coverage& coverage);

// One job of 200,000 maps and 5,000 reducers on 1,000 workers, of which ten die, as does the
// master.
void RunAtScale(uint64_t seed, bool traced, Coverage& coverage);

}  // namespace millrace::simulator
