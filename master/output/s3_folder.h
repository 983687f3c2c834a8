// What an output's folder in S3 holds, and what that allows. docs/design-s3.md describes the
// objects that jobs keep in it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "master/scheduler/records.h"
#include "s3/client.h"

namespace millrace {

// Within the output, and the starts of the names within that.
inline constexpr std::string_view kS3StateFolder = ".millrace/";
inline constexpr std::string_view kS3Claim = "claim-";
inline constexpr std::string_view kS3Lease = "lease-";
inline constexpr std::string_view kS3CommitMark = "commit-";
inline constexpr std::string_view kS3Attempts = "attempts-";

// A private master's claim is a lease, which it must renew within this time.
inline constexpr absl::Duration kS3LeaseTime = absl::Minutes(1);

// The URL of one of those.
std::string S3StateUrl(const std::string& output, std::string_view kind,
                       std::string_view rest = "");

// If `url` is a claim or a commit's mark, the folder that it is for, with its slash. Without
// _SUCCESS, that folder may hold only some of its parts.
std::optional<std::string> FolderMarkedBy(const std::string& url);

// One listing of an output.
struct S3Folder {
  // Errors are for the user, as are those of the checks below.
  static absl::StatusOr<S3Folder> List(const s3::Client& client, const std::string& output,
                                       bool overwrites);

  // ALREADY_EXISTS or FAILED_PRECONDITION, unless it is empty or the job may replace it.
  absl::Status CheckReplaceable(bool overwrites) const;
  bool HasState(const std::string& url) const;

  std::string output;
  std::vector<std::string> files = {};  // All but _SUCCESS and its own state.
  bool has_success = false;
  std::vector<std::string> state = {};       // All that is in its state folder.
  std::vector<s3::Object> live_claims = {};  // On it, or on a folder within it.
};

// The URLs of the folders that hold `output`, but for the bucket, without their last slash.
std::vector<std::string> FoldersAbove(const std::string& output);

// The live claims on the folders that hold `output`. One that cannot be listed has none.
std::vector<s3::Object> ClaimsAbove(const s3::Client& client, const std::string& output);

// FAILED_PRECONDITION, with the owner of `claim` and the remedy.
absl::Status ClaimedError(const s3::Client& client, const std::string& output,
                          const s3::Object& claim);

// FAILED_PRECONDITION if replacing the job's output would remove some of its input.
absl::Status CheckHoldsNoS3Input(const JobSpec& job, std::span<const std::string> input_folders);

}  // namespace millrace
