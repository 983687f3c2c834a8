// What may be replaced by a job's output.
#pragma once

#include <span>
#include <string>

#include "common/system/files.h"
#include "master/scheduler/records.h"

namespace millrace {

inline constexpr const char* kSuccessFile = "_SUCCESS";

// OK if nothing is at the job's output, or if the job overwrites and the output is a folder that
// is empty or holds _SUCCESS, and that holds none of the input's files and `input_folders`.
absl::Status CheckOutputGuards(const JobSpec& job, std::span<const std::string> input_folders = {});

// The refusals, which are the same wherever the output is.
absl::Status OutputExists(const std::string& output);
absl::Status WillNotReplace(const std::string& output, std::string_view why);
absl::Status HoldsInput(const std::string& output, const std::string& input);
absl::Status MayBeNoOutput(const std::string& output);

}  // namespace millrace
