// What a job's status tells of its submission.
#pragma once

#include "master/scheduler/records.h"

namespace millrace {

// A status with only what never changes. Every watcher is sent it often and the history keeps it,
// so its size is bounded, and a parameter that may be a secret loses its value.
proto::JobStatus ShowRequest(const JobSpec& job);

}  // namespace millrace
