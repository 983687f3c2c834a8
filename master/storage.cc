#include "master/storage.h"

#include <fcntl.h>

#include <algorithm>

#include "common/limits.h"
#include "common/text/s3_url.h"
#include "master/folders.h"
#include "master/output/guards.h"
#include "master/output/s3_folder.h"

namespace millrace {
namespace {

using Names = std::vector<std::string>;
using MaybeSeconds = std::optional<std::chrono::seconds>;

absl::Status FolderIsGone(const Path& folder) {
  return absl::NotFoundError(fmt::format("the folder {} is no longer there", folder.native()));
}

class FileStorage final : public Storage {
 public:
  absl::StatusOr<Names> ListFiles(const Path& folder) const override {
    ASSIGN_OR_RETURN(const std::optional<FileInfo> info, Inspect(folder, Links::kKeep));
    if (!info || !info->is_folder()) return FolderIsGone(folder);
    return ListFilesUnder(folder);
  }

  absl::StatusOr<Names> ListNames(const Path& folder) const override { return ListFolder(folder); }

  absl::StatusOr<FileHead> ReadHead(const Path& path, size_t most_bytes) const override {
    ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, kToRead));
    std::string bytes(most_bytes, '\0');
    const ssize_t size = ReadFully(file.get(), bytes.data(), bytes.size());
    FileInfo info = {};
    if (size < 0 || fstat(file.get(), &info) != 0) return ErrnoError("read", path.native());
    bytes.resize(static_cast<size_t>(size));
    return FileHead{std::move(bytes), static_cast<uint64_t>(info.st_size)};
  }

  absl::Status Read(const Path& path, const s3::Sink& sink) const override {
    ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, kToRead));
    std::string block(256 * kKiB, '\0');
    while (const ssize_t size = ReadFully(file.get(), block.data(), block.size())) {
      if (size < 0) return ErrnoError("read", path.native());
      RETURN_IF_ERROR(sink({block.data(), static_cast<size_t>(size)}));
    }
    return absl::OkStatus();
  }

  absl::Status Write(const Path& path, const s3::Source& source) const override {
    ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW));
    while (true) {
      ASSIGN_OR_RETURN(const std::optional<std::string_view> bytes, source());
      if (!bytes) break;
      if (!WriteAll(file.get(), *bytes)) return ErrnoError("write", path.native());
    }
    // A network file system reports a full disk only here.
    return close(file.Release()) == 0 ? absl::OkStatus() : ErrnoError("write", path.native());
  }

  absl::Status MakeUnlistedFolder(const Path& folder) const override {
    RETURN_IF_ERROR(MakeFolders(folder.parent_path(), 0711));
    return MakeFolders(folder);
  }

  void Touch(const Path& folder) const override { utimensat(AT_FDCWD, folder.c_str(), nullptr, 0); }

  absl::StatusOr<MaybeSeconds> IdleTime(const Path& folder) const override {
    ASSIGN_OR_RETURN(const std::optional<FileInfo> info, Inspect(folder, Links::kKeep));
    if (!info) return std::nullopt;
    // A file's time may come from a finer clock, or a server's, and so be ahead of this one.
    return std::chrono::seconds(std::max<time_t>(std::time(nullptr) - info->st_mtime, 0));
  }

  absl::Status RemoveFolder(const Path& folder) const override { return RemoveTree(folder); }

 private:
  static constexpr int kToRead = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;
};

class ObjectStorage final : public Storage {
 public:
  absl::StatusOr<Names> ListFiles(const Path& folder) const override {
    ASSIGN_OR_RETURN(Names names, NamesIn(folder, s3::Depth::kAll));
    std::erase_if(names, [](const std::string& name) {
      return name.ends_with('/') || name.starts_with(kS3StateFolder);
    });
    if (names.empty()) return FolderIsGone(folder);
    return names;
  }

  absl::StatusOr<Names> ListNames(const Path& folder) const override {
    ASSIGN_OR_RETURN(Names names, NamesIn(folder, s3::Depth::kOneLevel));
    for (std::string& name : names) name = name.substr(0, name.find('/'));
    return names;
  }

  absl::StatusOr<FileHead> ReadHead(const Path& path, size_t most_bytes) const override {
    ASSIGN_OR_RETURN(const s3::Object object, Client().Head(path));
    FileHead head = {std::string(std::min<uint64_t>(most_bytes, object.size), '\0'), object.size};
    RETURN_IF_ERROR(Client().Read(object, 0, head.bytes));
    return head;
  }

  absl::Status Read(const Path& path, const s3::Sink& sink) const override {
    return s3::ReadWhole(Client(), path, sink);
  }

  // The empty object tells RemoveFolder where a master that died may have left an upload.
  absl::Status Write(const Path& path, const s3::Source& source) const override {
    RETURN_IF_ERROR(Client().Put(path, ""));
    return s3::WriteWhole(Client(), path, source);
  }

  absl::Status MakeUnlistedFolder(const Path& folder) const override {
    return Client().Put(folder / kUseMark, "");
  }

  void Touch(const Path& folder) const override {
    if (Client().Head(folder / kUseMark).ok()) MakeUnlistedFolder(folder).IgnoreError();
  }

  absl::StatusOr<MaybeSeconds> IdleTime(const Path& folder) const override {
    ASSIGN_OR_RETURN(const auto objects, Client().List(AsFolder(folder.native())));
    if (objects.empty()) return std::nullopt;
    return absl::ToChronoSeconds(std::ranges::min_element(objects, {}, &s3::Object::age)->age);
  }

  absl::Status RemoveFolder(const Path& folder) const override {
    const std::string prefix = AsFolder(folder.native());
    ASSIGN_OR_RETURN(const auto objects, Client().List(prefix, s3::Depth::kOneLevel));
    for (const s3::Object& object : objects) {
      if (object.size != 0 || object.is_folder() || object.url == prefix + kUseMark) continue;
      RETURN_IF_ERROR(Client().AbortUploadsOf(object.url));
    }
    return Client().RemoveAll(prefix);
  }

 private:
  static constexpr char kUseMark[] = "used";

  static s3::Client Client() { return s3::Client({.doubts_address = true}); }

  static absl::StatusOr<Names> NamesIn(const Path& folder, s3::Depth depth) {
    const std::string prefix = AsFolder(folder.native());
    ASSIGN_OR_RETURN(const std::vector<s3::Object> objects, Client().List(prefix, depth));
    Names names;
    for (const s3::Object& object : objects) {
      if (object.url != prefix) names.push_back(object.url.substr(prefix.size()));
    }
    return names;
  }
};

}  // namespace

const Storage& Storage::Of(const Path& path) {
  static const FileStorage files;
  static const ObjectStorage objects;
  return IsS3Url(path.native()) ? static_cast<const Storage&>(objects) : files;
}

absl::StatusOr<std::vector<std::string>> ListParts(const Path& output) {
  ASSIGN_OR_RETURN(Names names, Storage::Of(output).ListFiles(output));
  std::erase(names, kSuccessFile);
  // From part-m-100000 on, a task's number has one more digit.
  const auto is_numbered = [](const std::string& name) { return name.starts_with("part-m-"); };
  if (std::ranges::all_of(names, is_numbered)) {
    std::ranges::stable_sort(names, {}, &std::string::size);
  }
  return names;
}

}  // namespace millrace
