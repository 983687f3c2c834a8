// The limits that only a worker enforces. Those it shares are in common/limits.h.
#pragma once

#include <chrono>
#include <cstdint>

#include "common/limits.h"

namespace millrace {

inline constexpr uint32_t kMaxSlots = 4'096;
// Executables and side files that no open job needs. Past it, the least recently used goes.
inline constexpr uint64_t kBlobCacheBytes = 1 * kGiB;
// Leaves room in one message for the log and the partitions' sizes.
inline constexpr uint64_t kMaxReportBytes = kMaxMessageBytes - 1 * kMiB;
inline constexpr size_t kMaxStatusBytes = 1 * kKiB;
inline constexpr size_t kMaxProgressBytes = 512 * kKiB;  // Room for the most counters of a job.
inline constexpr std::chrono::minutes kLongestDrain{10};

}  // namespace millrace
