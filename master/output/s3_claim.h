// A job's exclusive right to an output in S3.
//
// Each job writes a claim under a name of its own, and then lists the folder. Of two that do so at
// once, at least one sees the other. That needs only a listing that shows what has been written,
// and so holds on servers that ignore the conditions of a write, as Garage does.
#pragma once

#include <thread>

#include "master/output/claim.h"
#include "master/output/s3_folder.h"

namespace millrace {

// Whether a job could take this output now. It writes nothing.
absl::Status CheckS3OutputFree(const std::string& output, bool overwrites);

class S3Claim {
 public:
  S3Claim(std::string output, std::string job_id, Claimant claimant);

  // Also clears what a dead private master has left there. Errors are for the user.
  absl::Status Take(bool overwrites);
  absl::Status CheckHeld(const S3Folder& folder) const;
  // Call it before the claim is removed.
  void StopRenewing() { renewer_ = {}; }

  const std::string& url() const { return url_; }

 private:
  absl::Status Write(const s3::Client& client) const;
  absl::StatusOr<S3Folder> AwaitSoleClaim(const s3::Client& client, bool overwrites) const;
  absl::Status ClearAbandoned(const s3::Client& client, const S3Folder& folder) const;
  void RenewUntil(const std::stop_token& stop) const;

  const std::string output_;
  const std::string job_id_;
  const Claimant claimant_;
  const std::string url_;
  std::jthread renewer_;
};

}  // namespace millrace
