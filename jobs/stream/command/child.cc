#include "jobs/stream/command/child.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "common/system/spawn.h"
#include "jobs/lib/option_text.h"

namespace millrace::stream {
namespace {

// Fewer switches between the two processes than the default's 64 KiB, and still within the cache.
constexpr int kPipeBytes = 256 * 1024;

bool IsFile(const std::string& path) {
  struct stat info = {};
  return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode);
}

std::string FindProgram(const std::string& name) {
  if (IsFile(name)) return name.find('/') == std::string::npos ? "./" + name : name;
  const char* path = std::getenv("PATH");
  std::string_view folders = path != nullptr ? path : "/usr/local/bin:/usr/bin:/bin";
  for (; !folders.empty() && !name.starts_with('/'); TakeChar(folders, ':')) {
    std::string file(folders.substr(0, folders.find(':')));
    folders.remove_prefix(file.size());
    file.append("/").append(name);
    if (IsFile(file) && access(file.c_str(), X_OK) == 0) return file;
  }
  throw std::runtime_error("there is no program '" + name +
                           "' in the task's folder or on the worker's PATH; ship it with -files");
}

// Returns the child's end.
UniqueFd MakePipe(UniqueFd& ours, bool we_write) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  ours.Reset(ends[we_write ? 1 : 0]);
  fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  fcntl(ours.get(), F_SETPIPE_SZ, kPipeBytes);  // If refused, it is only slower.
  return UniqueFd(ends[we_write ? 0 : 1]);
}

ino_t InodeOf(const UniqueFd& pipe) {
  struct stat info = {};
  fstat(pipe.get(), &info);
  return info.st_ino;
}

}  // namespace

std::vector<std::string> SplitWords(std::string_view command) {
  std::vector<std::string> words;
  while (!command.empty()) {
    const std::string_view ends = TakeChar(command, '\'')  ? "'"
                                  : TakeChar(command, '"') ? "\""
                                                           : " '\"";
    const std::string_view word = command.substr(0, command.find_first_of(ends));
    if (!word.empty()) words.emplace_back(word);
    command.remove_prefix(word.size());
    TakeChar(command, ends[0]);
  }
  return words;
}

Child::Child(std::vector<std::string> words, std::vector<std::string> environment) {
  const std::string program = words[0] = FindProgram(words[0]);
  const std::array streams = {MakePipe(input, /*we_write=*/true), MakePipe(output, false),
                              MakePipe(errors, false)};
  input_inode_ = InodeOf(input);
  output_inode_ = InodeOf(output);
  std::signal(SIGPIPE, SIG_IGN);  // A command may stop reading.
  SpawnOptions options = {
      .command = std::move(words),
      .environment = std::move(environment),
      .descriptors = {{0, streams[0].get()}, {1, streams[1].get()}, {2, streams[2].get()}},
      .group = SpawnOptions::Group::kOwn};
  int error = Spawn(options, pid_);
  if (error == ENOEXEC) {
    if (!program.ends_with(".sh")) {
      hint_ = "; " + program + " has no #! line, so sh ran it: add one, or name its interpreter";
    }
    options.command.insert(options.command.begin(), "/bin/sh");
    error = Spawn(options, pid_);
  }
  if (error == ENOENT) {
    throw std::runtime_error("the #! line of " + program +
                             " names a program that the worker lacks, or ends in CRLF");
  }
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + program);
  ending.Reset(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
}

Child::~Child() {
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);  // It may have left the group itself.
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

// It is reaped only once its group is killed, so that the id cannot have passed to another.
bool Child::HasEnded() {
  siginfo_t info = {};
  if (waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot wait for the command");
  }
  if (info.si_pid == 0) return false;
  if (info.si_code != CLD_EXITED) {
    failure_ = "was killed by signal " + std::to_string(info.si_status) + " (" +
               strsignal(info.si_status) + ")";
  } else if (info.si_status != 0) {
    failure_ = "exited with status " + std::to_string(info.si_status) + hint_;
  }
  return true;
}

}  // namespace millrace::stream
