// The limits that only the master enforces. Those it shares are in common/limits.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/limits.h"

namespace millrace {

// What a submission may ask for.
inline constexpr size_t kMaxLiveJobs = 1'000;  // Queued or running.
inline constexpr size_t kMaxInputFiles = 1'000'000;
inline constexpr size_t kMaxInputFolders = 1'000'000;       // In which files are looked for.
inline constexpr uint64_t kMaxInputPathBytes = 256 * kMiB;  // Of its files and folders together.
inline constexpr size_t kMaxGlobAlternatives = 10'000;      // That one input's braces stand for.
inline constexpr size_t kMaxReplacedObjects = 2'000'000;    // Of an earlier output in S3.
inline constexpr int kMaxSideFiles = 1'000;
inline constexpr size_t kMaxJobNameBytes = 4 * kKiB;

inline constexpr uint32_t kMaxWorkerSlots = 65'536;
inline constexpr size_t kMaxWarningBytes = 4 * kKiB;
// How often a map is run again because its runs cannot be had from a worker that is alive.
inline constexpr uint32_t kMaxLostRuns = 40;
// How many workers a task may take with it, unless --max-attempts is more. The last had it alone.
inline constexpr uint32_t kLeastWorkerDeaths = 3;
// How often a job's finished parts may be found missing or damaged before it fails. On a larger
// cluster it is once for each worker, since a part may have to try them all.
inline constexpr uint32_t kMaxFailedGathers = 3;

// What the state folder keeps. Past any of these, the oldest goes.
struct Retention {
  size_t ended_jobs = 1'000;
  uint64_t ended_attempts = 2'000'000;  // The last job to end is kept whatever it has.
  uint64_t log_bytes = 256 * kMiB;
  uint64_t blob_bytes = 16 * kGiB;
  uint32_t lost_workers = 100;
};

}  // namespace millrace
