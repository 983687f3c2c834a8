// A copy of a map's runs in the shared folder, from which they can be had again if their worker is
// lost. It is the file of runs, then a Result that lists them, then that message's size and
// checksum in eight bytes each. It is not synced: a copy that is damaged is passed over.
#pragma once

#include "engine/tasks/task_context.h"

namespace millrace {

// Copies or links what the task's result lists to MapWork.save_path. The job can do without, so a
// failure is only a warning.
void SaveRuns(TaskContext& context);

// The whole of a task that has a MapWork.restore_path.
proto::Result RestoreRuns(const proto::MapWork& work);

}  // namespace millrace
