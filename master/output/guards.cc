#include "master/output/guards.h"

#include <fcntl.h>

#include <unordered_set>

#include "common/text/s3_url.h"
#include "master/folders.h"

namespace millrace {
namespace {

// Tells whether the way to a path leads through one folder, under whatever name or link.
class FolderDetector {
 public:
  explicit FolderDetector(Inode folder) : folder_(folder) {}

  // A path that was looked at before gives false, so stop at the first true.
  absl::StatusOr<bool> IsOnWayTo(const Path& path) {
    if (!seen_.insert(path).second) return false;
    ASSIGN_OR_RETURN(const std::optional<FileInfo> info, Inspect(path, Links::kKeep));
    if (info && info->inode() == folder_) return true;
    if (path.filename() == "..") {
      ASSIGN_OR_RETURN(const Path above, Resolve(path));
      return IsOnWayTo(above);
    }
    if (info && info->is_link()) {
      std::error_code error;
      const Path target = std::filesystem::read_symlink(path, error);
      if (error) return ErrnoError("read the link", path.native(), error.value());
      ASSIGN_OR_RETURN(const Path beside, Resolve(path.parent_path()));
      ASSIGN_OR_RETURN(const bool through_target, IsOnWayTo(beside / target));
      if (through_target) return true;
    }
    return IsOnWayTo(path.parent_path());
  }

 private:
  const Inode folder_;
  std::unordered_set<std::string> seen_;
};

bool IsMountPoint(const Path& path) {
  struct statx info = {};
  return statx(AT_FDCWD, path.c_str(), 0, 0, &info) == 0 &&
         (info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

absl::Status CheckHoldsNoInput(const JobSpec& job, Inode output,
                               std::span<const std::string> input_folders) {
  FolderDetector detector(output);
  const auto check = [&](const std::string& input) -> absl::Status {
    if (IsS3Url(input)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const bool held, detector.IsOnWayTo(input));
    return held ? HoldsInput(job.output, input) : absl::OkStatus();
  };
  for (const proto::Piece& file : job.input.files()) RETURN_IF_ERROR(check(file.path()));
  for (const std::string& folder : input_folders) RETURN_IF_ERROR(check(folder));
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckOutputGuards(const JobSpec& job, std::span<const std::string> input_folders) {
  const Path output = job.output;
  RefreshPath(output);
  ASSIGN_OR_RETURN(const std::optional<FileInfo> info, Inspect(output, Links::kKeep));
  if (!info) return absl::OkStatus();
  if (!job.submission.overwrite()) return OutputExists(job.output);
  if (!info->is_folder())
    return WillNotReplace(job.output, "it is not a folder; choose another output");
  if (IsMountPoint(output))
    return WillNotReplace(job.output, "it is a mount point; name a folder in it");
  RETURN_IF_ERROR(CheckHoldsNoInput(job, info->inode(), input_folders));

  ASSIGN_OR_RETURN(const auto success, Inspect(output / kSuccessFile, Links::kKeep));
  if (success && success->is_regular()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(output));
  return names.empty() ? absl::OkStatus() : MayBeNoOutput(job.output);
}

absl::Status OutputExists(const std::string& output) {
  return absl::AlreadyExistsError(
      fmt::format("the output {} already exists; choose another, or give --overwrite", output));
}

absl::Status WillNotReplace(const std::string& output, std::string_view why) {
  return absl::FailedPreconditionError(
      fmt::format("--overwrite will not replace {}, since {}", output, why));
}

absl::Status HoldsInput(const std::string& output, const std::string& input) {
  return WillNotReplace(output, fmt::format("it holds the input {}; choose another output", input));
}

absl::Status MayBeNoOutput(const std::string& output) {
  return WillNotReplace(output,
                        "it is not empty and has no _SUCCESS, so it may not be a job's output; "
                        "remove it yourself, or choose another");
}

}  // namespace millrace
