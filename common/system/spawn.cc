#include "common/system/spawn.h"

#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>

namespace millrace {
namespace {

std::vector<char*> NullTerminated(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

int Spawn(const SpawnOptions& options, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int first_unwanted = STDERR_FILENO + 1;
  for (const auto& [theirs, ours] : options.descriptors) {
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);
    first_unwanted = std::max(first_unwanted, theirs + 1);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, first_unwanted);
  if (!options.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  short flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  if (options.group == SpawnOptions::Group::kOwn) flags |= POSIX_SPAWN_SETPGROUP;
  if (options.group == SpawnOptions::Group::kOwnSession) flags |= POSIX_SPAWN_SETSID;
  posix_spawnattr_setflags(&attributes, flags);

  // Until its exec, a child holds every file that any thread had open, and Linux will not run a
  // file that is open for writing. The call returns only after that exec, so with one call at a
  // time, no earlier child still holds anything when this one starts.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const int error =
      posix_spawnp(&pid, options.command[0].c_str(), &actions, &attributes,
                   NullTerminated(options.command).data(),
                   options.environment ? NullTerminated(*options.environment).data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace millrace
