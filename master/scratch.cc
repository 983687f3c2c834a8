#include "master/scratch.h"

#include <fcntl.h>

#include <algorithm>

#include "common/log.h"
#include "common/system/random.h"
#include "master/folders.h"

namespace millrace {
namespace {

constexpr size_t kScratchNameDigits = 32;
constexpr char kJobFile[] = "job";

bool IsScratchName(const std::string& name) {
  return name.size() == kScratchNameDigits &&
         name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// A folder's time of last change is when it was last needed, which so outlives the master.
void Touch(const Path& folder) { utimensat(AT_FDCWD, folder.c_str(), nullptr, 0); }

}  // namespace

absl::StatusOr<Path> ScratchFolders::Make() {
  if (root_.empty()) {
    return absl::FailedPreconditionError(
        "this cluster has no scratch folder, which standard input, pipes and standard output need; "
        "give files and --output DIR, or start mr-master with --scratch-dir DIR on the shared file "
        "system");
  }
  // Nobody else can list it, so only those who are told a folder's name can read the data in it.
  RETURN_IF_ERROR(MakeFolders(root_, 0711));
  const Path folder = root_ / RandomHex(kScratchNameDigits);
  RETURN_IF_ERROR(MakeFolders(folder));
  return folder;
}

absl::StatusOr<ScratchFolders::Use> ScratchFolders::Open(const std::string& path) {
  const std::string name = Path(path).filename();
  const bool is_ours = !root_.empty() && IsScratchName(name) && path == (root_ / name).native();
  if (!is_ours || !Exists(path).value_or(false)) {
    return absl::NotFoundError(fmt::format("the master has no scratch folder {}", path));
  }
  const std::lock_guard lock(mutex_);
  const auto entry = in_use_.insert(path);
  return Use(&*entry, [this, entry](const Path* folder) {
    Touch(*folder);
    const std::lock_guard releasing(mutex_);
    in_use_.erase(entry);
  });
}

absl::Status ScratchFolders::NoteJob(const std::string& path, const std::string& job_id) {
  ASSIGN_OR_RETURN(const Use folder, Open(path));
  return WriteFile(*folder / kJobFile, job_id);
}

absl::Status ScratchFolders::Remove(const std::string& path) {
  ASSIGN_OR_RETURN(const Use folder, Open(path));
  return RemoveTree(*folder);
}

void ScratchFolders::Sweep(const std::vector<std::string>& live_job_ids,
                           std::chrono::seconds patience) {
  if (root_.empty()) return;
  for (const std::string& name : ListFolder(root_).value_or(std::vector<std::string>())) {
    if (!IsScratchName(name)) continue;
    const Path folder = root_ / name;
    std::unique_lock lock(mutex_);
    const bool has_client = in_use_.contains(folder);
    lock.unlock();
    if (has_client || std::ranges::count(live_job_ids, ReadFile(folder / kJobFile).value_or(""))) {
      Touch(folder);
      continue;
    }
    const std::optional<FileInfo> info = Inspect(folder, Links::kKeep).value_or(std::nullopt);
    if (!info || std::time(nullptr) - info->st_mtime < patience.count()) continue;
    if (const absl::Status removed = RemoveTree(folder); !removed.ok()) {
      LogWarning("an abandoned scratch folder remains: {}", Message(removed));
    }
  }
}

void ScratchFolders::RemoveAll() {
  if (!root_.empty()) RemoveTree(root_).IgnoreError();
}

absl::StatusOr<std::vector<std::string>> ListParts(const Path& output) {
  ASSIGN_OR_RETURN(std::vector<std::string> names, ListFolder(output));
  std::erase(names, "_SUCCESS");
  // From part-m-100000 on, a task's number has one more digit.
  const auto is_numbered = [](const std::string& name) { return name.starts_with("part-m-"); };
  if (std::ranges::all_of(names, is_numbered))
    std::ranges::stable_sort(names, {}, &std::string::size);
  return names;
}

}  // namespace millrace
