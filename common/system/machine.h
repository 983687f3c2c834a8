// What this process may use: the machine, or less inside a container.
#pragma once

#include <cstdint>

#include "common/system/files.h"

namespace millrace {

struct Machine {
  uint32_t cores = 1;
  uint64_t memory_bytes = 0;

  // What the machine's workers take between them unless told. The rest is for the page cache,
  // which the shuffle leans on, and for other programs.
  uint64_t DefaultBudgetBytes() const { return memory_bytes / 2; }
};

// Follows the CPU affinity mask, and the limits of cgroup v1 and v2.
Machine ThisMachine();

// Lowers `machine` to the limits that `root`/proc and `root`/sys state for this process.
Machine WithinCgroupLimits(Machine machine, const Path& root);

}  // namespace millrace
