// The processes that a command has left behind, as /proc shows them: those of its process group,
// and any other that can write to its output.
#pragma once

#include <sys/types.h>

namespace millrace::stream {

struct Leftovers {
  // `input` and `output` are the inodes of the command's pipes.
  static Leftovers Find(pid_t group, ino_t input, ino_t output);

  // One holds the far end of a pipe whose writers have all ended, as in `exec > >(sort)`. The
  // command's input does not count, since every child inherits it.
  bool in_pipeline = false;
  bool running = false;       // One computes, or waits for a disk.
  bool unread_input = false;  // One holds the command's input, and there is something in it.
  bool may_print = false;     // One holds the command's output, and is not the program `sleep`.
};

}  // namespace millrace::stream
