#include "master/admission.h"

#include <climits>
#include <ctime>
#include <future>
#include <set>

#include "common/log.h"
#include "common/system/crash_point.h"
#include "common/system/random.h"
#include "common/text/s3_url.h"
#include "master/folders.h"
#include "master/input/listing.h"
#include "master/output/guards.h"
#include "master/output/s3_claim.h"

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
  const std::string& output = submission.settings().output();
  if (!(IsAbsolutePath(output) || IsS3Url(output)) || !IsAbsolutePath(submission.working_dir())) {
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
  return absl::OkStatus();
}

// If that fails, the intent stays for the next start to try again.
absl::Status Withdraw(const std::string& job_id, Output& output, JobStore& store) {
  const absl::Status released = output.Withdraw();
  if (released.ok()) return store.DropIntent(job_id);
  LogWarning("job {} was not accepted, and its claim remains: {}", job_id, Message(released));
  return absl::OkStatus();
}

// Fills in the job's input and output, and checks that the output could be taken now. Returns the
// input's folders.
absl::StatusOr<std::vector<std::string>> FindPlaces(JobSpec& job) {
  const proto::Submission& submission = job.submission;
  // An output in S3 is looked at meanwhile, since each look costs a round trip.
  std::future<absl::Status> s3_check;
  if (IsS3Url(submission.settings().output())) {
    job.output = submission.settings().output();
    while (job.output.ends_with('/') && !BucketOf(job.output).empty()) job.output.pop_back();
    job.submission.mutable_settings()->set_output(job.output);
    s3_check =
        std::async(std::launch::async, CheckS3OutputFree, job.output, submission.overwrite());
  }
  ASSIGN_OR_RETURN(Listing listing, ListInput(submission));
  job.input = std::move(listing.input);
  if (submission.plan_reads_files()) {
    RETURN_IF_ERROR(CheckAtMost(job.input.ByteSizeLong(), kMaxTaskBytes,
                                "bytes of input paths if its plan reads the files"));
  }
  RETURN_IF_ERROR(AsOutputRefusal(s3_check.valid() ? s3_check.get() : FindOutput(job, listing)));
  return std::move(listing.folders);
}

}  // namespace

absl::StatusOr<AdmittedJob> Admit(const proto::Submission& submission, Time now,
                                  const Claimant& claimant, JobStore& store, BlobStore& blobs) {
  RETURN_IF_ERROR(CheckForm(submission));
  RETURN_IF_ERROR(CheckLimits(submission));
  const auto spec = std::make_shared<JobSpec>();
  AdmittedJob job = {spec, blobs.Keep(BlobsOf(submission)), nullptr};
  RETURN_IF_ERROR(CheckUploaded(submission, blobs));

  spec->submitted = now;
  spec->submission = submission;
  ASSIGN_OR_RETURN(const std::vector<std::string> input_folders, FindPlaces(*spec));
  RETURN_IF_ERROR(ReserveId(*spec, store));
  job.output = Output::Of(spec, claimant, store);
  spec->attempts_dir = job.output->attempts_dir();

  CrashPoint("submit-before-claim");
  absl::Status status = AsOutputRefusal(job.output->Take(input_folders));
  if (status.ok()) status = store.AddJob(*spec);
  if (!status.ok()) {
    Withdraw(spec->id, *job.output, store).IgnoreError();
    return status;
  }
  CrashPoint("submit-after-store");
  return job;
}

absl::Status ReleaseUnadmitted(JobStore& store) {
  ASSIGN_OR_RETURN(const std::vector<ClaimIntent> intents, store.Intents());
  for (const ClaimIntent& intent : intents) {
    const auto job = std::make_shared<JobSpec>();
    job->id = intent.job_id;
    job->output = intent.output;
    RETURN_IF_ERROR(Withdraw(job->id, *Output::Of(job, Claimant(), store), store));
  }
  return absl::OkStatus();
}

}  // namespace millrace
