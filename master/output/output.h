// A job's output, from its claim to its release, wherever it is kept.
#pragma once

#include <memory>
#include <span>

#include "master/output/claim.h"
#include "master/scheduler/effects.h"
#include "master/store/job_store.h"

namespace millrace {

struct LostParts {
  std::vector<uint32_t> indexes;  // Of those that must be made again.
  std::string why;
};

// One call at a time, but for BeginUploads. Each step may be repeated after a crash at any point in
// it, on an Output that is made afresh.
class Output {
 public:
  // `job` has its id and its output. `store` must outlive the result.
  static std::unique_ptr<Output> Of(std::shared_ptr<const JobSpec> job, const Claimant& claimant,
                                    JobStore& store);
  virtual ~Output() = default;

  // For JobSpec::attempts_dir.
  virtual std::string attempts_dir() const = 0;
  // Claims it, and checks that the job may replace what is there. Errors are for the user.
  virtual absl::Status Take(std::span<const std::string> input_folders) = 0;
  // Undoes that, for a job that was not accepted.
  virtual absl::Status Withdraw() = 0;

  // As Dispatch.BeginUploads.
  virtual absl::StatusOr<std::vector<std::string>> BeginUploads(
      std::span<const std::string> urls) = 0;
  virtual absl::Status RemoveSavedRuns(const std::string& folder) = 0;

  // Makes sure that the whole output is durable, though not yet to be seen, or says what is lost.
  virtual absl::StatusOr<std::optional<LostParts>> Gather(const std::vector<Part>& parts) = 0;
  // REQUIRES: Gather found nothing lost, and that is stored. If it tells of a loss, nothing of
  // `parts` is to be seen, and the commit may begin again.
  virtual absl::StatusOr<std::optional<LostParts>> Publish(const std::vector<Part>& parts,
                                                           bool is_resumed) = 0;
  // Comes last, whether or not the job has succeeded.
  virtual absl::Status Release() = 0;
};

}  // namespace millrace
