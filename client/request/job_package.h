// Turns a request into all that a master needs.
#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "client/request/job_request.h"
#include "client/request/places.h"

namespace millrace {

struct JobPackage {
  proto::Submission submission;
  std::map<std::string, Path> sources;  // Where each of its blobs is, by SHA-256.
  std::vector<int> pipes;  // The inputs that only this process can read. Its output may be empty.
  std::vector<int> kept_inputs;                    // As in the request.
  std::shared_ptr<const ScratchFolder> downloads;  // Holds the side files that came from S3.
};

// Finds and hashes the job's files, and has the job check its settings. A fault in the request is
// INVALID_ARGUMENT.
absl::StatusOr<JobPackage> PackageJob(JobRequest request, const std::stop_token& stop);

}  // namespace millrace
