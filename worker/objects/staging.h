// Stands a folder of the worker's in for the places in S3 that a task writes, or restores its runs
// from. Uploading from files needs no buffers, lets a part be sent again, and takes any number of
// files of any size.
#pragma once

#include <functional>
#include <stop_token>

#include "common/system/files.h"
#include "proto/task.pb.h"
#include "s3/transfer.h"

namespace millrace {

// Dispatch.BeginUploads. It waits for a master that is away.
using BeginUploads = std::function<absl::StatusOr<std::vector<std::string>>(
    const std::string& job_id, const std::vector<std::string>& urls, const std::stop_token&)>;

// It does nothing for a task that has no such place.
class Staging {
 public:
  struct Options {
    Path folder;  // The attempt's own.
    size_t most_calls = 0;
    BeginUploads begin_uploads;
    std::function<void()> on_progress;
    std::stop_token stop;
  };

  explicit Staging(Options options);

  // Rewrites the task's paths, and downloads the runs that it is to restore.
  absl::Status Prepare(proto::Task& task);
  // Uploads what the task has written, and describes that in its result. INVALID_ARGUMENT if no
  // other attempt could do better.
  absl::Status Deliver(const proto::Task& task, proto::Result& result) const;

 private:
  absl::Status DeliverOutput(const proto::Task& task, proto::Result& result) const;
  absl::Status DeliverSavedRuns(const proto::Task& task) const;
  absl::Status Send(const std::string& job_id, std::span<s3::FileUpload> files) const;

  const Options options_;
  const s3::Client client_;
  std::string save_url_;
};

}  // namespace millrace
