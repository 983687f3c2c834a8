// What a job's state means, to the master and its clients alike.
#pragma once

#include "proto/job.pb.h"

namespace millrace {

inline bool HasEnded(const proto::JobStatus& job) {
  return job.state() >= proto::JOB_STATE_SUCCEEDED;
}

}  // namespace millrace
