// A command's process, with a pipe on each standard stream.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "common/system/fd.h"
#include "jobs/stream/command/leftovers.h"

namespace millrace::stream {

// As Hadoop splits a command: words end at a space and at every quote, and nothing else is special.
std::vector<std::string> SplitWords(std::string_view command);

class Child {
 public:
  // The program is looked for in the current folder, then on PATH; one with no #! line is a shell
  // script. Throws std::runtime_error. REQUIRES: there is a word.
  Child(std::vector<std::string> words, std::vector<std::string> environment);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Kills its process group. What has left the group is killed with the attempt.
  ~Child();

  // Never blocks.
  bool HasEnded();
  // "exited with status 3", or nothing after a success. REQUIRES: HasEnded().
  const std::string& failure() const { return failure_; }
  Leftovers FindLeftovers() const { return Leftovers::Find(pid_, input_inode_, output_inode_); }

  // Our ends, none of which blocks.
  UniqueFd input;
  UniqueFd output;
  UniqueFd errors;
  UniqueFd ending;  // Readable once it has ended. Absent before Linux 5.3.

 private:
  pid_t pid_ = 0;
  ino_t input_inode_ = 0;
  ino_t output_inode_ = 0;
  std::string hint_;  // For after a failing status.
  std::string failure_;
};

}  // namespace millrace::stream
