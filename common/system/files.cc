#include "common/system/files.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "common/system/random.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

Path FolderOf(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// Unlike remove_all, it restores permissions, and goes on past what cannot be removed.
void RemoveWhatCanGo(const Path& path) {
  std::error_code error;
  if (fs::is_directory(fs::symlink_status(path, error))) {
    fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, error);
    for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
      RemoveWhatCanGo(entry->path());
    }
  }
  fs::remove(path, error);
}

absl::Status WriteAndRename(const Path& draft, const Path& path, std::string_view bytes,
                            mode_t mode) {
  RETURN_IF_ERROR(WriteFile(draft, bytes, mode));
  RETURN_IF_ERROR(SyncPath(draft));
  return Rename(draft, path);
}

}  // namespace

absl::StatusOr<UniqueFd> OpenFile(const Path& path, int flags, mode_t mode) {
  UniqueFd file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) return ErrnoError("open", path.native());
  return file;
}

absl::StatusOr<std::string> ReadFile(const Path& path) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY));
  std::string bytes;
  std::array<char, 16384> block;
  while (true) {
    const ssize_t size = ReadFully(file.get(), block.data(), block.size());
    if (size < 0) return ErrnoError("read", path.native());
    bytes.append(block.data(), static_cast<size_t>(size));
    if (static_cast<size_t>(size) < block.size()) return bytes;
  }
}

absl::Status WriteFile(const Path& path, std::string_view bytes, mode_t mode) {
  ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC, mode));
  // NFS reports a failed write only at close.
  if (!WriteAll(file.get(), bytes) || close(file.Release()) != 0) {
    return ErrnoError("write", path.native());
  }
  return absl::OkStatus();
}

absl::Status PublishFile(const Path& path, std::string_view bytes, mode_t mode) {
  const Path draft = FolderOf(path) / (".draft-" + RandomHex(16));
  if (absl::Status status = WriteAndRename(draft, path, bytes, mode); !status.ok()) {
    unlink(draft.c_str());
    return status;
  }
  return SyncPath(FolderOf(path));
}

absl::StatusOr<std::vector<std::string>> ListFilesUnder(const Path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code vanished;
    if (entry->is_symlink(vanished) || !entry->is_regular_file(vanished)) continue;
    names.push_back(entry->path().lexically_relative(folder));
  }
  if (error) return ErrnoError("list", folder.native(), error.value());
  std::ranges::sort(names);
  return names;
}

absl::Status SyncPath(const Path& path) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY));
  if (fsync(file.get()) != 0) return ErrnoError("sync", path.native());
  return absl::OkStatus();
}

absl::Status Rename(const Path& from, const Path& to) {
  if (rename(from.c_str(), to.c_str()) == 0) return absl::OkStatus();
  const int error = errno;
  return ErrnoError("rename", from.native() + " to " + to.native(), error);
}

absl::Status MakeFolders(const Path& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) == 0) return absl::OkStatus();
  std::error_code error;
  if (fs::create_directories(path, error) && mode != 0777) {
    fs::permissions(path, static_cast<fs::perms>(mode), error);
  }
  if (error) return ErrnoError("make the folder", path.native(), error.value());
  return absl::OkStatus();
}

absl::Status RemoveTree(const Path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) {
    RemoveWhatCanGo(path);
    fs::remove_all(path, error);  // It reports what is still in the way.
  }
  if (error) return ErrnoError("remove", path.native(), error.value());
  return absl::OkStatus();
}

absl::StatusOr<UniqueFd> LockFile(const Path& path) {
  ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_RDWR | O_CREAT));
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) return ErrnoError("lock", path.native());
  return absl::UnavailableError(path.native() + " is locked by another process");
}

bool IsSafeName(std::string_view name) {
  constexpr std::string_view kForbidden("/\0", 2);
  return !name.empty() && name.size() <= NAME_MAX && name != "." && name != ".." &&
         name.find_first_of(kForbidden) == std::string_view::npos;
}

absl::StatusOr<Path> UserStateFolder() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state == '/') return Path(state) / "millrace";
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') {
    const passwd* user = getpwuid(getuid());
    if (user == nullptr) return absl::NotFoundError("this user has no home folder; set HOME");
    home = user->pw_dir;
  }
  return Path(home) / ".local/state/millrace";
}

}  // namespace millrace
