// Files and folders. Every error names its path, and every descriptor is closed on exec.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/status.h"
#include "common/system/fd.h"

namespace millrace {

using Path = std::filesystem::path;

// `flags` and `mode` are those of open(2).
absl::StatusOr<UniqueFd> OpenFile(const Path& path, int flags, mode_t mode = 0666);

absl::StatusOr<std::string> ReadFile(const Path& path);

// Makes or truncates the file, and does not sync it.
absl::Status WriteFile(const Path& path, std::string_view bytes, mode_t mode = 0666);

// Whatever crashes, `path` then has its old content or all of `bytes`; on success, durably.
absl::Status PublishFile(const Path& path, std::string_view bytes, mode_t mode = 0666);

// The regular files at any depth, relative to `folder`, in byte order. Links are passed over.
absl::StatusOr<std::vector<std::string>> ListFilesUnder(const Path& folder);

// Makes a file's content, or a folder's list of names, durable.
absl::Status SyncPath(const Path& path);

absl::Status Rename(const Path& from, const Path& to);

// Makes the folder and its missing parents. `mode` is for the last alone, if that is new.
absl::Status MakeFolders(const Path& path, mode_t mode = 0777);

// Removes a file or a whole tree, even if job code took away its permissions. Links are not
// followed, and a path that does not exist is no error. After an error, all else is gone.
absl::Status RemoveTree(const Path& path);

// Makes the file if need be, and holds an exclusive lock on it until the descriptor is closed or
// the process dies. UNAVAILABLE, at once, if another holds it. On SMB, no other descriptor can
// then read or write the file.
absl::StatusOr<UniqueFd> LockFile(const Path& path);

// Whether `folder / name` is a possible entry of that very folder.
bool IsSafeName(std::string_view name);

// $XDG_STATE_HOME/millrace, or else ~/.local/state/millrace. It need not exist.
absl::StatusOr<Path> UserStateFolder();

}  // namespace millrace
