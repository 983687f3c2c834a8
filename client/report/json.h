// What --json prints. Scripts depend on these names.
#pragma once

#include <string>

#include "proto/control.pb.h"

namespace millrace {

std::string ToJson(const proto::JobStatus& job);
std::string ToJson(const proto::JobStatus& job, const std::vector<proto::AttemptStatus>& attempts);
std::string ToJson(const proto::WorkerStatus& worker);

}  // namespace millrace
