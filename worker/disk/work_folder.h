// A worker's own subfolder of --work-dir, and the files in it. Any thread may use these.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "common/system/files.h"

namespace millrace {

class WorkFolder;

// A path that nothing else has or will have. Its user makes the file or folder. That is removed
// once this is destroyed, in the background, since freeing a large file takes long.
class Scratch {
 public:
  Scratch(WorkFolder& folder, Path path) : folder_(folder), path_(std::move(path)) {}
  Scratch(const Scratch&) = delete;
  ~Scratch();

  const Path& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }

  // Counts this many more bytes as used, and returns the offset of the first.
  uint64_t Extend(uint64_t bytes);
  // Cuts the file to this size, in the background. REQUIRES: it is not being extended.
  void Shorten(uint64_t bytes);

 private:
  WorkFolder& folder_;
  const Path path_;
  std::atomic<uint64_t> bytes_ = 0;
};

// Locked while it lasts, and removed with all that it holds. It must outlive its Scratches.
class WorkFolder {
 public:
  // Makes `work_dir` if need be, and first removes the subfolders that dead workers left there.
  static absl::StatusOr<std::unique_ptr<WorkFolder>> Make(const Path& work_dir);
  ~WorkFolder();

  const Path& path() const { return path_; }  // Absolute.
  // The same for workers of one user, on one file system of one running kernel. "" if unknown.
  const std::string& disk_id() const { return disk_id_; }
  // `kind` starts the name, for whoever looks at the disk.
  std::shared_ptr<Scratch> NewScratch(std::string_view kind);

  uint64_t used_bytes() const { return used_bytes_; }
  uint64_t FreeBytes() const;

 private:
  friend class Scratch;

  struct Discarded {
    Path path;
    std::optional<uint64_t> kept_bytes;  // If the file itself stays.
  };

  WorkFolder(Path path, UniqueFd lock);
  void Discard(Discarded discarded, uint64_t freed_bytes);
  void RemoveDiscarded(const std::stop_token& stop);

  const Path path_;
  const std::string disk_id_;
  const UniqueFd lock_;
  std::atomic<uint64_t> names_given_ = 0;
  std::atomic<uint64_t> used_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Discarded> discarded_;
  std::jthread remover_;
};

// Whether some worker of our own user, alive or dead, made it. A symbolic link is not followed.
bool IsOwnUsersWorkFolder(const Path& path);

}  // namespace millrace
