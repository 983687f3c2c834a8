// The processes that mrctl starts.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "common/system/files.h"

namespace millrace {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline After(std::chrono::milliseconds time) {
  return std::chrono::steady_clock::now() + time;
}

struct Pipe {
  Pipe();

  UniqueFd read_end;
  UniqueFd write_end;
};

// The index of the first of `fds` that has bytes or has ended, or nothing at the deadline.
// Negative ones are passed over.
std::optional<size_t> AwaitReadable(const std::vector<int>& fds, Deadline deadline);

// False if the deadline comes first.
bool AwaitStop(const std::stop_token& stop, Deadline deadline);

// Appends what one read gives. False at the end.
bool ReadSome(int fd, std::string& into);

struct Launch {
  // These three are as in SpawnOptions.
  std::vector<std::string> command;
  Path folder = {};
  std::map<int, int> descriptors = {};
  // Its MR_TOKEN. Our own settings for reaching a cluster are never passed on.
  std::string token = {};
  // Otherwise it leads a process group of its own, which Ctrl-C does not reach.
  bool foreground = false;
};

// If it has not been waited for, destroying this kills it and its group.
class Child {
 public:
  static absl::StatusOr<Child> Start(const Launch& launch);
  Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, 0)) {}
  ~Child();

  // Each returns the wait status. REQUIRES: neither was called before.
  int Wait();
  int KillAndWait();

 private:
  explicit Child(pid_t pid) : pid_(pid) {}

  pid_t pid_;
};

// "exited with status 3" or "was killed by SIGSEGV".
std::string DescribeEnd(int wait_status);

}  // namespace millrace
