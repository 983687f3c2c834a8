// Whole files that the master itself reads or writes, on a file system or in S3: those of scratch
// folders, and the parts that it shows.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/system/files.h"
#include "s3/transfer.h"

namespace millrace {

struct FileHead {
  std::string bytes;
  uint64_t file_bytes = 0;
};

// Links are never followed, so it shows nothing from elsewhere. Any thread may call.
class Storage {
 public:
  // The one that holds `path`.
  static const Storage& Of(const Path& path);

  // The files at any depth, relative to `folder`, in byte order. NOT_FOUND if it is not there.
  virtual absl::StatusOr<std::vector<std::string>> ListFiles(const Path& folder) const = 0;
  // The names of what is directly in it.
  virtual absl::StatusOr<std::vector<std::string>> ListNames(const Path& folder) const = 0;
  virtual absl::StatusOr<FileHead> ReadHead(const Path& path, size_t most_bytes) const = 0;
  virtual absl::Status Read(const Path& path, const s3::Sink& sink) const = 0;
  virtual absl::Status Write(const Path& path, const s3::Source& source) const = 0;

  // Only those who are told its name are to find it, if the storage can see to that.
  virtual absl::Status MakeUnlistedFolder(const Path& folder) const = 0;
  // Notes that such a folder is in use now, if it is still there.
  virtual void Touch(const Path& folder) const = 0;
  // Since it was last touched or changed. Nothing if it is not there.
  virtual absl::StatusOr<std::optional<std::chrono::seconds>> IdleTime(
      const Path& folder) const = 0;
  virtual absl::Status RemoveFolder(const Path& folder) const = 0;

 protected:
  ~Storage() = default;
};

// The parts of a finished output, in the order of their tasks or else of their names.
absl::StatusOr<std::vector<std::string>> ListParts(const Path& output);

}  // namespace millrace
