// The multipart uploads of one job. Each is stored before its worker hears of it, so that all can
// be aborted, whoever has died since.
#pragma once

#include <shared_mutex>

#include "master/store/job_store.h"
#include "s3/client.h"

namespace millrace {

// Any thread may call.
class S3Uploads {
 public:
  S3Uploads(std::string job_id, JobStore& store) : job_id_(std::move(job_id)), store_(store) {}

  // Returns their ids. ABORTED after Close.
  absl::StatusOr<std::vector<std::string>> Begin(std::span<const std::string> urls);
  // Waits for those that are being begun, and then gives all that ever were.
  absl::StatusOr<std::vector<StoredUpload>> Close();

 private:
  const std::string job_id_;
  JobStore& store_;
  std::stop_source closing_;
  std::shared_mutex beginning_;
};

}  // namespace millrace
