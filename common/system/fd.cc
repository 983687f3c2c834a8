#include "common/system/fd.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include <cerrno>

namespace millrace {
namespace {

// Calls `step(done)` until `size` bytes have moved, or it reports the end or an error.
template <class Step>
ssize_t Transfer(size_t size, Step step) {
  size_t done = 0;
  while (done < size) {
    const ssize_t moved = step(done);
    if (moved == 0) break;
    if (moved > 0) {
      done += static_cast<size_t>(moved);
    } else if (errno != EINTR) {
      return -1;
    }
  }
  return static_cast<ssize_t>(done);
}

}  // namespace

bool WriteAll(int fd, std::string_view bytes) {
  const auto step = [&](size_t done) {
    return write(fd, bytes.data() + done, bytes.size() - done);
  };
  return Transfer(bytes.size(), step) == static_cast<ssize_t>(bytes.size());
}

ssize_t ReadFully(int fd, char* into, size_t size) {
  return Transfer(size, [&](size_t done) { return read(fd, into + done, size - done); });
}

ssize_t ReadFullyAt(int fd, char* into, size_t size, uint64_t offset) {
  return Transfer(size, [&](size_t done) {
    return pread(fd, into + done, size - done, static_cast<off_t>(offset + done));
  });
}

bool StatFresh(int folder, const char* path, int flags, struct stat& info) {
  struct statx found{};
  constexpr unsigned kWanted = STATX_TYPE | STATX_MODE | STATX_INO | STATX_SIZE | STATX_MTIME;
  if (statx(folder, path, flags | AT_STATX_FORCE_SYNC, kWanted, &found) != 0) return false;
  info = {};
  info.st_mode = found.stx_mode;
  info.st_dev = makedev(found.stx_dev_major, found.stx_dev_minor);
  info.st_ino = found.stx_ino;
  info.st_size = static_cast<off_t>(found.stx_size);
  info.st_mtim = {found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec};
  return true;
}

void RefreshPath(const std::string& path) {
  struct stat info{};
  for (size_t slash = path.find('/'); slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    if (!StatFresh(AT_FDCWD, path.substr(0, slash + 1).c_str(), 0, info)) return;
  }
}

}  // namespace millrace
