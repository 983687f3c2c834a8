// Turns what was seen of a task's process into its outcome, in words that a user can act on.
#pragma once

#include "proto/orders.pb.h"
#include "worker/attempt/task_process.h"

namespace millrace {

// Sets the result or the failure, `crashed`, the log and the usage. The failure may be
// KIND_DAMAGED_RUN.
proto::AttemptEnded Judge(const TaskLaunch& launch, TaskExit exit);

}  // namespace millrace
