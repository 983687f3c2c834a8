// One function for each kind of task. Each fills in the attempt's result, or fails it.
#pragma once

#include "engine/tasks/task_context.h"

namespace millrace {

// Fails the job if it cannot run with these settings.
void CheckJob(const TaskContext& context);
// As TaskContext::DeclareNextTurn, and fails the job if that turn could not run.
std::unique_ptr<mr::internal::Definition> DeclareAndCheckNextTurn(const TaskContext& context);
// From --reducers, or else from the round.
std::optional<uint32_t> AskedReducers(const mr::internal::Round& round,
                                      const proto::Settings& settings);
// Whether equal hashes could not keep the round's groups together, and it names no other way.
bool NeedsOneReducer(const mr::internal::Round& round);

void RunDescribe(TaskContext& context);
// The first part of RunPlan. The job declares itself again after each.
void RunSurveys(TaskContext& context);
void RunPlan(TaskContext& context);
void RunSample(TaskContext& context);
void RunCut(TaskContext& context);
// Runs the round's mappers on the task's pieces, or its Then on the task's sources. The listener
// hears of the lines.
void EmitRecords(TaskContext& context, const SplitLines::Listener& listener,
                 mr::internal::EmitPort& into);
void RunMap(TaskContext& context);
void RunReduce(TaskContext& context);

}  // namespace millrace
