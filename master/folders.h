// Looking at the file system, where "it is not there" and "I cannot tell" must never be confused.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/system/files.h"

namespace millrace {

using Inode = std::pair<dev_t, ino_t>;

struct FileInfo : stat {
  bool is_folder() const { return S_ISDIR(st_mode); }
  bool is_regular() const { return S_ISREG(st_mode); }
  bool is_link() const { return S_ISLNK(st_mode); }
  Inode inode() const { return {st_dev, st_ino}; }
};

enum class Links { kFollow, kKeep };

// Nothing if there is no such path. The size and time are fresh, but the name may be found, or
// missed, in a network file system's cache, unless its folder was just inspected or refreshed.
absl::StatusOr<std::optional<FileInfo>> Inspect(const Path& path, Links links);

// A link exists even if its target does not.
absl::StatusOr<bool> Exists(const Path& path);

// In byte order.
absl::StatusOr<std::vector<std::string>> ListFolder(const Path& folder);

// Without links, . and .., as far as the path exists, and without a slash at its end. It
// refreshes the path first.
absl::StatusOr<Path> Resolve(const Path& path);

}  // namespace millrace
