// Executables and side files, downloaded once and kept by their content. Any thread may use it.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "proto/job.pb.h"
#include "worker/disk/work_folder.h"

namespace millrace {

class BlobCache {
 public:
  using Sink = std::function<absl::Status(std::string_view bytes)>;
  // Gives the blob's bytes to the sink, in order. ABORTED if the master is out of reach.
  using Download = std::function<absl::Status(const proto::Blob&, const Sink&, std::stop_token)>;

  enum class Use : uint8_t { kRun, kRead };  // As a job's executable, or as its side file.

  struct Entry;
  using Pin = std::shared_ptr<Entry>;  // Its blob stays in the cache.

  // Keeps at most `spare_bytes` of blobs that are not pinned. Those that lie in `masters_folder`,
  // under their hashes, are taken from there instead of downloaded.
  BlobCache(WorkFolder& folder, uint64_t spare_bytes, Download download, Path masters_folder = {});

  Pin Hold(const proto::Blob& blob);  // Does no I/O.
  void Trim();                        // For after pins are dropped.

  // The blob as an executable, read-only file. Downloads it if it is absent, or if a task has
  // written to it. ABORTED if that was stopped or can be tried again later.
  absl::StatusOr<std::shared_ptr<Scratch>> Get(const Pin& pin, Use use,
                                               const std::stop_token& stop);

 private:
  absl::Status Obtain(Scratch& file, const proto::Blob& blob, Use use, bool is_first,
                      const std::stop_token& stop);
  bool TakeFromMaster(Scratch& file, const proto::Blob& blob, Use use) const;
  absl::Status DownloadTo(Scratch& file, const proto::Blob& blob, const std::stop_token& stop);

  WorkFolder& folder_;
  const uint64_t spare_bytes_;
  const Download download_;
  const Path masters_folder_;

  std::mutex mutex_;
  std::condition_variable_any downloaded_;
  std::map<std::string, Pin> entries_;
  uint64_t holds_ = 0;
};

}  // namespace millrace
