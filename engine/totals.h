// Moves a job's totals between a task's messages and job code.
#pragma once

#include <string>

#include "mr/internal/definition.h"
#include "proto/task.pb.h"

namespace millrace {

// Lets job code read the sums of the rounds before `round`, and of those in `last_turn`.
void ShowTotals(mr::internal::Definition& job, uint32_t round, mr::internal::RoundSpan last_turn);
void HideTotals(mr::internal::Definition& job);

// For a message: " (the last added 3 to changed)", or nothing. REQUIRES: they are shown.
std::string DescribeLastTurn(const mr::internal::Definition& job);

// Adds what job code has added.
void ReportTotals(const mr::internal::Definition& job, proto::Result& result);

}  // namespace millrace
