// Starting another program.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

struct SpawnOptions {
  enum class Group { kOurs, kOwn, kOwnSession };

  std::vector<std::string> command;  // A program without a slash is looked for in PATH.
  std::optional<std::vector<std::string>> environment = {};  // By default, ours.
  std::string folder = {};                                   // By default, ours.
  // The child's number for each of our descriptors that it gets. It shares our 0, 1 and 2 unless
  // they are named here, and no others. REQUIRES: none of ours has an earlier entry's number.
  std::map<int, int> descriptors = {};
  Group group = Group::kOurs;
};

// Returns 0 and sets `pid`, or returns an errno. The child blocks and ignores no signal.
//
// Any thread may call it. A file that we have written and closed can be run by the child or its
// descendants at once, with no "Text file busy".
[[nodiscard]] int Spawn(const SpawnOptions& options, pid_t& pid);

}  // namespace millrace
