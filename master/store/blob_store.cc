#include "master/store/blob_store.h"

#include <fcntl.h>

#include <algorithm>

#include "common/limits.h"
#include "common/sha256.h"
#include "common/system/random.h"
#include "common/text/units.h"
#include "master/folders.h"

namespace millrace {
namespace {

constexpr std::string_view kDraftPrefix = "upload-";

// Small blobs count for more than their size, which bounds their number too.
uint64_t Footprint(uint64_t size_bytes) { return std::max(size_bytes, 64 * kKiB); }

absl::Status CheckBlob(const proto::Blob& blob) {
  if (!IsSha256(blob.sha256())) return absl::InvalidArgumentError("a blob's hash is malformed");
  if (blob.size_bytes() <= kMaxUploadBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("a shipped file may have at most {}", FormatSize(kMaxUploadBytes)));
}

}  // namespace

absl::StatusOr<std::unique_ptr<BlobStore>> BlobStore::Open(const Path& folder,
                                                           BlobOptions options) {
  RETURN_IF_ERROR(MakeFolders(folder, 0700));
  if (options.durable) RETURN_IF_ERROR(SyncPath(folder.parent_path()));
  std::unique_ptr<BlobStore> store(new BlobStore(folder, options));
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(folder));
  for (const std::string& name : names) {
    if (name.starts_with(kDraftPrefix)) RETURN_IF_ERROR(RemoveTree(folder / name));
    ASSIGN_OR_RETURN(const std::optional<FileInfo> info, Inspect(folder / name, Links::kKeep));
    if (!info || !IsSha256(name)) continue;
    store->entries_[name] = {static_cast<uint64_t>(info->st_size), Clock::now() - options.grace};
    store->used_bytes_ += Footprint(info->st_size);
  }
  return store;
}

bool BlobStore::Has(const proto::Blob& blob) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(blob.sha256());
  const bool is_known = entry != entries_.end();
  if (is_known) entry->second.last_used = Clock::now();
  if (!is_known && (options_.durable || !CheckBlob(blob).ok())) return false;
  const auto info = Inspect(folder_ / blob.sha256(), Links::kKeep).value_or(std::nullopt);
  if (!info || std::cmp_not_equal(info->st_size, blob.size_bytes())) return false;
  if (!is_known) {
    entries_[blob.sha256()] = {blob.size_bytes(), Clock::now()};
    used_bytes_ += Footprint(blob.size_bytes());
  }
  return true;
}

absl::Status BlobStore::Add(const proto::Blob& blob, const Source& source) {
  RETURN_IF_ERROR(CheckBlob(blob));
  RETURN_IF_ERROR(Reserve(blob.size_bytes()));
  const Path draft = folder_ / (std::string(kDraftPrefix) + RandomHex(16));
  absl::Status status = Receive(blob, source, draft);
  {
    const std::lock_guard lock(mutex_);
    if (status.ok()) status = Rename(draft, folder_ / blob.sha256());
    if (!status.ok()) {
      unlink(draft.c_str());
      used_bytes_ -= Footprint(blob.size_bytes());
      return status;
    }
    const auto [entry, added] = entries_.try_emplace(blob.sha256());
    if (!added) used_bytes_ -= Footprint(entry->second.size_bytes);
    entry->second = {blob.size_bytes(), Clock::now()};
  }
  return options_.durable ? SyncPath(folder_) : absl::OkStatus();
}

absl::Status BlobStore::Receive(const proto::Blob& blob, const Source& source,
                                const Path& draft) const {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(draft, O_WRONLY | O_CREAT | O_EXCL, 0600));
  Sha256 hash;
  uint64_t size_bytes = 0;
  while (const std::optional<std::string_view> bytes = source()) {
    size_bytes += bytes->size();
    if (size_bytes > blob.size_bytes()) break;
    hash.Add(*bytes);
    if (!WriteAll(file.get(), *bytes)) return ErrnoError("write", draft.native());
  }
  if (size_bytes != blob.size_bytes() || hash.Finish() != blob.sha256()) {
    return absl::InvalidArgumentError("the file changed while it was sent; try again");
  }
  return options_.durable ? SyncPath(draft) : absl::OkStatus();
}

absl::Status BlobStore::Read(const proto::Blob& blob, const Sink& sink) {
  RETURN_IF_ERROR(CheckBlob(blob));
  const Path path = folder_ / blob.sha256();
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY));
  Sha256 hash;
  std::string chunk(256 * kKiB, '\0');
  while (const ssize_t size = ReadFully(file.get(), chunk.data(), chunk.size())) {
    if (size < 0) return ErrnoError("read", path.native());
    const std::string_view bytes(chunk.data(), size);
    if (!sink(bytes)) return absl::CancelledError("the reader has gone");
    if (options_.durable) hash.Add(bytes);
  }
  if (!options_.durable || hash.Finish() == blob.sha256()) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  Remove(blob.sha256());
  return absl::DataLossError(fmt::format("{} is damaged", path.native()));
}

BlobStore::Pin BlobStore::Keep(const std::vector<proto::Blob>& blobs) {
  const std::lock_guard lock(mutex_);
  for (const proto::Blob& blob : blobs) ++pins_[blob.sha256()];
  return {nullptr, [this, blobs](void*) {
            const std::lock_guard unpinning(mutex_);
            for (const proto::Blob& blob : blobs) {
              if (--pins_[blob.sha256()] == 0) pins_.erase(blob.sha256());
            }
          }};
}

absl::Status BlobStore::Reserve(uint64_t size_bytes) {
  const std::lock_guard lock(mutex_);
  const auto fits = [&] { return used_bytes_ + Footprint(size_bytes) <= options_.capacity_bytes; };
  if (!fits()) {
    const Clock::time_point latest = Clock::now() - options_.grace;
    std::multimap<Clock::time_point, std::string> unused;
    for (const auto& [sha256, entry] : entries_) {
      if (!pins_.contains(sha256) && entry.last_used <= latest) {
        unused.emplace(entry.last_used, sha256);
      }
    }
    for (auto next = unused.begin(); next != unused.end() && !fits(); ++next) Remove(next->second);
  }
  if (!fits()) {
    return absl::ResourceExhaustedError(fmt::format(
        "the master keeps at most {} of shipped files, and recent jobs have filled that; try later",
        FormatSize(options_.capacity_bytes)));
  }
  used_bytes_ += Footprint(size_bytes);
  return absl::OkStatus();
}

void BlobStore::Remove(const std::string& sha256) {
  unlink((folder_ / sha256).c_str());
  if (const auto entry = entries_.extract(sha256))
    used_bytes_ -= Footprint(entry.mapped().size_bytes);
}

std::vector<proto::Blob> BlobsOf(const proto::Submission& submission) {
  std::vector<proto::Blob> blobs = {submission.executable()};
  for (const proto::SideFile& file : submission.files()) blobs.push_back(file.blob());
  return blobs;
}

}  // namespace millrace
