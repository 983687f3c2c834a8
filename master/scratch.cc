#include "master/scratch.h"

#include <algorithm>

#include "common/log.h"
#include "common/system/random.h"

namespace millrace {
namespace {

constexpr size_t kScratchNameDigits = 32;
constexpr char kJobFile[] = "job";

bool IsScratchName(const std::string& name) {
  return name.size() == kScratchNameDigits &&
         name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// Empty if it cannot be read.
std::string JobOf(const Storage& storage, const Path& folder) {
  constexpr size_t kMostIdBytes = 256;
  return storage.ReadHead(folder / kJobFile, kMostIdBytes).value_or(FileHead()).bytes;
}

}  // namespace

absl::StatusOr<Path> ScratchFolders::Make() {
  if (root_.empty()) {
    return absl::FailedPreconditionError(
        "this cluster has no scratch folder, which standard input, pipes and standard output need; "
        "give files and --output DIR, or start mr-master with --scratch-dir DIR on the shared file "
        "system or in S3");
  }
  const Path folder = root_ / RandomHex(kScratchNameDigits);
  RETURN_IF_ERROR(WithContext("the master's --scratch-dir", storage_.MakeUnlistedFolder(folder)));
  return folder;
}

absl::StatusOr<ScratchFolders::Use> ScratchFolders::Open(const std::string& path) {
  const std::string name = Path(path).filename();
  const absl::Status missing =
      absl::NotFoundError(fmt::format("the master has no scratch folder {}", path));
  if (root_.empty() || !IsScratchName(name) || path != (root_ / name).native()) return missing;
  ASSIGN_OR_RETURN(const auto idle_time, storage_.IdleTime(path));
  if (!idle_time) return missing;
  const std::lock_guard lock(mutex_);
  const auto entry = in_use_.insert(path);
  // When it was last needed is kept with the folder, and so outlives the master.
  return Use(&*entry, [this, entry](const Path* folder) {
    storage_.Touch(*folder);
    const std::lock_guard releasing(mutex_);
    in_use_.erase(entry);
  });
}

absl::Status ScratchFolders::NoteJob(const std::string& path, const std::string& job_id) {
  ASSIGN_OR_RETURN(const Use folder, Open(path));
  std::optional<std::string_view> unwritten = job_id;
  return storage_.Write(*folder / kJobFile, [&] { return std::exchange(unwritten, std::nullopt); });
}

absl::Status ScratchFolders::Remove(const std::string& path) {
  ASSIGN_OR_RETURN(const Use folder, Open(path));
  return storage_.RemoveFolder(*folder);
}

void ScratchFolders::Sweep(const std::vector<std::string>& live_job_ids,
                           std::chrono::seconds patience) {
  if (root_.empty()) return;
  for (const std::string& name : storage_.ListNames(root_).value_or(std::vector<std::string>())) {
    if (!IsScratchName(name)) continue;
    const Path folder = root_ / name;
    std::unique_lock lock(mutex_);
    const bool has_client = in_use_.contains(folder);
    lock.unlock();
    if (has_client || std::ranges::count(live_job_ids, JobOf(storage_, folder))) {
      storage_.Touch(folder);
      continue;
    }
    const auto idle_time = storage_.IdleTime(folder).value_or(std::nullopt);
    if (!idle_time || *idle_time < patience) continue;
    if (const absl::Status removed = storage_.RemoveFolder(folder); !removed.ok()) {
      LogWarning("an abandoned scratch folder remains: {}", Message(removed));
    }
  }
}

void ScratchFolders::RemoveAll() {
  if (!root_.empty()) storage_.RemoveFolder(root_).IgnoreError();
}

}  // namespace millrace
