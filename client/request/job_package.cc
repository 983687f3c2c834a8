#include "client/request/job_package.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <future>
#include <set>

#include "client/request/describe.h"
#include "common/limits.h"
#include "common/sha256.h"
#include "common/system/identity.h"
#include "common/system/random.h"
#include "common/text/s3_url.h"
#include "common/text/units.h"
#include "s3/transfer.h"

namespace millrace {
namespace {

absl::Status CheckShippableSize(const Path& path, uint64_t size) {
  if (size <= kMaxUploadBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("{} is too large to ship: the limit is {}; let tasks read it in place",
                  path.native(), FormatSize(kMaxUploadBytes)));
}

absl::Status CheckShippable(const Path& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0 || access(path.c_str(), R_OK) != 0) {
    return absl::InvalidArgumentError(Message(ErrnoError("read", path.native())));
  }
  if (!S_ISREG(info.st_mode)) {
    return absl::InvalidArgumentError(path.native() +
                                      " is not a regular file; a job ships files one by one");
  }
  return CheckShippableSize(path, info.st_size);
}

// Puts a copy in the place of each side file that is in S3. Returns their folder, if there are any.
absl::StatusOr<std::shared_ptr<const ScratchFolder>> DownloadSideFiles(
    std::vector<LocalFile>& files, const std::stop_token& stop) {
  const s3::Client client({.doubts_address = true, .stop = stop});
  std::shared_ptr<const ScratchFolder> folder;
  for (size_t i = 0; i < files.size(); ++i) {
    Path& path = files[i].path;
    if (!IsS3Url(path.native())) continue;
    ASSIGN_OR_RETURN(const std::optional<s3::Object> object, client.Find(path));
    if (!object) {
      return absl::InvalidArgumentError(fmt::format(
          "there is no object {} to ship; from S3, a job ships files one by one", path.native()));
    }
    RETURN_IF_ERROR(CheckShippableSize(path, object->size));
    if (folder == nullptr) {
      ASSIGN_OR_RETURN(ScratchFolder made, ScratchFolder::Make());
      folder = std::make_shared<ScratchFolder>(std::move(made));
    }
    path = folder->path() / std::to_string(i);
    RETURN_IF_ERROR(s3::Download(client, object->url, path));
  }
  return folder;
}

absl::Status CheckSideFiles(const std::vector<LocalFile>& files) {
  std::set<std::string> names;
  for (const auto& [path, name] : files) {
    RETURN_IF_ERROR(CheckShippable(path));
    if (!IsSafeName(name)) {
      return absl::InvalidArgumentError(
          fmt::format("'{}' cannot be a side file's name: it must be one path component", name));
    }
    if (!names.insert(name).second) {
      return absl::InvalidArgumentError(
          fmt::format("two side files are named '{}', and tasks see them in one folder", name));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<proto::Blob> HashFile(const Path& path, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY));
  Sha256 hash;
  proto::Blob blob;
  std::string block(64 * kKiB, '\0');
  while (const ssize_t size = ReadFully(file.get(), block.data(), block.size())) {
    if (size < 0) return ErrnoError("read", path.native());
    if (stop.stop_requested()) return absl::CancelledError("interrupted");
    hash.Add({block.data(), static_cast<size_t>(size)});
    blob.set_size_bytes(blob.size_bytes() + static_cast<uint64_t>(size));
  }
  blob.set_sha256(hash.Finish());
  return blob;
}

// `..` stays, since after a symbolic link it does not undo the step before.
absl::StatusOr<Path> AbsoluteOutput(const Path& working_dir, const std::string& output) {
  if (IsS3Url(output)) return output;
  if (IsS3UrlShortOfSlashes(output)) {
    return absl::InvalidArgumentError(fmt::format(
        "the output {0} lacks a slash; write s3://BUCKET/FOLDER, or ./{0} for a folder here",
        output));
  }
  if (output.find("://") != std::string::npos) {
    return absl::InvalidArgumentError(
        fmt::format("the output {} is a URL; give s3://BUCKET/FOLDER, or a folder on a file system "
                    "that all workers share",
                    output));
  }
  Path absolute;
  for (const Path& step : working_dir / output) {
    if (!step.empty() && step != ".") absolute /= step;
  }
  return absolute;
}

absl::Status FillDefaults(JobRequest& request) {
  std::error_code error;
  const Path working_dir = std::filesystem::current_path(error);
  if (error) return absl::InternalError("cannot find the current folder: " + error.message());
  request.submission.set_working_dir(working_dir);
  request.submission.set_request_id(RandomHex(32));
  request.submission.set_submitter(UserName() + "@" + HostName());

  proto::Settings& settings = *request.submission.mutable_settings();
  if (request.prints_output()) {
    settings.clear_output();
    settings.set_to_terminal(isatty(STDOUT_FILENO) == 1);
  } else {
    ASSIGN_OR_RETURN(*settings.mutable_output(), AbsoluteOutput(working_dir, settings.output()));
  }
  if (settings.job_name().empty()) settings.set_job_name(Path(request.job).filename());
  return absl::OkStatus();
}

// Takes the NAME= off each input. Plain paths stand for the job's inputs in order, if there is one
// for each.
absl::Status NameInputs(const std::string& job, const proto::Description& description,
                        proto::Submission& submission) {
  const auto& declared = description.inputs();
  if (declared.empty()) return absl::OkStatus();
  std::vector<std::string> names;
  for (std::string& input : *submission.mutable_inputs()) {
    const std::string name = input.substr(0, input.find('='));
    std::error_code unknown;
    const bool is_named = name != input && !std::filesystem::exists(input, unknown) &&
                          std::ranges::count(declared, name, &proto::Description::Input::name) != 0;
    names.push_back(is_named ? name : "");
    if (is_named) input.erase(0, name.size() + 1);
  }
  const bool is_in_order =
      std::ssize(names) == declared.size() && std::ranges::all_of(names, &std::string::empty);
  std::string usage;
  bool is_complete = true;
  for (int i = 0; i < declared.size(); ++i) {
    if (is_in_order) names[i] = declared[i].name();
    is_complete &= std::ranges::count(names, declared[i].name()) != 0;
    usage += fmt::format(" --input {}=PATH", declared[i].name());
  }
  if (!is_complete || std::ranges::any_of(names, &std::string::empty)) {
    return absl::InvalidArgumentError(
        fmt::format("{} takes{}, with the name before each path or quoted glob", job, usage));
  }
  submission.mutable_input_names()->Add(names.begin(), names.end());
  return absl::OkStatus();
}

bool IsPipe(const std::string& input) {
  struct stat info = {};
  return input == "-" || input == "/dev/stdin" || input.starts_with("/dev/fd/") ||
         input.starts_with("/proc/self/fd/") ||
         (stat(input.c_str(), &info) == 0 && S_ISFIFO(info.st_mode));
}

}  // namespace

absl::StatusOr<JobPackage> PackageJob(JobRequest request, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Path executable, FindJob(request.job));
  RETURN_IF_ERROR(CheckShippable(executable));
  ASSIGN_OR_RETURN(const auto downloads, DownloadSideFiles(request.files, stop));
  RETURN_IF_ERROR(CheckSideFiles(request.files));
  RETURN_IF_ERROR(FillDefaults(request));

