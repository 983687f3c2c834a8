#include "master/output/output.h"

#include "common/system/crash_point.h"
#include "common/text/s3_url.h"
#include "master/output/commit.h"
#include "master/output/guards.h"
#include "master/output/s3_output.h"

namespace millrace {
namespace {

// A folder of a file system.
class FolderOutput final : public Output {
 public:
  FolderOutput(std::shared_ptr<const JobSpec> job, Claimant claimant)
      : job_(std::move(job)), claimant_(std::move(claimant)), claim_(job_->output, job_->id) {}

  std::string attempts_dir() const override { return claim_.attempts(); }

  absl::Status Take(std::span<const std::string> input_folders) override {
    ASSIGN_OR_RETURN(lock_, claim_.Take(claimant_));
    CrashPoint("submit-after-claim");
    RETURN_IF_ERROR(claim_.CheckNoneAbove());
    RETURN_IF_ERROR(CheckOutputGuards(*job_, input_folders));
    return claim_.CheckNoneWithin();
  }

  absl::Status Withdraw() override { return Release(); }

  absl::StatusOr<std::vector<std::string>> BeginUploads(std::span<const std::string>) override {
    return absl::InvalidArgumentError("the job's output is not in S3");
  }

  absl::Status RemoveSavedRuns(const std::string& folder) override { return RemoveTree(folder); }

  absl::StatusOr<std::optional<LostParts>> Gather(const std::vector<Part>& parts) override {
    const absl::Status gathered = GatherOutput(*job_, parts);
    if (gathered.ok()) return std::nullopt;
    if (!absl::IsDataLoss(gathered)) return gathered;
    absl::StatusOr<std::vector<uint32_t>> lost = UndoGather(*job_, parts);
    RETURN_IF_ERROR(WithContext(Message(gathered), lost.status()));
    return LostParts{*std::move(lost), Message(gathered)};
  }

  absl::StatusOr<std::optional<LostParts>> Publish(const std::vector<Part>& parts,
                                                   bool is_resumed) override {
    RETURN_IF_ERROR(PublishOutput(*job_, parts, is_resumed));
    return std::nullopt;
  }

  absl::Status Release() override { return claim_.Release(std::move(lock_)); }

 private:
  const std::shared_ptr<const JobSpec> job_;
  const Claimant claimant_;
  const Claim claim_;
  UniqueFd lock_;
};

}  // namespace

std::unique_ptr<Output> Output::Of(std::shared_ptr<const JobSpec> job, const Claimant& claimant,
                                   JobStore& store) {
  if (IsS3Url(job->output)) return std::make_unique<S3Output>(std::move(job), claimant, store);
  return std::make_unique<FolderOutput>(std::move(job), claimant);
}

}  // namespace millrace
