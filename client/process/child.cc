#include "client/process/child.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstring>

#include "common/check.h"
#include "common/rpc/token.h"

namespace millrace {
namespace {

bool IsClusterSetting(std::string_view entry) {
  return entry.starts_with("MR_TOKEN=") || entry.starts_with("MR_MASTER=") ||
         entry.starts_with("MR_TLS_");
}

std::vector<std::string> Environment(const std::string& token) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!IsClusterSetting(*entry)) entries.emplace_back(*entry);
  }
  if (!token.empty()) entries.push_back(fmt::format("{}={}", kTokenVariable, token));
  return entries;
}

std::vector<char*> Pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

struct SpawnSettings {
  explicit SpawnSettings(const Launch& launch) {
    posix_spawn_file_actions_init(&actions);
    int first_unwanted = STDERR_FILENO + 1;
    for (const auto& [theirs, ours] : launch.descriptors) {
      posix_spawn_file_actions_adddup2(&actions, ours, theirs);
      first_unwanted = std::max(first_unwanted, theirs + 1);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, first_unwanted);
    if (!launch.folder.empty())
      posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());

    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | (launch.foreground ? 0 : POSIX_SPAWN_SETPGROUP));
  }
  SpawnSettings(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
};

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends;
  CHECK(pipe2(ends.data(), O_CLOEXEC) == 0);
  read_end.Reset(ends[0]);
  write_end.Reset(ends[1]);
}

std::optional<size_t> AwaitReadable(const std::vector<int>& fds, Deadline deadline) {
  std::vector<pollfd> watched;
  for (const int fd : fds) watched.push_back({fd, POLLIN, 0});
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - After({}));
    if (left.count() <= 0) return std::nullopt;
    const auto timeout_ms = static_cast<int>(std::min<int64_t>(left.count(), INT_MAX));
    if (poll(watched.data(), watched.size(), timeout_ms) > 0) {
      return std::ranges::find_if(watched, &pollfd::revents) - watched.begin();
    }
  }
}

bool ReadSome(int fd, std::string& into) {
  std::array<char, 16384> block;
  const ssize_t size = TEMP_FAILURE_RETRY(read(fd, block.data(), block.size()));
  if (size > 0) into.append(block.data(), static_cast<size_t>(size));
  return size > 0;
}

absl::StatusOr<Child> Child::Start(const Launch& launch) {
  const SpawnSettings settings(launch);
  const std::vector<std::string> environment = Environment(launch.token);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, launch.command[0].c_str(), &settings.actions, &settings.attributes,
                   Pointers(launch.command).data(), Pointers(environment).data());
  if (error != 0)
    return absl::InternalError(Message(ErrnoError("start", launch.command[0], error)));
  return Child(pid);
}

Child::~Child() {
  if (pid_ != 0) KillAndWait();
}

int Child::Wait() {
  CHECK(pid_ != 0);
  int status = 0;
  CHECK(TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0)) == pid_);
  pid_ = 0;
  return status;
}

int Child::KillAndWait() {
  CHECK(pid_ != 0);
  if (kill(-pid_, SIGKILL) != 0) kill(pid_, SIGKILL);
  return Wait();
}

std::string DescribeEnd(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  const char* name = sigabbrev_np(WTERMSIG(wait_status));
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", WTERMSIG(wait_status));
}

}  // namespace millrace
