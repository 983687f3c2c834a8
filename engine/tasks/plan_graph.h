// Tells the master of a job's rounds: what each reads, and what decides its number of partitions.
#pragma once

#include "engine/tasks/task_context.h"

namespace millrace {

// How much of the input a round's mappers read.
uint64_t InputBytesOf(const mr::internal::Round& round, const proto::PlanWork& input);

// The rounds that the plan task is to declare, but for how they have the input split.
proto::Graph PlanGraph(const TaskContext& context);

}  // namespace millrace
