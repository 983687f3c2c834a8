#include "master/output/s3_claim.h"

#include <algorithm>
#include <future>

#include "common/parallel.h"
#include "common/system/crash_point.h"
#include "common/system/pause.h"
#include "common/system/random.h"
#include "common/text/s3_url.h"
#include "common/text/text.h"
#include "master/output/guards.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

// The output's listing, with the claims above it among its own.
absl::StatusOr<S3Folder> ListWithClaimsAbove(const s3::Client& client, const std::string& output,
                                             bool overwrites) {
  auto above = std::async(std::launch::async, ClaimsAbove, client, output);
  ASSIGN_OR_RETURN(S3Folder folder, S3Folder::List(client, output, overwrites));
  std::ranges::move(above.get(), std::back_inserter(folder.live_claims));
  return folder;
}

// An empty object stands for a folder only if the server lists something in that. What may not be
// examined is no file, since rights to the output's own prefix must suffice.
bool IsFile(const s3::Client& client, const std::string& url) {
  const absl::StatusOr<s3::Object> object = client.Head(url);
  if (!object.ok() || object->size != 0) return object.ok();
  const auto inside = client.List(url + "/", s3::Depth::kOneLevel);
  if (!inside.ok() || !inside->empty()) return false;
  // Some servers answer a HEAD for an empty folder too.
  const auto alike = client.List(url, s3::Depth::kOneLevel);
  return alike.ok() && !alike->empty() && alike->front().url == url;
}

// An object below another spoils that one on some servers, and is hidden by it on others.
absl::Status CheckNoObjectAbove(const s3::Client& client, const std::string& output) {
  const std::vector<std::string> folders = FoldersAbove(output);
  return ForEachAtOnce(folders.size(), s3::kCallsAtOnce, [&](size_t i) {
    if (!IsFile(client, folders[i])) return absl::OkStatus();
    return absl::FailedPreconditionError(fmt::format(
        "the output {} is inside {}, which is an object and not a folder; choose another output",
        output, folders[i]));
  });
}

}  // namespace

absl::Status CheckS3OutputFree(const std::string& output, bool overwrites) {
  RETURN_IF_ERROR(s3::CheckUrl(output));
  if (KeyOf(output).empty()) {
    return absl::FailedPreconditionError(fmt::format(
        "the output {0} is a whole bucket; name a folder in it, such as {0}/result", output));
  }
  const s3::Client client({.doubts_address = true});
  auto is_file = std::async(std::launch::async, IsFile, client, output);
  auto above = std::async(std::launch::async, CheckNoObjectAbove, client, output);
  ASSIGN_OR_RETURN(const S3Folder folder, ListWithClaimsAbove(client, output, overwrites));
  if (!folder.live_claims.empty()) return ClaimedError(client, output, folder.live_claims.front());
  RETURN_IF_ERROR(above.get());
  if (is_file.get()) {
    return overwrites ? WillNotReplace(output, "it is not a folder; choose another output")
                      : OutputExists(output);
  }
  return folder.CheckReplaceable(overwrites);
}

// Two private masters do not know of each other's ids, and so might choose the same.
S3Claim::S3Claim(std::string output, std::string job_id, Claimant claimant)
    : output_(std::move(output)),
      job_id_(std::move(job_id)),
      claimant_(std::move(claimant)),
      url_(claimant_.is_private ? S3StateUrl(output_, kS3Lease, job_id_ + "-" + RandomHex(8))
                                : S3StateUrl(output_, kS3Claim, job_id_)) {}

absl::Status S3Claim::Take(bool overwrites) {
  const s3::Client client;
  RETURN_IF_ERROR(Write(client));
  if (claimant_.is_private) renewer_ = std::jthread(std::bind_front(&S3Claim::RenewUntil, this));
  CrashPoint("submit-after-claim");
  ASSIGN_OR_RETURN(const S3Folder folder, AwaitSoleClaim(client, overwrites));
  RETURN_IF_ERROR(folder.CheckReplaceable(overwrites));
  return ClearAbandoned(client, folder);
}

absl::Status S3Claim::CheckHeld(const S3Folder& folder) const {
  if (folder.HasState(url_)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("{}, the job's claim on its output, was removed; run the job again", url_));
}

absl::Status S3Claim::Write(const s3::Client& client) const {
  return client.Put(url_, fmt::format("job {} of {}\n", job_id_, Printable(claimant_.description)));
}

// If two see each other, the one whose claim sorts later gives way, and the other waits for that.
absl::StatusOr<S3Folder> S3Claim::AwaitSoleClaim(const s3::Client& client, bool overwrites) const {
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  while (true) {
    ASSIGN_OR_RETURN(S3Folder folder, ListWithClaimsAbove(client, output_, overwrites));
    if (!folder.HasState(url_)) {
      return absl::FailedPreconditionError(fmt::format(
          "the server does not list {}, which has just been written; name the output without . or "
          "//, on a server whose listings are consistent",
          url_));
    }
    std::erase_if(folder.live_claims, [&](const s3::Object& claim) { return claim.url == url_; });
    if (folder.live_claims.empty()) return folder;
    const s3::Object& rival = *std::ranges::min_element(folder.live_claims, {}, &s3::Object::url);
    if (rival.url < url_ || std::chrono::steady_clock::now() > deadline) {
      return ClaimedError(client, output_, rival);
    }
    std::this_thread::sleep_for(50ms);
  }
}

// A commit's mark stays, since it tells that the parts beside it are not all there.
absl::Status S3Claim::ClearAbandoned(const s3::Client& client, const S3Folder& folder) const {
  std::vector<std::string> abandoned = folder.state;
  std::erase_if(abandoned, [&](const std::string& url) {
    return url == url_ || url.starts_with(S3StateUrl(output_, kS3CommitMark));
  });
  if (abandoned.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(client.AbortUploadsOf(AsFolder(output_)));
  return client.Remove(abandoned);
}

// A lease that another job has cleared away is not brought back.
void S3Claim::RenewUntil(const std::stop_token& stop) const {
  const s3::Client client({.longest = 5s});
  while (Pause(absl::ToChronoMilliseconds(kS3LeaseTime / 6), stop)) {
    if (client.Head(url_).ok()) Write(client).IgnoreError();
  }
}

}  // namespace millrace
