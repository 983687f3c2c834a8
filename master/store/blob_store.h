// Jobs' executables and side files, each under its SHA-256.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/system/files.h"
#include "proto/job.pb.h"

namespace millrace {

struct BlobOptions {
  uint64_t capacity_bytes = 0;
  // How long a blob stays after it was last asked for: a client has then yet to submit its job.
  std::chrono::seconds grace = std::chrono::minutes(10);
  // If not, blobs are neither synced nor checked again when they are read, and a client on this
  // machine may put one in the folder itself.
  bool durable = true;
};

// Any thread may call. Room is made by removing the blobs that have been unused for longest.
class BlobStore {
 public:
  // Gives the next bytes, valid until the next call; nothing at the end.
  using Source = std::function<std::optional<std::string_view>()>;
  // Returns whether it wants more.
  using Sink = std::function<bool(std::string_view)>;
  // Keeps blobs in the store for as long as a copy of it lives. It must not outlive the store.
  using Pin = std::shared_ptr<void>;

  // REQUIRES: no other store uses `folder`.
  static absl::StatusOr<std::unique_ptr<BlobStore>> Open(const Path& folder, BlobOptions options);

  bool Has(const proto::Blob& blob);
  // Keeps the bytes only if they are what `blob` says.
  absl::Status Add(const proto::Blob& blob, const Source& source);
  // NOT_FOUND if it is absent. DATA_LOSS, after its last byte, if it was damaged; it is then
  // removed, so that the next client uploads it again.
  absl::Status Read(const proto::Blob& blob, const Sink& sink);
  Pin Keep(const std::vector<proto::Blob>& blobs);

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    uint64_t size_bytes = 0;
    Clock::time_point last_used;
  };

  BlobStore(Path folder, BlobOptions options) : folder_(std::move(folder)), options_(options) {}
  absl::Status Reserve(uint64_t size_bytes);
  absl::Status Receive(const proto::Blob& blob, const Source& source, const Path& draft) const;
  void Remove(const std::string& sha256);  // REQUIRES: mutex_ is held.

  const Path folder_;
  const BlobOptions options_;

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, size_t> pins_;
  uint64_t used_bytes_ = 0;  // With the uploads under way.
};

// Its executable, then its side files.
std::vector<proto::Blob> BlobsOf(const proto::Submission& submission);

}  // namespace millrace
