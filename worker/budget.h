// How one worker's --memory is shared between the worker itself and its slots.
#pragma once

#include <cstdint>

#include "common/status.h"
#include "common/system/machine.h"

namespace millrace {

struct Budget {
  uint32_t slots = 0;
  uint64_t memory_bytes = 0;
  uint64_t task_bytes = 0;   // For each slot's process and its descendants.
  uint32_t fetch_calls = 0;  // At once, and as many compressors. Each costs buffers.
  uint32_t channels = 0;     // Kept open to other workers. So does each of these.
};

// A 0 stands for the default that suits `machine`. Fails if a task would get too little.
absl::StatusOr<Budget> ShareBudget(const Machine& machine, uint32_t slots, uint64_t memory_bytes);

}  // namespace millrace
