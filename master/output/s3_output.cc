#include "master/output/s3_output.h"

#include <algorithm>
#include <numeric>

#include "common/parallel.h"
#include "common/system/crash_point.h"
#include "common/text/s3_url.h"
#include "master/output/commit.h"
#include "master/output/guards.h"

namespace millrace {

// A standing master has promised to finish what it accepted, and so outwaits any outage.
S3Output::S3Output(std::shared_ptr<const JobSpec> job, const Claimant& claimant, JobStore& store)
    : job_(std::move(job)),
      client_(claimant.is_private ? s3::Patience() : s3::Patience{s3::Patience::kEndless}),
      success_url_(AsFolder(job_->output) + kSuccessFile),
      mark_url_(S3StateUrl(job_->output, kS3CommitMark, job_->id)),
      claim_(job_->output, job_->id, claimant),
      uploads_(job_->id, store) {}

std::string S3Output::attempts_dir() const {
  return S3StateUrl(job_->output, kS3Attempts, job_->id);
}

absl::Status S3Output::Take(std::span<const std::string> input_folders) {
  const bool overwrites = job_->submission.overwrite();
  if (overwrites) RETURN_IF_ERROR(CheckHoldsNoS3Input(*job_, input_folders));
  return claim_.Take(overwrites);
}

// Credentials that could not write the claim may not remove it either.
absl::Status S3Output::Withdraw() {
  claim_.StopRenewing();
  const s3::Client client({.doubts_address = true});
  ASSIGN_OR_RETURN(const std::optional<s3::Object> claim, client.Find(claim_.url()));
  return claim ? client.Remove({claim_.url()}) : absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> S3Output::BeginUploads(std::span<const std::string> urls) {
  const auto is_within = [&](const std::string& url) {
    return url.starts_with(AsFolder(job_->output));
  };
  if (std::ranges::all_of(urls, is_within)) return uploads_.Begin(urls);
  return absl::InvalidArgumentError("an upload must be within the job's output");
}

absl::Status S3Output::RemoveSavedRuns(const std::string& folder) {
  return client_.RemoveAll(AsFolder(folder));
}

absl::StatusOr<std::optional<LostParts>> S3Output::Gather(const std::vector<Part>& parts) {
  RETURN_IF_ERROR(CheckNamesDiffer(parts));
  ASSIGN_OR_RETURN(std::optional<LostParts> lost, FindLost(FilesOf(parts)));
  if (lost) return lost;
  CrashPoint("commit-before-intent");
  return std::nullopt;
}

// The mark tells whether an earlier master had begun.
absl::StatusOr<std::optional<LostParts>> S3Output::Publish(const std::vector<Part>& parts,
                                                           bool is_resumed) {
  CrashPoint("commit-before-mark");
  const bool overwrites = job_->submission.overwrite();
  // Its own parts may be there already, in any number.
  ASSIGN_OR_RETURN(const S3Folder old, S3Folder::List(client_, job_->output, /*overwrites=*/true));
  RETURN_IF_ERROR(claim_.CheckHeld(old));
  const bool has_begun = old.HasState(mark_url_);
  if (has_begun && old.has_success) {
    ASSIGN_OR_RETURN(const s3::Object success, client_.Head(success_url_));
    if (success.writer == job_->id) return std::nullopt;
  }
  const std::vector<File> files = FilesOf(parts);
  // The gather may be long ago, and an old output must not make way for one that is not whole.
  if (is_resumed && old.has_success) {
    ASSIGN_OR_RETURN(std::optional<LostParts> lost, FindLost(files));
    if (lost) return lost;
  }
  if (!has_begun) {
    RETURN_IF_ERROR(old.CheckReplaceable(overwrites));
    RETURN_IF_ERROR(client_.Put(mark_url_, ""));
  }
  CrashPoint("commit-after-mark");
  if (old.has_success) RETURN_IF_ERROR(client_.Remove({success_url_}));

  const absl::Status replaced = Replace(old, files);
  if (replaced.ok()) {
    CrashPoint("commit-after-success");
    has_published_ = true;
    for (const File& file : files) completed_ids_.insert(file.pending->upload_id());
    return std::nullopt;
  }
  // What is left of an earlier output is not ours to remove.
  const bool is_retracted = Retract(files).ok();
  if (is_retracted && absl::IsNotFound(replaced)) {
    LostParts lost = {std::vector<uint32_t>(parts.size()), Message(replaced)};
    std::iota(lost.indexes.begin(), lost.indexes.end(), 0);
    return lost;
  }
  if (is_retracted && old.files.empty() && !old.has_success) return replaced;
  return absl::DataLossError(fmt::format(
      "{}\n{} may now have only some of its parts, and no _SUCCESS; run the job again with "
      "--overwrite",
      Message(replaced), job_->output));
}

absl::Status S3Output::Release() {
  claim_.StopRenewing();
  ASSIGN_OR_RETURN(const std::vector<StoredUpload> uploads, uploads_.Close());
  ASSIGN_OR_RETURN(const bool holds_claim, has_published_ ? true : Exists(claim_.url()));
  absl::Status cleared = AbortUploads(uploads, holds_claim);
  // Only now can no worker complete another copy. With no upload there are none.
  if (!uploads.empty()) cleared.Update(RemoveSavedRuns(attempts_dir()));
  CrashPoint("release-before-note");
  ASSIGN_OR_RETURN(const bool is_settled, IsWholeOrEmpty());
  std::vector<std::string> state = {claim_.url()};
  if (is_settled) state.push_back(mark_url_);
  cleared.Update(client_.Remove(state));
  return cleared;
}

std::vector<S3Output::File> S3Output::FilesOf(const std::vector<Part>& parts) const {
  std::vector<File> files;
  for (uint32_t index = 0; index < parts.size(); ++index) {
    for (const WrittenFile& file : parts[index].files) {
      if (file.name == parts[index].omitted_file) continue;
      files.push_back({AsFolder(job_->output) + file.name, &file.pending, index});
    }
  }
  return files;
}

absl::StatusOr<std::optional<LostParts>> S3Output::FindLost(const std::vector<File>& files) const {
  std::mutex mutex;
  std::set<uint32_t> lost;
  std::string why;
  RETURN_IF_ERROR(ForEachAtOnce(files.size(), s3::kCallsAtOnce, [&](size_t i) {
    const auto& [url, pending, part] = files[i];
    if (pending->upload_id().empty()) return absl::OkStatus();
    absl::Status found = client_.CheckUpload({url, pending->upload_id()});
    if (!absl::IsNotFound(found)) return found;
    const std::lock_guard lock(mutex);
    lost.insert(part);
    why = fmt::format("the upload of {} is no longer on the server", url);
    return absl::OkStatus();
  }));
  if (!lost.empty()) return LostParts{{lost.begin(), lost.end()}, why};
  return std::nullopt;
}

absl::Status S3Output::Replace(const S3Folder& old, const std::vector<File>& files) const {
  RETURN_IF_ERROR(
      ForEachAtOnce(files.size(), s3::kCallsAtOnce, [&](size_t i) { return Complete(files[i]); }));
  std::set<std::string> stale(old.files.begin(), old.files.end());
  for (const File& file : files) stale.erase(file.url);
  for (const std::string& url : old.state) {
    if (url != mark_url_ && url.starts_with(S3StateUrl(job_->output, kS3CommitMark))) {
      stale.insert(url);
    }
  }
  RETURN_IF_ERROR(client_.Remove({stale.begin(), stale.end()}));
  CrashPoint("commit-before-success");
  return client_.Put(success_url_, "", job_->id);
}

absl::Status S3Output::Complete(const File& file) const {
  const proto::PendingObject& pending = *file.pending;
  const auto& etags = pending.part_etags();
  RETURN_IF_ERROR(pending.upload_id().empty()
                      ? client_.Put(file.url, pending.content(), job_->id)
                      : client_.CompleteUpload({file.url, pending.upload_id()},
                                               {etags.begin(), etags.end()}, job_->id));
  CrashPoint("commit-midway");
  return absl::OkStatus();
}

// The abort comes first, so that no completion that is still on its way can follow the removal.
absl::Status S3Output::Retract(const std::vector<File>& files) const {
  return ForEachAtOnce(files.size(), s3::kCallsAtOnce, [&](size_t i) -> absl::Status {
    const auto& [url, pending, part] = files[i];
    if (!pending->upload_id().empty()) {
      RETURN_IF_ERROR(client_.AbortUploads({{url, pending->upload_id()}}));
    }
    ASSIGN_OR_RETURN(const std::optional<s3::Object> object, client_.Find(url));
    return object && object->writer == job_->id ? client_.Remove({url}) : absl::OkStatus();
  });
}

// Without the claim, the other uploads of one of our keys may be another job's.
absl::Status S3Output::AbortUploads(const std::vector<StoredUpload>& uploads,
                                    bool holds_claim) const {
  std::vector<s3::Upload> known;
  std::set<std::string> doubtful_urls;
  for (const auto& [url, id] : uploads) {
    if (id.empty() && holds_claim) doubtful_urls.insert(url);
    if (!id.empty() && !completed_ids_.contains(id)) known.push_back({url, id});
  }
  RETURN_IF_ERROR(client_.AbortUploads(known));
  CrashPoint("release-after-abort");
  const std::vector<std::string> urls(doubtful_urls.begin(), doubtful_urls.end());
  return ForEachAtOnce(urls.size(), s3::kCallsAtOnce,
                       [&](size_t i) { return client_.AbortUploadsOf(urls[i]); });
}

absl::StatusOr<bool> S3Output::Exists(const std::string& url) const {
  ASSIGN_OR_RETURN(const std::optional<s3::Object> object, client_.Find(url));
  return object.has_value();
}

// Otherwise the mark must stay, to keep readers from taking some parts for all.
absl::StatusOr<bool> S3Output::IsWholeOrEmpty() const {
  if (has_published_) return true;
  ASSIGN_OR_RETURN(const bool has_begun, Exists(mark_url_));
  if (!has_begun) return true;
  ASSIGN_OR_RETURN(const S3Folder now, S3Folder::List(client_, job_->output, /*overwrites=*/true));
  return now.has_success || now.files.empty();
}

}  // namespace millrace
