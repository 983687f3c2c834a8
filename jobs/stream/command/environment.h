#pragma once

#include <mr/task.h>

#include <string>
#include <vector>

#include "jobs/stream/config/config.h"

namespace millrace::stream {

// NAME=VALUE for a command of this task: the worker's variables, then every property and what the
// task knows of itself as Hadoop exports them, then -cmdenv.
std::vector<std::string> CommandEnvironment(const Config& config, const mr::Task& task,
                                            bool is_map);

}  // namespace millrace::stream