  auto hashing = std::async(std::launch::async, HashFile, executable, stop);
  if (!request.description) {
    ASSIGN_OR_RETURN(request.description, DescribeJob(executable, request, Checks::kRun, stop));
  }
  const proto::Description& description = *request.description;

  JobPackage package = {
      std::move(request.submission), {}, {}, std::move(request.kept_inputs), downloads};
  proto::Submission& submission = package.submission;
  if (!submission.settings().encoding().empty() && !description.reads_encodings()) {
    return absl::InvalidArgumentError(request.job +
                                      " was built before there was --encoding; build it again");
  }
  RETURN_IF_ERROR(NameInputs(request.job, description, submission));
  if (std::ranges::any_of(submission.inputs(), IsS3Url) && !description.reads_objects()) {
    return absl::InvalidArgumentError(request.job +
                                      " was built before jobs could read S3; build it again");
  }
  for (int i = 0; i < submission.inputs_size(); ++i) {
    if (IsPipe(submission.inputs(i))) package.pipes.push_back(i);
  }
  submission.set_plan_reads_files(description.plan_reads_files());
  ASSIGN_OR_RETURN(*submission.mutable_executable(), hashing.get());
  package.sources[submission.executable().sha256()] = executable;
  for (const auto& [path, name] : request.files) {
    proto::SideFile& file = *submission.add_files();
    file.set_name(name);
    ASSIGN_OR_RETURN(*file.mutable_blob(), HashFile(path, stop));
    package.sources[file.blob().sha256()] = path;
  }
  return package;
}

}  // namespace millrace
