// The folders that stand in for clients' pipes: see MakeScratch in control.proto.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "master/storage.h"

namespace millrace {

// Any thread may call. A folder is named by its whole path, and one that this did not make is
// NOT_FOUND, so that a client can reach no other.
class ScratchFolders {
 public:
  // Keeps a folder from being swept while it lives, and for a while after.
  using Use = std::shared_ptr<const Path>;

  // `root` is absolute or in S3, or empty if the master has no scratch folder.
  explicit ScratchFolders(const Path& root)
      : root_(root.empty() ? root : root / "millrace"), storage_(Storage::Of(root)) {}

  absl::StatusOr<Path> Make();
  absl::StatusOr<Use> Open(const std::string& path);
  absl::Status NoteJob(const std::string& path, const std::string& job_id);
  absl::Status Remove(const std::string& path);

  // Removes the folders that neither a client nor a live job has needed for `patience`.
  void Sweep(const std::vector<std::string>& live_job_ids, std::chrono::seconds patience);
  // For a private master, which has one client.
  void RemoveAll();

 private:
  const Path root_;
  const Storage& storage_;
  std::mutex mutex_;
  std::multiset<Path> in_use_;
};

}  // namespace millrace
