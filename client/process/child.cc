#include "client/process/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstring>

#include "common/check.h"
#include "common/rpc/token.h"
#include "common/system/aws_keys.h"
#include "common/system/spawn.h"

namespace millrace {
namespace {

bool IsClusterSetting(std::string_view entry) {
  return entry.starts_with("MR_TOKEN=") || entry.starts_with("MR_MASTER=") ||
         entry.starts_with("MR_TLS_");
}

// Only servers are given a token. Every other child runs job code.
std::vector<std::string> Environment(const std::string& token) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const bool is_withheld = token.empty() && IsWithheldAwsKey(text.substr(0, text.find('=')));
    if (!IsClusterSetting(text) && !is_withheld) entries.emplace_back(text);
  }
  if (!token.empty()) entries.push_back(fmt::format("{}={}", kTokenVariable, token));
  return entries;
}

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

bool AwaitStop(const std::stop_token& stop, Deadline deadline) {
  Pipe stopped;
  const std::stop_callback on_stop(stop, [&] { stopped.write_end.Reset(); });
  return AwaitReadable({stopped.read_end.get()}, deadline).has_value();
}

bool ReadSome(int fd, std::string& into) {
  std::array<char, 16384> block;
  const ssize_t size = TEMP_FAILURE_RETRY(read(fd, block.data(), block.size()));
  if (size > 0) into.append(block.data(), static_cast<size_t>(size));
  return size > 0;
}

absl::StatusOr<Child> Child::Start(const Launch& launch) {
  using enum SpawnOptions::Group;
  pid_t pid = 0;
  const int error = Spawn({launch.command, Environment(launch.token), launch.folder,
                           launch.descriptors, launch.foreground ? kOurs : kOwn},
                          pid);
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
