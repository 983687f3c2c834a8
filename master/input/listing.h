// From what the user typed to the files that a job reads.
#pragma once

#include <string>
#include <vector>

#include "common/status.h"
#include "master/limits.h"
#include "master/scheduler/splits.h"
#include "proto/job.pb.h"

namespace millrace {

struct Listing {
  Input input;  // In the order of the submission's inputs, and by name within each.
  std::vector<std::string> folders;  // In which files were looked for.
};

struct ListingLimits {
  size_t files = kMaxInputFiles;
  size_t folders = kMaxInputFolders;
};

// Refusals that are the same wherever the input is.
enum class Absence { kNoPath, kNoMatch, kHidden };
absl::Status MissingInput(const std::string& path, Absence absence);
absl::Status HoldsFolder(const std::string& folder);

// An error has the code that Control.Submit states for it.
absl::StatusOr<Listing> ListInput(const proto::Submission& submission, ListingLimits limits = {});

}  // namespace millrace
