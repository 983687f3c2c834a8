// What a worker and `mr-supervisor MEMORY_BYTES FOLDER EXECUTABLE ARGUMENT...` agree on.
//
// The supervisor runs the executable in FOLDER, handing on its own descriptors up to kReportFd.
// On the lifeline, a socket, it writes the task's process id; later, once the task and all of its
// descendants are dead, a Verdict. The end of the lifeline's input is the order to kill them, so
// the worker's death gives that order too.
#pragma once

#include <cstdint>

namespace millrace {

inline constexpr int kReportFd = 3;
inline constexpr int kLifelineFd = 4;

struct Verdict {
  int64_t wait_status = 0;     // The task's, as waitpid gives it.
  uint64_t overrun_bytes = 0;  // If not 0, it was killed for using this much memory.
  // Of the task and its descendants together.
  uint64_t cpu_micros = 0;
  uint64_t peak_bytes = 0;
};

}  // namespace millrace
