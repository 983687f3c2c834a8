#include "worker/disk/blob_cache.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/sha256.h"

namespace millrace {

struct BlobCache::Entry {
  proto::Blob blob;
  uint64_t last_hold = 0;
  bool downloading = false;
  bool was_wanted = false;
  std::shared_ptr<Scratch> file;
};

namespace {

constexpr mode_t kBlobMode = 0555;
// Every blob is dated to this second, so any later write shows, however soon it comes.
constexpr time_t kBlobTime = 1'000'000'000;

bool IsUntouched(const Scratch& file) {
  struct stat about = {};
  return stat(file.path().c_str(), &about) == 0 && about.st_mtime == kBlobTime &&
         std::cmp_equal(about.st_size, file.bytes()) && (about.st_mode & kBlobMode) == kBlobMode;
}

bool IsElf(const Path& path) {
  const absl::StatusOr<UniqueFd> file = OpenFile(path, O_RDONLY);
  std::string head(SELFMAG, '\0');
  return file.ok() && ReadFully(file->get(), head.data(), head.size()) == SELFMAG && head == ELFMAG;
}

}  // namespace

BlobCache::BlobCache(WorkFolder& folder, uint64_t spare_bytes, Download download,
                     Path masters_folder)
    : folder_(folder),
      spare_bytes_(spare_bytes),
      download_(std::move(download)),
      masters_folder_(std::move(masters_folder)) {}

BlobCache::Pin BlobCache::Hold(const proto::Blob& blob) {
  const std::lock_guard lock(mutex_);
  Pin& entry = entries_[blob.sha256()];
  if (entry == nullptr) {
    entry = std::make_shared<Entry>();
    entry->blob = blob;
  }
  entry->last_hold = ++holds_;
  return entry;
}

void BlobCache::Trim() {
  constexpr uint64_t kLeastCostBytes = 256 * 1024;  // Bounds the number of small ones too.
  const std::lock_guard lock(mutex_);
  std::vector<Pin> spare;
  for (const auto& [sha256, entry] : entries_) {
    if (entry.use_count() == 1) spare.push_back(entry);
  }
  std::ranges::sort(spare, std::greater(), &Entry::last_hold);
  uint64_t room = spare_bytes_;
  for (const Pin& entry : spare) {
    const uint64_t cost = std::max(entry->blob.size_bytes(), kLeastCostBytes);
    if (entry->file != nullptr && cost <= room) {
      room -= cost;
    } else {
      entries_.erase(entry->blob.sha256());
    }
  }
}

absl::StatusOr<std::shared_ptr<Scratch>> BlobCache::Get(const Pin& pin, Use use,
                                                        const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!downloaded_.wait(lock, stop, [&] { return !pin->downloading; })) {
    return absl::AbortedError("it was stopped");
  }
  if (pin->file != nullptr && IsUntouched(*pin->file)) return pin->file;

  pin->downloading = true;
  const bool is_first = !std::exchange(pin->was_wanted, true);
  lock.unlock();
  std::shared_ptr<Scratch> file = folder_.NewScratch("blob");
  const absl::Status status = Obtain(*file, pin->blob, use, is_first, stop);
  lock.lock();
  pin->downloading = false;
  pin->file = status.ok() ? file : nullptr;
  downloaded_.notify_all();
  if (!status.ok()) return status;
  return file;
}

absl::Status BlobCache::Obtain(Scratch& file, const proto::Blob& blob, Use use, bool is_first,
                               const std::stop_token& stop) {
  // Only a download is checked against its hash, so what was once written to comes that way.
  if (!is_first || !TakeFromMaster(file, blob, use)) RETURN_IF_ERROR(DownloadTo(file, blob, stop));
  const char* path = file.path().c_str();
  const std::array<timespec, 2> times = {{{kBlobTime, 0}, {kBlobTime, 0}}};
  if (chmod(path, kBlobMode) != 0 || utimensat(AT_FDCWD, path, times.data(), 0) != 0) {
    return ErrnoError("finish", path);
  }
  return absl::OkStatus();
}

// A task may write to its files, so they are copied. But nothing can write to a program while it
// runs, so that is linked. A failure is left for the download to explain.
bool BlobCache::TakeFromMaster(Scratch& file, const proto::Blob& blob, Use use) const {
  if (masters_folder_.empty() || !IsSha256(blob.sha256())) return false;
  const Path source = masters_folder_ / blob.sha256();
  std::error_code error;
  const bool is_linked =
      use == Use::kRun && IsElf(source) && link(source.c_str(), file.path().c_str()) == 0;
  if ((is_linked || copy_file(source, file.path(), error)) &&
      file_size(file.path(), error) == blob.size_bytes()) {
    file.Extend(blob.size_bytes());
    return true;
  }
  unlink(file.path().c_str());
  return false;
}

absl::Status BlobCache::DownloadTo(Scratch& file, const proto::Blob& blob,
                                   const std::stop_token& stop) {
  const std::string& path = file.path().native();
  ASSIGN_OR_RETURN(const UniqueFd out, OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, kBlobMode));
  Sha256 hash;
  const auto append = [&](std::string_view bytes) {
    hash.Add(bytes);
    file.Extend(bytes.size());
    return WriteAll(out.get(), bytes) ? absl::OkStatus() : ErrnoError("write", path);
  };
  RETURN_IF_ERROR(download_(blob, append, stop));
  if (hash.Finish() != blob.sha256()) {
    return absl::DataLossError(fmt::format(
        "the master's copy of the uploaded file with SHA-256 {} is damaged", blob.sha256()));
  }
  return absl::OkStatus();
}

}  // namespace millrace
