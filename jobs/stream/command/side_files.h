// Lays out a task's folder. Side files arrive under flat names, so client/hadoop ships archives and
// the files of folders under names of its own, and says in parameters where each belongs.
#pragma once

#include <mr/task.h>

#include "jobs/stream/config/properties.h"

namespace millrace::stream {

// Unpacks the archives and rebuilds the folders, in the current folder. Nothing is written outside
// it: an archive that tries fails the job.
void LayOutSideFiles(const Properties& properties, mr::Task& task);

}  // namespace millrace::stream
