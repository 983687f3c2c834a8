#include "jobs/stream/command/side_files.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <clocale>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include "common/system/fd.h"

namespace millrace::stream {
namespace {

using Path = std::filesystem::path;

// As under YARN, whatever is shipped can be run.
constexpr mode_t kMode = 0755;
constexpr size_t kBlockBytes = 128 * 1024;

// The fault of what was shipped, which no retry can mend.
class BadArchive : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

void Check(const mr::Task& task, bool done, const Path& path) {
  if (done) return;
  if (errno == ENOTDIR || errno == ELOOP) {
    throw BadArchive("'" + path.native() + "' lies behind a link or a file");
  }
  task.FailFileAccess("make", path.native());
}

// An entry of a folder that was reached through no link.
struct Place {
  UniqueFd folder;
  std::string name;  // "." for the root itself.
};

// Finds the place of `path` under `root`, and makes the folders on the way to it.
Place Reach(const mr::Task& task, int root, const Path& path) {
  Place place = {UniqueFd(openat(root, ".", O_PATH | O_CLOEXEC)), "."};
  for (const Path& step : path) {
    if (step == "/" || step == "..") throw BadArchive("'" + path.native() + "' lies outside it");
    if (step.empty() || step == ".") continue;
    const int parent = place.folder.get();
    const char* name = place.name.c_str();
    Check(task, mkdirat(parent, name, kMode) == 0 || errno == EEXIST, path);
    const int folder = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    Check(task, folder >= 0, path);
    place = {UniqueFd(folder), step};
  }
  return place;
}

// libarchive gives names in the thread's encoding, and a zip's have none in the default ASCII.
class Utf8Locale {
 public:
  Utf8Locale() : utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), before_(uselocale(utf8_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(before_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  const locale_t utf8_;  // If the worker lacks it, nothing changes.
  const locale_t before_;
};

class Unpacker {
 public:
  Unpacker(const std::string& file, const Path& folder, mr::Task& task) : task_(task) {
    archive_read_support_format_tar(reader());
    archive_read_support_format_zip(reader());
    archive_read_support_filter_gzip(reader());
    if (archive_read_open_filename(reader(), file.c_str(), kBlockBytes) != ARCHIVE_OK) Damaged();
    Check(task_, mkdir(folder.c_str(), kMode) == 0, folder);
    root_.Reset(open(folder.c_str(), O_PATH | O_CLOEXEC));
    Check(task_, bool(root_), folder);
  }

  void Run() {
    archive_entry* entry = nullptr;
    for (int status; (status = archive_read_next_header(reader(), &entry)) != ARCHIVE_EOF;) {
      if (status < ARCHIVE_WARN || archive_entry_pathname(entry) == nullptr) Damaged();
      Unpack(entry);
      task_.Progress();
    }
  }

 private:
  archive* reader() const { return reader_.get(); }

  [[noreturn]] void Damaged() const {
    const char* why = archive_error_string(reader());
    throw BadArchive(why != nullptr ? why : "it is damaged");
  }

  // Links may point anywhere, as those of a virtual environment do, since none is followed here.
  void Unpack(archive_entry* entry) {
    const Path path = archive_entry_pathname(entry);
    const Place place = Reach(task_, root_.get(), path);
    const int folder = place.folder.get();
    const char* name = place.name.c_str();
    if (archive_entry_filetype(entry) == AE_IFDIR) {
      return Check(task_, mkdirat(folder, name, kMode) == 0 || errno == EEXIST, path);
    }
    unlinkat(folder, name, 0);  // Of two entries with one name, the last counts.
    if (const char* original = archive_entry_hardlink(entry)) {
      const Place from = Reach(task_, root_.get(), original);
      Check(task_, linkat(from.folder.get(), from.name.c_str(), folder, name, 0) == 0, path);
    } else if (const char* target = archive_entry_symlink(entry)) {
      Check(task_, symlinkat(target, folder, name) == 0, path);
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      const UniqueFd file(openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kMode));
      Check(task_, bool(file), path);
      CopyContent(file.get(), path);
      // Python trusts its compiled files only if their sources keep their times.
      const timespec times[] = {{0, UTIME_OMIT}, {archive_entry_mtime(entry), 0}};
      futimens(file.get(), times);
    } else {
      throw BadArchive("'" + path.native() + "' is no file, folder or link");
    }
  }

  void CopyContent(int file, const Path& path) {
    while (const la_ssize_t size = archive_read_data(reader(), block_.data(), block_.size())) {
      if (size < 0) Damaged();
      Check(task_, WriteAll(file, {block_.data(), static_cast<size_t>(size)}), path);
      task_.Progress();
    }
  }

  const Utf8Locale locale_;
  mr::Task& task_;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(),
                                                                 archive_read_free};
  UniqueFd root_;
  std::string block_ = std::string(kBlockBytes, '\0');
};

}  // namespace

void LayOutSideFiles(const Properties& properties, mr::Task& task) {
  const std::string prefix(kArgumentPrefix);
  for (const auto& [file, path] : properties.Under(prefix + "move.")) {
    const Place place = Reach(task, AT_FDCWD, path);
    Check(task, renameat(AT_FDCWD, file.c_str(), place.folder.get(), place.name.c_str()) == 0,
          path);
  }
  for (const auto& [file, folder] : properties.Under(prefix + "unpack.")) {
    try {
      Unpacker(file, folder, task).Run();
    } catch (const BadArchive& error) {
      task.Fail("cannot unpack the archive " + folder + ": " + error.what());
    }
    unlink(file.c_str());
  }
}

}  // namespace millrace::stream
