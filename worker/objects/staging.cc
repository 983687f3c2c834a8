#include "worker/objects/staging.h"

#include <algorithm>

#include "common/limits.h"
#include "common/log.h"
#include "common/text/s3_url.h"

namespace millrace {
namespace {

// Small files travel with the result, and the master writes each in one call in place of four. It
// holds them until the job ends, so all of a job's tasks share one allowance.
uint64_t InlineBytesOf(const proto::Task& task) {
  constexpr uint64_t kOfATask = 64 * kKiB;
  constexpr uint64_t kOfAJob = 16 * kMiB;
  const uint32_t writers = task.has_reduce() ? task.reducers() : task.maps();
  return std::min(kOfATask, kOfAJob / std::max(writers, 1U));
}

}  // namespace

Staging::Staging(Options options)
    : options_(std::move(options)), client_({.stop = options_.stop}) {}

absl::Status Staging::Prepare(proto::Task& task) {
  if (IsS3Url(task.output_dir())) {
    task.set_output_dir(options_.folder / "output");
    task.set_output_is_staged(true);
  }
  const Path copy = options_.folder / "saved";
  if (IsS3Url(task.map().save_path())) {
    save_url_ = std::exchange(*task.mutable_map()->mutable_save_path(), copy);
  }
  if (!IsS3Url(task.map().restore_path())) return absl::OkStatus();
  const std::string url = std::exchange(*task.mutable_map()->mutable_restore_path(), copy);
  return s3::Download(client_, url, copy, options_.on_progress);
}

absl::Status Staging::Deliver(const proto::Task& task, proto::Result& result) const {
  if (task.output_is_staged()) return DeliverOutput(task, result);
  if (save_url_.empty() || !result.is_saved()) return absl::OkStatus();
  // The job can do without the copy.
  if (const absl::Status saved = DeliverSavedRuns(task);
      !saved.ok() && !options_.stop.stop_requested()) {
    LogWarning("job {}: {}", task.settings().job_id(), Message(saved));
    result.add_warnings(
        "a round could not be saved in S3, so the loss of a worker may cost many rounds; the "
        "workers' logs say why");
  }
  return absl::OkStatus();
}

// The folder is the truth, since an executable need not list its files.
absl::Status Staging::DeliverOutput(const proto::Task& task, proto::Result& result) const {
  const Path folder = task.output_dir();
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFilesUnder(folder));
  result.clear_files();
  uint64_t inline_room = InlineBytesOf(task);
  std::vector<s3::FileUpload> uploads;
  std::vector<proto::PendingObject*> described;  // Parallel to those.
  for (const std::string& name : names) {
    const std::string url = AsFolder(task.settings().output()) + name;
    RETURN_IF_ERROR(s3::CheckUrl(url));
    std::error_code error;
    const uint64_t size = file_size(folder / name, error);
    if (error) return ErrnoError("examine", (folder / name).native(), error.value());
    proto::OutputFile& file = *result.add_files();
    file.set_name(name);
    file.set_size_bytes(size);
    if (size <= inline_room) {
      inline_room -= size;
      ASSIGN_OR_RETURN(*file.mutable_pending()->mutable_content(), ReadFile(folder / name));
    } else {
      uploads.push_back({folder / name, size, {url, ""}});
      described.push_back(file.mutable_pending());
    }
  }
  RETURN_IF_ERROR(Send(task.settings().job_id(), uploads));
  for (size_t i = 0; i < uploads.size(); ++i) {
    described[i]->set_upload_id(uploads[i].upload.id);
    for (const std::string& etag : uploads[i].part_etags) described[i]->add_part_etags(etag);
  }
  return absl::OkStatus();
}

// It is an upload however small it is, since the master can abort one of those. A plain write from
// a worker that was frozen could come after the job has cleared up.
absl::Status Staging::DeliverSavedRuns(const proto::Task& task) const {
  std::error_code error;
  const Path path = task.map().save_path();
  s3::FileUpload file = {path, file_size(path, error), {save_url_, ""}};
  if (error) return ErrnoError("examine", path.native(), error.value());
  RETURN_IF_ERROR(Send(task.settings().job_id(), {&file, 1}));
  return client_.CompleteUpload(file.upload, file.part_etags, task.settings().job_id());
}

absl::Status Staging::Send(const std::string& job_id, std::span<s3::FileUpload> files) const {
  constexpr size_t kFilesAtATime = 256;
  for (size_t first = 0; first < files.size(); first += kFilesAtATime) {
    const auto batch = files.subspan(first, std::min(kFilesAtATime, files.size() - first));
    std::vector<std::string> urls;
    for (const s3::FileUpload& file : batch) urls.push_back(file.upload.url);
    ASSIGN_OR_RETURN(const auto ids, options_.begin_uploads(job_id, urls, options_.stop));
    for (size_t i = 0; i < batch.size(); ++i) batch[i].upload.id = ids.at(i);
    RETURN_IF_ERROR(s3::SendFiles(client_, batch, options_.most_calls, options_.on_progress));
  }
  return absl::OkStatus();
}

}  // namespace millrace
