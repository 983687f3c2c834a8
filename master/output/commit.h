// From the winning attempts' folders to the output, all or nothing. Each step may be repeated
// after a crash at any point in it. Claim::Release comes after them, or after any failure.
#pragma once

#include <vector>

#include "common/status.h"
#include "master/scheduler/effects.h"

namespace millrace {

// Fails if two parts have a file of one name.
absl::Status CheckNamesDiffer(const std::vector<Part>& parts);

// Makes the whole output, durably, inside the job's claim. DATA_LOSS if a file of a part is missing
// or has another size, before or after it is moved.
absl::Status GatherOutput(const JobSpec& job, const std::vector<Part>& parts);

// For after such a loss. Removes what was gathered, and returns the index of each part that must
// then be made again.
absl::StatusOr<std::vector<uint32_t>> UndoGather(const JobSpec& job,
                                                 const std::vector<Part>& parts);

// Checks the guards again, and renames the gathered output into place, checking its files before
// and after. REQUIRES: GatherOutput succeeded, and that is stored.
absl::Status PublishOutput(const JobSpec& job, const std::vector<Part>& parts, bool is_resumed);

}  // namespace millrace
