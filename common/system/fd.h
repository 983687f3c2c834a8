// File descriptors, with nothing but libc, so that job executables can share this.
#pragma once

#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace millrace {

// Owns a descriptor, or holds -1.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.Release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    Reset(other.Release());
    return *this;
  }
  ~UniqueFd() { Reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int Release() { return std::exchange(fd_, -1); }
  void Reset(int fd = -1) {
    if (fd_ >= 0) close(fd_);
    fd_ = fd;
  }

 private:
  int fd_ = -1;
};

// These carry on after short transfers and signals. On failure (false or -1), errno says why.
[[nodiscard]] bool WriteAll(int fd, std::string_view bytes);
// Both return fewer than `size` bytes only at the end of the file.
[[nodiscard]] ssize_t ReadFully(int fd, char* into, size_t size);
[[nodiscard]] ssize_t ReadFullyAt(int fd, char* into, size_t size, uint64_t offset);

// As fstatat, but a network file system must ask its server. From its cache, it would miss what
// another machine has just done to the file. Gives the type, identity, size and time of last
// change.
[[nodiscard]] bool StatFresh(int folder, const char* path, int flags, struct stat& info);

// The time of last change as an input is pinned with it: in nanoseconds since 1970.
inline int64_t ModifiedNs(const struct stat& info) {
  // Unsigned, so that a date past 2262 wraps. It is only ever compared for equality.
  return static_cast<int64_t>(info.st_mtim.tv_sec * 1'000'000'000ULL + info.st_mtim.tv_nsec);
}

// Makes the next use of `path` find what it names now. NFS remembers for up to a minute what each
// name in a folder stood for, or that it was absent, unless it learns that the folder has changed.
// So this asks the server about each folder on the way.
void RefreshPath(const std::string& path);

}  // namespace millrace
