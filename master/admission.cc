#include "master/admission.h"

#include <climits>
#include <ctime>
#include <set>

#include "common/log.h"
#include "common/system/crash_point.h"
#include "common/system/random.h"
#include "master/folders.h"
#include "master/input/listing.h"
#include "master/output/guards.h"

namespace millrace {
namespace {

bool IsAbsolutePath(const std::string& text) {
  return text.starts_with('/') && text.size() < PATH_MAX && text.find('\0') == std::string::npos;
}

absl::Status CheckForm(const proto::Submission& submission) {
  constexpr size_t kMaxRequestIdBytes = 256;
  const auto malformed = absl::InvalidArgumentError;
  if (submission.request_id().empty() || submission.request_id().size() > kMaxRequestIdBytes) {
    return malformed("the submission's request id is malformed");
  }
  if (submission.inputs().empty()) return malformed("the job has no input");
  if (submission.max_attempts() == 0) return malformed("--max-attempts must be at least 1");
  if (!IsAbsolutePath(submission.settings().output()) ||
      !IsAbsolutePath(submission.working_dir())) {
    return malformed(fmt::format(
        "the output and the working folder must be absolute paths of under {} bytes", PATH_MAX));
  }
  std::set<std::string_view> names;
  for (const proto::SideFile& file : submission.files()) {
    if (!IsSafeName(file.name()) || !names.insert(file.name()).second) {
      return malformed(fmt::format(
          "'{}' cannot be a side file's name: each needs its own, of one path component",
          file.name()));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckAtMost(uint64_t count, uint64_t limit, std::string_view what) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("a job may have at most {} {}, and this one has {}", limit, what, count));
}

absl::Status CheckLimits(const proto::Submission& submission) {
  const proto::Settings& settings = submission.settings();
  RETURN_IF_ERROR(CheckAtMost(settings.reducers(), kMaxReducers, "reducers"));
  RETURN_IF_ERROR(CheckAtMost(submission.files_size(), kMaxSideFiles, "side files"));
  RETURN_IF_ERROR(CheckAtMost(settings.job_name().size(), kMaxJobNameBytes, "bytes in its name"));
  return CheckAtMost(settings.ByteSizeLong(), kMaxSettingsBytes, "bytes of parameters");
}

absl::Status CheckUploaded(const proto::Submission& submission, BlobStore& blobs) {
  for (const proto::Blob& blob : BlobsOf(submission)) {
    if (!blobs.Has(blob)) {
      return absl::InvalidArgumentError("the master lacks one of the job's files; submit it again");
    }
  }
  return absl::OkStatus();
}

// Such as 20270105-093000-4f1c.
std::string NewJobId(Time now) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  std::tm utc = {};
  gmtime_r(&seconds, &utc);
  return fmt::format("{}{:02}{:02}-{:02}{:02}{:02}-{}", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, RandomHex(4));
}

// Of the file system's codes, Submit passes on only that the output exists.
absl::Status AsOutputRefusal(const absl::Status& status) {
  if (status.ok() || absl::IsAlreadyExists(status)) return status;
  return absl::FailedPreconditionError(status.message());
}

absl::Status FindOutput(JobSpec& job, const Listing& listing) {
  ASSIGN_OR_RETURN(const Path output, Resolve(job.submission.settings().output()));
  if (!IsSafeName(output.filename().native())) {
    return absl::FailedPreconditionError(
        fmt::format("{} cannot be the name of an output folder", output.native()));
  }
  job.output = output;
  // Before any parent is made, since that would be in the other job's way.
  const Claim claim(output, "");
  RETURN_IF_ERROR(claim.CheckNoneAbove());
  // Where there is a claim, it speaks first: taking it over may bring an output back.
  ASSIGN_OR_RETURN(const bool claimed, Exists(claim.folder()));
  return claimed ? absl::OkStatus() : CheckOutputGuards(job, listing.folders);
}

absl::Status ReserveId(JobSpec& job, JobStore& store) {
  for (bool reserved = false; !reserved;) {
    job.id = NewJobId(job.submitted);
    ASSIGN_OR_RETURN(reserved, store.AddIntent({job.id, job.output}));
  }
  job.submission.mutable_settings()->set_job_id(job.id);
  job.attempts_dir = Claim(job.output, job.id).attempts();
  return absl::OkStatus();
}

// If the release fails, the intent stays for the next start to try again.
absl::Status Withdraw(const ClaimIntent& intent, UniqueFd claim_lock, JobStore& store) {
  const absl::Status released = Claim(intent.output, intent.job_id).Release(std::move(claim_lock));
  if (released.ok()) return store.DropIntent(intent.job_id);
  LogWarning("job {} was not accepted, and its claim remains: {}", intent.job_id,
             Message(released));
  return absl::OkStatus();
}

absl::Status ClaimOutput(AdmittedJob& job, const Listing& listing, const Claimant& claimant) {
  CrashPoint("submit-before-claim");
  const Claim claim(job.spec->output, job.spec->id);
  ASSIGN_OR_RETURN(job.claim_lock, claim.Take(claimant));
  CrashPoint("submit-after-claim");
  RETURN_IF_ERROR(claim.CheckNoneAbove());
  RETURN_IF_ERROR(CheckOutputGuards(*job.spec, listing.folders));
  return claim.CheckNoneWithin();
}

}  // namespace

absl::StatusOr<AdmittedJob> Admit(const proto::Submission& submission, Time now,
                                  const Claimant& claimant, JobStore& store, BlobStore& blobs) {
  RETURN_IF_ERROR(CheckForm(submission));
  RETURN_IF_ERROR(CheckLimits(submission));
  const auto spec = std::make_shared<JobSpec>();
  AdmittedJob job = {spec, blobs.Keep(BlobsOf(submission)), UniqueFd()};
  RETURN_IF_ERROR(CheckUploaded(submission, blobs));

  ASSIGN_OR_RETURN(Listing listing, ListInput(submission));
  spec->submitted = now;
  spec->submission = submission;
  spec->input = std::move(listing.input);
  if (submission.plan_reads_files()) {
    RETURN_IF_ERROR(CheckAtMost(spec->input.ByteSizeLong(), kMaxTaskBytes,
                                "bytes of input paths if its plan reads the files"));
  }
  RETURN_IF_ERROR(AsOutputRefusal(FindOutput(*spec, listing)));
  RETURN_IF_ERROR(ReserveId(*spec, store));

  absl::Status status = AsOutputRefusal(ClaimOutput(job, listing, claimant));
  if (status.ok()) status = store.AddJob(*spec);
  if (!status.ok()) {
    Withdraw({spec->id, spec->output}, std::move(job.claim_lock), store).IgnoreError();
    return status;
  }
  CrashPoint("submit-after-store");
  return job;
}

absl::Status ReleaseUnadmitted(JobStore& store) {
  ASSIGN_OR_RETURN(const std::vector<ClaimIntent> intents, store.Intents());
  for (const ClaimIntent& intent : intents) RETURN_IF_ERROR(Withdraw(intent, UniqueFd(), store));
  return absl::OkStatus();
}

}  // namespace millrace
