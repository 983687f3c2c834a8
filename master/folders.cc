#include "master/folders.h"

#include <fcntl.h>

#include <algorithm>

namespace millrace {

absl::StatusOr<std::optional<FileInfo>> Inspect(const Path& path, Links links) {
  FileInfo info = {};
  const int flags = links == Links::kKeep ? AT_SYMLINK_NOFOLLOW : 0;
  if (StatFresh(AT_FDCWD, path.c_str(), flags, info)) return info;
  if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return std::nullopt;
  return ErrnoError("examine", path.native());
}

absl::StatusOr<bool> Exists(const Path& path) {
  ASSIGN_OR_RETURN(const std::optional<FileInfo> info, Inspect(path, Links::kKeep));
  return info.has_value();
}

absl::StatusOr<std::vector<std::string>> ListFolder(const Path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return ErrnoError("list", folder.native(), error.value());
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<Path> Resolve(const Path& path) {
  RefreshPath(path);
  std::error_code error;
  Path resolved = std::filesystem::weakly_canonical(path, error);
  // Dropping `missing/..` may uncover links.
  if (!error && resolved != path) resolved = std::filesystem::weakly_canonical(resolved, error);
  if (error) return ErrnoError("resolve", path.native(), error.value());
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

}  // namespace millrace
