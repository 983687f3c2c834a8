#include "worker/disk/work_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <vector>

#include "common/log.h"
#include "common/system/random.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderPrefix = "mr-worker-";
constexpr size_t kFolderDigits = 16;
constexpr int kMostTriesAtFolder = 100;
constexpr const char* kLockName = "lock";

std::vector<Path> EntriesOf(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

void RemoveOrWarn(const Path& path) {
  if (const absl::Status removed = RemoveTree(path); !removed.ok()) {
    LogWarning("{}", Message(removed));
  }
}

// The lock file goes last, so that a removal that is cut short is finished by the next worker.
void RemoveWorkFolder(const Path& folder) {
  for (const Path& entry : EntriesOf(folder)) {
    if (entry.filename() != kLockName) RemoveOrWarn(entry);
  }
  RemoveOrWarn(folder);
}

void RemoveDeadWorkersFolders(const Path& work_dir) {
  for (const Path& folder : EntriesOf(work_dir)) {
    if (!IsOwnUsersWorkFolder(folder)) continue;
    const absl::StatusOr<UniqueFd> lock = OpenFile(folder / kLockName, O_RDWR | O_NOFOLLOW);
    if (lock.ok() && flock(lock->get(), LOCK_EX | LOCK_NB) == 0) RemoveWorkFolder(folder);
    if (!lock.ok()) rmdir(folder.c_str());  // It is empty if its worker died while making it.
  }
}

// Until a new folder is locked, a worker that starts beside us may take it for dead and remove it.
absl::StatusOr<UniqueFd> MakeLockedFolder(const Path& path) {
  RETURN_IF_ERROR(MakeFolders(path, 0700));
  ASSIGN_OR_RETURN(UniqueFd lock, LockFile(path / kLockName));
  if (access((path / kLockName).c_str(), F_OK) != 0) return ErrnoError("keep", path.native());
  return lock;
}

std::string DiskIdOf(const Path& folder) {
  const std::string boot = ReadFile("/proc/sys/kernel/random/boot_id").value_or("");
  struct stat about = {};
  if (boot.empty() || stat(folder.c_str(), &about) != 0) return "";
  return fmt::format("{} {} {}", boot.substr(0, boot.find('\n')), about.st_dev, geteuid());
}

}  // namespace

bool IsOwnUsersWorkFolder(const Path& path) {
  const std::string name = path.filename();
  struct stat about = {};
  return name.starts_with(kFolderPrefix) && name.size() == kFolderPrefix.size() + kFolderDigits &&
         name.find_first_not_of("0123456789abcdef", kFolderPrefix.size()) == std::string::npos &&
         lstat(path.c_str(), &about) == 0 && S_ISDIR(about.st_mode) && about.st_uid == geteuid();
}

Scratch::~Scratch() { folder_.Discard({path_, std::nullopt}, bytes_); }

uint64_t Scratch::Extend(uint64_t bytes) {
  folder_.used_bytes_ += bytes;
  return bytes_.fetch_add(bytes);
}

void Scratch::Shorten(uint64_t bytes) {
  if (bytes < bytes_) folder_.Discard({path_, bytes}, bytes_.exchange(bytes) - bytes);
}

absl::StatusOr<std::unique_ptr<WorkFolder>> WorkFolder::Make(const Path& work_dir) {
  RETURN_IF_ERROR(MakeFolders(work_dir));
  RemoveDeadWorkersFolders(work_dir);
  for (int tries = 1;; ++tries) {
    const Path path =
        fs::absolute(work_dir) / (std::string(kFolderPrefix) + RandomHex(kFolderDigits));
    absl::StatusOr<UniqueFd> lock = MakeLockedFolder(path);
    if (lock.ok()) return std::unique_ptr<WorkFolder>(new WorkFolder(path, *std::move(lock)));
    const bool was_taken = absl::IsNotFound(lock.status()) || absl::IsUnavailable(lock.status());
    if (!was_taken || tries == kMostTriesAtFolder) return lock.status();
  }
}

WorkFolder::WorkFolder(Path path, UniqueFd lock)
    : path_(std::move(path)),
      disk_id_(DiskIdOf(path_)),
      lock_(std::move(lock)),
      remover_([this](const std::stop_token& stop) { RemoveDiscarded(stop); }) {}

WorkFolder::~WorkFolder() {
  remover_ = {};
  RemoveWorkFolder(path_);
}

std::shared_ptr<Scratch> WorkFolder::NewScratch(std::string_view kind) {
  return std::make_shared<Scratch>(*this, path_ / fmt::format("{}-{}", kind, ++names_given_));
}

uint64_t WorkFolder::FreeBytes() const {
  std::error_code error;
  const fs::space_info space = fs::space(path_, error);
  return error ? 0 : space.available;
}

void WorkFolder::Discard(Discarded discarded, uint64_t freed_bytes) {
  used_bytes_ -= freed_bytes;
  const std::lock_guard lock(mutex_);
  discarded_.push_back(std::move(discarded));
  changed_.notify_one();
}

void WorkFolder::RemoveDiscarded(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !discarded_.empty(); })) {
    const auto [path, kept_bytes] = std::move(discarded_.front());
    discarded_.pop_front();
    lock.unlock();
    if (kept_bytes) {
      std::error_code ignored;  // The space then comes back with the file's removal.
      fs::resize_file(path, *kept_bytes, ignored);
    } else {
      RemoveOrWarn(path);
    }
    lock.lock();
  }
}

}  // namespace millrace
