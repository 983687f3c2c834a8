// What `mrctl status` shows beyond a job's summary.
#pragma once

#include <string>
#include <vector>

#include "proto/control.pb.h"

namespace millrace {

// A line each for what was submitted, by whom, and what the job has used.
std::vector<std::string> JobDetails(const proto::JobStatus& job);

// The progress, status text, counters and last lines of the first few that run.
std::vector<std::string> RunningAttemptLines(const std::vector<proto::AttemptStatus>& attempts);

std::string AttemptTable(const std::vector<proto::AttemptStatus>& attempts);

// A line for each round, or for the first few and those around the one that runs.
// REQUIRES: the job lists rounds.
std::string RoundTable(const proto::JobStatus& job);

}  // namespace millrace
