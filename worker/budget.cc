#include "worker/budget.h"

#include <algorithm>

#include "common/text/units.h"
#include "worker/limits.h"

namespace millrace {
namespace {

constexpr uint64_t kDefaultSlotBytes = 64 * kMiB;  // The least, when the slots are ours to choose.
constexpr uint64_t kSupervisionBytes = 1 * kMiB;   // A slot's supervisor, thread and log.
constexpr uint32_t kChannelsPerCall = 16;

// For the worker's code, its shuffle buffers and what it knows of its jobs.
uint64_t OwnBytes(uint64_t memory_bytes) {
  return std::clamp(memory_bytes / 4, 24 * kMiB, 32 * kMiB) + memory_bytes / 32;
}

uint64_t TaskBytes(uint32_t slots, uint64_t memory_bytes) {
  const uint64_t overhead = OwnBytes(memory_bytes) + slots * kSupervisionBytes;
  return (memory_bytes - std::min(overhead, memory_bytes)) / slots;
}

}  // namespace

absl::StatusOr<Budget> ShareBudget(const Machine& machine, uint32_t slots, uint64_t memory_bytes) {
  if (memory_bytes == 0) memory_bytes = std::max(machine.DefaultBudgetBytes(), kDefaultSlotBytes);
  if (slots == 0) {
    slots = std::clamp<uint64_t>(memory_bytes / kDefaultSlotBytes, 1,
                                 std::min(machine.cores, kMaxSlots));
  }
  if (TaskBytes(slots, memory_bytes) < kMinTaskMemoryBytes) {
    uint64_t enough = slots * kMinTaskMemoryBytes;
    while (TaskBytes(slots, enough) < kMinTaskMemoryBytes) enough += kMiB;
    return absl::InvalidArgumentError(
        fmt::format("--memory {} is too little for a worker with {} slot{}; give at least {}MiB{}",
                    FormatSize(memory_bytes), slots, slots == 1 ? "" : "s", enough / kMiB,
                    slots == 1 ? "" : ", or fewer --slots"));
  }
  const auto fetch_calls =
      static_cast<uint32_t>(std::clamp<uint64_t>(memory_bytes / (64 * kMiB), 1, 4));
  return Budget{slots, memory_bytes, TaskBytes(slots, memory_bytes), fetch_calls,
                kChannelsPerCall * fetch_calls};
}

}  // namespace millrace
