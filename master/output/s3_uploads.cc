#include "master/output/s3_uploads.h"

#include "common/parallel.h"
#include "common/system/crash_point.h"

namespace millrace {

absl::StatusOr<std::vector<std::string>> S3Uploads::Begin(std::span<const std::string> urls) {
  const std::shared_lock lock(beginning_);
  const absl::Status closed = absl::AbortedError("its job has ended");
  if (closing_.stop_requested()) return closed;

  // Until an upload's id is stored, only its URL says where to look for it.
  std::vector<StoredUpload> uploads;
  for (const std::string& url : urls) uploads.push_back({url, ""});
  ASSIGN_OR_RETURN(const std::vector<int64_t> unknown, store_.AddUploads(job_id_, uploads));

  std::vector<std::string> ids(urls.size());
  std::vector<int64_t> settled(urls.size());
  // A call is not cut short at the close, since the server might act on it after the release.
  const s3::Client client;
  RETURN_IF_ERROR(ForEachAtOnce(urls.size(), s3::kCallsAtOnce, [&](size_t i) -> absl::Status {
    if (closing_.stop_requested()) return closed;
    bool may_have_twins = false;
    ASSIGN_OR_RETURN(const s3::Upload upload, client.BeginUpload(urls[i], job_id_, may_have_twins));
    uploads[i].id = ids[i] = upload.id;
    if (!may_have_twins) settled[i] = unknown[i];
    return absl::OkStatus();
  }));
  CrashPoint("upload-before-store");
  RETURN_IF_ERROR(store_.AddUploads(job_id_, uploads, settled).status());
  return ids;
}

absl::StatusOr<std::vector<StoredUpload>> S3Uploads::Close() {
  closing_.request_stop();
  const std::lock_guard lock(beginning_);
  return store_.Uploads(job_id_);
}

}  // namespace millrace
