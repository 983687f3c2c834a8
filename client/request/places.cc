#include "client/request/places.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <cstdlib>

#include "client/report/console.h"
#include "common/text/s3_url.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

Path BuiltInJobFolder() { return Prefix() / "libexec/millrace"; }

absl::StatusOr<Path> FindBuiltInJob(const std::string& name) {
  const Path path = BuiltInJobFolder() / name;
  if (IsSafeName(name) && access(path.c_str(), F_OK) == 0) return path;
  return absl::InvalidArgumentError(
      fmt::format("no built-in job is named '{0}' (there are: {1}); for your own, give a path "
                  "with a slash, such as ./{0}",
                  name, absl::StrJoin(BuiltInJobs(), ", ")));
}

}  // namespace

Path ProgramFolder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

Path Prefix() { return ProgramFolder().parent_path(); }

std::vector<std::string> BuiltInJobs() {
  std::vector<std::string> names;
  std::error_code none_installed;
  for (const auto& entry : fs::directory_iterator(BuiltInJobFolder(), none_installed)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<Path> FindJob(const std::string& job) {
  if (job.find('/') == std::string::npos) return FindBuiltInJob(job);
  if (IsS3Url(job)) {
    return absl::InvalidArgumentError(fmt::format(
        "the job {} is in S3; give a built-in job's name, or a program on this machine", job));
  }
  std::error_code error;
  const Path path = fs::canonical(job, error);
  if (error) return absl::InvalidArgumentError(Message(ErrnoError("find", job, error.value())));
  if (!fs::is_regular_file(path, error) || access(path.c_str(), X_OK) != 0) {
    return absl::InvalidArgumentError(
        job + " is not an executable file; give the program that your job was compiled into");
  }
  return path;
}

absl::StatusOr<ScratchFolder> ScratchFolder::Make() {
  const char* variable = std::getenv("TMPDIR");
  const Path parent = fs::absolute(variable != nullptr && *variable != '\0' ? variable : "/tmp");
  std::string name = parent / "mrctl-XXXXXX";
  if (mkdtemp(name.data()) != nullptr) return ScratchFolder(name);
  const absl::Status error = ErrnoError("make a folder in", parent.native());
  return absl::InternalError(Message(error) + "; set TMPDIR to a folder for scratch files");
}

ScratchFolder::~ScratchFolder() {
  if (path_.empty()) return;
  if (const absl::Status removed = RemoveTree(path_); !removed.ok()) PrintError(removed);
}

}  // namespace millrace
