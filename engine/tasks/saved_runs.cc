#include "engine/tasks/saved_runs.h"

#include <fcntl.h>
#include <sys/sendfile.h>

#include <cerrno>
#include <cstring>

#include "common/limits.h"
#include "common/system/crash_point.h"
#include "common/system/fd.h"
#include "engine/failure.h"
#include "engine/sort/run.h"

namespace millrace {
namespace {

struct Trailer {
  uint64_t index_bytes = 0;
  uint64_t checksum = 0;
};

// Returns the new file. If that is not open, errno says why.
UniqueFd Copy(const std::string& from, const std::string& to, mode_t mode) {
  const UniqueFd source(open(from.c_str(), O_RDONLY | O_CLOEXEC));
  if (!source) return {};
  UniqueFd target(open(to.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  while (target) {
    const ssize_t sent = sendfile(target.get(), source.get(), nullptr, 4 * kMiB);
    if (sent == 0) break;
    if (sent < 0 && errno != EINTR) return {};
    mr::internal::Pulse();
  }
  return target;
}

// As Copy, into `folder`. Within one file system, a second name outlives the worker just as well
// and costs nothing. Readers of the runs do not mind what is then added after them.
UniqueFd LinkOrCopy(const std::string& from, const std::string& folder, const std::string& to) {
  struct stat info = {};
  // Whoever could have read a copy must be able to read this.
  if (stat(folder.c_str(), &info) == 0 &&
      chown(from.c_str(), static_cast<uid_t>(-1), info.st_gid) == 0 &&
      chmod(from.c_str(), info.st_mode & 0666) == 0 && link(from.c_str(), to.c_str()) == 0) {
    return UniqueFd(open(to.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  }
  return Copy(from, to, 0666);
}

// On failure, errno says why.
bool WriteCopy(const proto::MapWork& work, const std::string& folder, const std::string& index) {
  if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) return false;
  UniqueFd copy = LinkOrCopy(work.runs_path(), folder, work.save_path());
  CrashPoint("save-midway");
  const Trailer trailer = {index.size(), BlockChecksum(index)};
  return copy && WriteAll(copy.get(), index) &&
         WriteAll(copy.get(), {reinterpret_cast<const char*>(&trailer), sizeof trailer}) &&
         close(copy.Release()) == 0;
}

// Reads the `size` bytes that come before `end`, and moves that to their start.
bool ReadBack(int fd, uint64_t& end, char* into, uint64_t size) {
  return size <= end && std::cmp_equal(ReadFullyAt(fd, into, size, end -= size), size);
}

}  // namespace

void SaveRuns(TaskContext& context) {
  const proto::MapWork& work = context.task().map();
  const std::string folder = work.save_path().substr(0, work.save_path().rfind('/'));
  proto::Result index;
  *index.mutable_runs() = context.result().runs();
  context.result().set_is_saved(true);
  RefreshPath(folder);
  if (WriteCopy(work, folder, index.SerializeAsString())) return;
  context.Warn(std::string("a round could not be saved beside the output (") +
               std::strerror(errno) + "), so the loss of a worker may cost many rounds");
  unlink(work.save_path().c_str());
}

proto::Result RestoreRuns(const proto::MapWork& work) {
  RefreshPath(work.restore_path());
  const UniqueFd copy = Copy(work.restore_path(), work.runs_path(), 0600);
  if (!copy) FailFileAccess("restore the runs saved in", work.restore_path());
  auto end = static_cast<uint64_t>(lseek(copy.get(), 0, SEEK_CUR));
  Trailer trailer;
  proto::Result result;
  if (ReadBack(copy.get(), end, reinterpret_cast<char*>(&trailer), sizeof trailer) &&
      trailer.index_bytes <= kMaxMessageBytes) {
    std::string index(trailer.index_bytes, '\0');
    if (ReadBack(copy.get(), end, index.data(), index.size()) &&
        BlockChecksum(index) == trailer.checksum && result.ParseFromString(index)) {
      result.set_is_restored(true);
      return result;
    }
  }
  FailMachine("the runs saved in " + work.restore_path() + " are damaged");
}

}  // namespace millrace
