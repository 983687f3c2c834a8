// What a job's status tells of its rounds and totals.
#pragma once

#include "master/scheduler/job/graph.h"

namespace millrace {

// `done` of the stage's tasks count as finished, and the running ones by their progress.
proto::TaskCount CountTasks(const Stage& stage, uint32_t done);

// Those of all rounds that are known so far. Each round has an equal share of the fraction.
proto::TaskCount CountMaps(const Graph& graph);

// Sets `rounds`, unless the job has only one, and `totals`.
void ShowRounds(const Graph& graph, Time now, proto::JobStatus& status);

}  // namespace millrace
