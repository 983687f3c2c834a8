// What a task's setbacks say about where it should run next, and whether any worker is left.
#pragma once

#include "master/scheduler/cluster.h"
#include "master/scheduler/job/stage.h"

namespace millrace {

uint32_t CountSetbacks(const Task& task, Setback::Kind kind);

// Whether the task has failed on this worker, or cannot run there.
bool AvoidsWorker(const Task& task, const Worker& worker);

// A task that was on two workers as they died gets the next to itself. If that dies too, no other
// task is to blame, and none is harmed.
bool MustRunAlone(const Task& task);
// It has company again once it has lived well past the age at which its workers died.
std::optional<Time> AloneUntil(const Task& task, Time started);

// Whether no usable worker, busy or free, is a better choice than this one.
bool IsAmongBestForRetry(const Task& task, const Worker& worker, const Roster& roster);

// A worker with a free slot, or null if the task would rather wait for a better one.
Worker* ChooseWorkerForRetry(const Task& task, uint32_t max_attempts, Cluster& cluster);

// Whether some worker, even one that rests for its strikes, might have the files or the memory
// that the task has lacked so far.
bool AnotherWorkerMightDo(const Task& task, const Roster& roster);

// Whether all the task's deaths were on one machine, while there is another to try.
bool MayBlameOneMachine(const Task& task, const Roster& roster);

}  // namespace millrace
