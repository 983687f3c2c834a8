// An output in S3, which has no rename. Attempts leave their uploads incomplete, and so unseen; the
// commit completes the winners', and writes _SUCCESS last.
#pragma once

#include <set>

#include "master/output/output.h"
#include "master/output/s3_claim.h"
#include "master/output/s3_uploads.h"

namespace millrace {

class S3Output final : public Output {
 public:
  S3Output(std::shared_ptr<const JobSpec> job, const Claimant& claimant, JobStore& store);

  std::string attempts_dir() const override;
  absl::Status Take(std::span<const std::string> input_folders) override;
  absl::Status Withdraw() override;
  absl::StatusOr<std::vector<std::string>> BeginUploads(std::span<const std::string> urls) override;
  absl::Status RemoveSavedRuns(const std::string& folder) override;
  absl::StatusOr<std::optional<LostParts>> Gather(const std::vector<Part>& parts) override;
  absl::StatusOr<std::optional<LostParts>> Publish(const std::vector<Part>& parts,
                                                   bool is_resumed) override;
  absl::Status Release() override;

 private:
  // One of the output's files.
  struct File {
    std::string url;
    const proto::PendingObject* pending;
    uint32_t part;  // Its index.
  };

  std::vector<File> FilesOf(const std::vector<Part>& parts) const;
  absl::StatusOr<std::optional<LostParts>> FindLost(const std::vector<File>& files) const;
  absl::Status Replace(const S3Folder& old, const std::vector<File>& files) const;
  absl::Status Complete(const File& file) const;
  absl::Status Retract(const std::vector<File>& files) const;
  absl::Status AbortUploads(const std::vector<StoredUpload>& uploads, bool holds_claim) const;
  absl::StatusOr<bool> Exists(const std::string& url) const;
  absl::StatusOr<bool> IsWholeOrEmpty() const;

  const std::shared_ptr<const JobSpec> job_;
  const s3::Client client_;
  const std::string success_url_;
  const std::string mark_url_;  // It is there from the commit's first change until the release.
  S3Claim claim_;
  S3Uploads uploads_;

  // What this process knows of its own commit, which spares the release some calls.
  bool has_published_ = false;
  std::set<std::string> completed_ids_;
};

}  // namespace millrace
