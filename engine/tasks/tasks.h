// One function for each kind of task. Each fills in the attempt's result, or fails it.
#pragma once

#include "engine/tasks/task_context.h"

namespace millrace {

// Fails the job if it cannot run with these settings.
void CheckJob(const TaskContext& context);
// Whether equal hashes could not keep the job's groups together, and it names no other way.
bool NeedsOneReducer(const mr::internal::Definition& job);

void RunDescribe(TaskContext& context);
// The first part of RunPlan. The job declares itself again after each.
void RunSurveys(TaskContext& context);
void RunPlan(TaskContext& context);
void RunSample(TaskContext& context);
void RunCut(TaskContext& context);
void RunMap(TaskContext& context);
void RunReduce(TaskContext& context);

}  // namespace millrace
