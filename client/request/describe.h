// Asks a job executable, on this machine, what it takes and whether it accepts a request.
#pragma once

#include <stop_token>

#include "client/request/job_request.h"

namespace millrace {

enum class Checks { kRun, kSkip };

// INVALID_ARGUMENT if the job refuses the settings, or is no Millrace job: it ends without an
// answer, or gives none within ten seconds (or the task timeout, if that is less).
absl::StatusOr<proto::Description> DescribeJob(const Path& executable, const JobRequest& request,
                                               Checks checks, const std::stop_token& stop);

}  // namespace millrace
