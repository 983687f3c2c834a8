#include "master/output/s3_folder.h"

#include <algorithm>

#include "common/parallel.h"
#include "common/text/s3_url.h"
#include "common/text/utf8.h"
#include "master/limits.h"
#include "master/output/guards.h"

namespace millrace {
namespace {

// Whether `url` is directly in some folder's state folder, under a name that starts with `kind`.
bool IsState(std::string_view url, std::string_view kind) {
  const size_t name = url.rfind('/') + 1;
  return url.substr(name).starts_with(kind) &&
         url.substr(0, name).ends_with(fmt::format("/{}", kS3StateFolder));
}

bool IsLiveClaim(const s3::Object& object) {
  return IsState(object.url, kS3Claim) ||
         (IsState(object.url, kS3Lease) && object.age < kS3LeaseTime);
}

// As a server that keeps objects as files may read it, taking a//b or a/./b for a/b.
std::string AsFilePath(const std::string& url) {
  return Path(url.substr(url.find("//") + 1)).lexically_normal();
}

}  // namespace

std::vector<std::string> FoldersAbove(const std::string& output) {
  const std::string_view key = KeyOf(output);
  std::vector<std::string> folders;
  for (size_t slash = 0; (slash = key.find('/', slash + 1)) != std::string_view::npos;) {
    folders.push_back(WithKey(output, key.substr(0, slash)));
  }
  return folders;
}

std::string S3StateUrl(const std::string& output, std::string_view kind, std::string_view rest) {
  return fmt::format("{}{}{}{}", AsFolder(output), kS3StateFolder, kind, rest);
}

std::optional<std::string> FolderMarkedBy(const std::string& url) {
  if (!IsState(url, kS3Claim) && !IsState(url, kS3Lease) && !IsState(url, kS3CommitMark)) {
    return std::nullopt;
  }
  return url.substr(0, url.rfind('/') + 1 - kS3StateFolder.size());
}

absl::StatusOr<S3Folder> S3Folder::List(const s3::Client& client, const std::string& output,
                                        bool overwrites) {
  // A mistyped output may hold the whole bucket, and its refusal need not wait for all of that.
  constexpr size_t kEnoughToRefuse = 2'000;
  S3Folder folder = {output};
  const std::string state_prefix = S3StateUrl(output, "");
  const auto take = [&](const s3::Object& object) -> absl::StatusOr<bool> {
    if (IsLiveClaim(object)) folder.live_claims.push_back(object);
    if (object.url == AsFolder(output) + kSuccessFile) {
      folder.has_success = true;
    } else if (!object.is_folder()) {
      (object.url.starts_with(state_prefix) ? folder.state : folder.files).push_back(object.url);
    }
    if (!overwrites && folder.files.size() > kEnoughToRefuse) return OutputExists(output);
    if (folder.files.size() <= kMaxReplacedObjects) return false;
    return WillNotReplace(output, fmt::format("it holds more than {} objects; remove it yourself",
                                              kMaxReplacedObjects));
  };
  RETURN_IF_ERROR(client.List(AsFolder(output), s3::Depth::kAll, take).status());
  return folder;
}

absl::Status S3Folder::CheckReplaceable(bool overwrites) const {
  if (files.empty() && !has_success) return absl::OkStatus();
  if (!overwrites) return OutputExists(output);
  const auto is_mark = [](const std::string& url) { return IsState(url, kS3CommitMark); };
  return has_success || std::ranges::any_of(state, is_mark) ? absl::OkStatus()
                                                            : MayBeNoOutput(output);
}

bool S3Folder::HasState(const std::string& url) const {
  return std::ranges::count(state, url) != 0;
}

std::vector<s3::Object> ClaimsAbove(const s3::Client& client, const std::string& output) {
  const std::vector<std::string> folders = FoldersAbove(output);
  std::vector<s3::Object> claims;
  std::mutex mutex;
  ForEachAtOnce(folders.size(), s3::kCallsAtOnce, [&](size_t i) {
    const auto found =
        client.List(S3StateUrl(folders[i] + "/", ""), s3::Depth::kOneLevel, IsLiveClaim);
    const std::lock_guard lock(mutex);
    if (found.ok()) claims.insert(claims.end(), found->begin(), found->end());
    return absl::OkStatus();
  }).IgnoreError();
  return claims;
}

absl::Status ClaimedError(const s3::Client& client, const std::string& output,
                          const s3::Object& claim) {
  const std::string claimed = *FolderMarkedBy(claim.url);
  const std::string own = AsFolder(output);
  const std::string relation = claimed == own ? "is"
                               : own.starts_with(claimed)
                                   ? fmt::format("is inside {}, which is", claimed)
                                   : fmt::format("holds another, {}, which is", claimed);
  const std::string note = client.ReadAll(claim.url).value_or("another job");
  return absl::FailedPreconditionError(fmt::format(
      "the output {} {} claimed by {}; wait for it, cancel it, or choose another output; {}",
      output, relation, Abridge(note.substr(0, note.find('\n')), 1024),
      IsState(claim.url, kS3Lease) ? "if it has died, its claim lapses within a minute"
                                   : "if that master is gone for good, remove " + claim.url));
}

absl::Status CheckHoldsNoS3Input(const JobSpec& job, std::span<const std::string> input_folders) {
  const std::string output = AsFolder(job.output);
  const std::string output_as_path = AsFilePath(output);
  const auto check = [&](const std::string& input) {
    if (!IsS3Url(input)) return absl::OkStatus();
    const bool is_held =
        (BucketOf(input) == BucketOf(output) && KeyOf(input).starts_with(KeyOf(output))) ||
        AsFilePath(input).starts_with(output_as_path);
    return is_held ? HoldsInput(job.output, input) : absl::OkStatus();
  };
  for (const proto::Piece& file : job.input.files()) RETURN_IF_ERROR(check(file.path()));
  for (const std::string& folder : input_folders) RETURN_IF_ERROR(check(folder));
  return absl::OkStatus();
}

}  // namespace millrace
