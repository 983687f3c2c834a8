// When a round's runs are copied to the shared folder, so that a worker's death costs few rounds.
#pragma once

#include <optional>
#include <string>

#include "master/scheduler/job/graph.h"

namespace millrace {

// Where the copies of the round's runs lie, each under its attempt's id.
std::string SavedFolder(const JobSpec& job, const Round& round);

// How long an attempt that starts now may take and still leave no copy. Nothing if it never does.
std::optional<Duration> SaveAfter(const JobSpec& job, const Graph& graph, const Round& round,
                                  Time now);

// Takes in whether a winner that ran job code left a copy. Call it before the task names it.
void NoteSaving(Graph& graph, const AttemptRecord& winner);
void ForgetCopy(Round& round, uint32_t index);

}  // namespace millrace
