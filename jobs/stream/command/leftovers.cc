#include "jobs/stream/command/leftovers.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "common/system/fd.h"

namespace millrace::stream {
namespace {

// The entries that are numbers. A process that has ended, or is another user's, has none.
std::vector<std::string> NumbersIn(const std::string& folder) {
  std::vector<std::string> names;
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return names;
  while (const dirent* entry = readdir(listing)) {
    if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9') names.emplace_back(entry->d_name);
  }
  closedir(listing);
  return names;
}

// The paths of a process's threads or descriptors.
std::vector<std::string> PathsIn(const std::string& folder) {
  std::vector<std::string> paths = NumbersIn(folder);
  for (std::string& path : paths) path.insert(0, folder);
  return paths;
}

// A descriptor's link has the permissions with which it was opened.
bool IsForWriting(const std::string& descriptor) {
  struct stat link = {};
  return lstat(descriptor.c_str(), &link) == 0 && (link.st_mode & S_IWUSR) != 0;
}

// It reads only the link, so a stranger's file on a stalled mount cannot hold us up.
bool WritesTo(const std::string& descriptor, ino_t pipe) {
  char target[64] = {};
  return readlink(descriptor.c_str(), target, sizeof target - 1) > 0 &&
         target == "pipe:[" + std::to_string(pipe) + "]" && IsForWriting(descriptor);
}

bool HasBytesWaiting(const std::string& descriptor) {
  const UniqueFd pipe(open(descriptor.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  int waiting = 0;
  return pipe && ioctl(pipe.get(), FIONREAD, &waiting) == 0 && waiting > 0;
}

// Its stat file starts "ID (NAME) STATE", and the name may hold anything.
bool IsRunning(const std::string& thread) {
  const UniqueFd file(open((thread + "/stat").c_str(), O_RDONLY | O_CLOEXEC));
  char start[128] = {};
  if (!file || read(file.get(), start, sizeof start - 1) <= 0) return false;
  const std::string_view text = start;
  const std::string_view state = text.substr(text.rfind(')') + 1, 2);
  return state == " R" || state == " D";
}

bool IsSleep(const std::string& process) {
  std::error_code error;
  return std::filesystem::read_symlink(process + "/exe", error).filename() == "sleep";
}

}  // namespace

Leftovers Leftovers::Find(pid_t group, ino_t input, ino_t output) {
  Leftovers found;
  std::set<ino_t> read_from;
  std::set<ino_t> written_to;
  for (const std::string& id : NumbersIn("/proc")) {
    const std::vector<std::string> descriptors = PathsIn("/proc/" + id + "/fd/");
    const bool holds_output =
        std::ranges::any_of(descriptors, [&](const auto& fd) { return WritesTo(fd, output); });
    if (!holds_output &&
        getpgid(static_cast<pid_t>(std::strtol(id.c_str(), nullptr, 10))) != group) {
      continue;
    }
    found.may_print |= holds_output && !IsSleep("/proc/" + id);
    found.running |= std::ranges::any_of(PathsIn("/proc/" + id + "/task/"), IsRunning);
    for (const std::string& descriptor : descriptors) {
      struct stat file = {};
      if (stat(descriptor.c_str(), &file) != 0 || !S_ISFIFO(file.st_mode)) continue;
      if (file.st_ino == input) {
        found.unread_input |= HasBytesWaiting(descriptor);
      } else if (file.st_ino != output) {
        (IsForWriting(descriptor) ? written_to : read_from).insert(file.st_ino);
      }
    }
  }
  found.in_pipeline = !std::ranges::includes(written_to, read_from);
  return found;
}

}  // namespace millrace::stream
