// Where mrctl finds the rest of Millrace, and where it keeps its own files.
#pragma once

#include <string>
#include <vector>

#include "common/system/files.h"

namespace millrace {

// The folder of mrctl itself, and so of mr-master and mr-worker.
Path ProgramFolder();

// The build folder, or where Millrace is installed: both have bin, lib, libexec and share.
Path Prefix();

// Their names, in order.
std::vector<std::string> BuiltInJobs();

// The absolute path of the executable for `job`: a built-in job's name, or a path with a slash.
absl::StatusOr<Path> FindJob(const std::string& job);

// A new folder under TMPDIR that only this user may enter, removed when this is destroyed.
class ScratchFolder {
 public:
  static absl::StatusOr<ScratchFolder> Make();
  ScratchFolder(ScratchFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ~ScratchFolder();

  const Path& path() const { return path_; }  // Absolute.

 private:
  explicit ScratchFolder(Path path) : path_(std::move(path)) {}

  Path path_;
};

}  // namespace millrace
