// What a made-up job computes. A number stands for each task's output, and depends on all that the
// task read and on its luck, which is 0 unless the job is fickle.
#pragma once

#include <functional>

#include "tests/master/job_shape.h"
#include "tests/master/simulator/timeline.h"

namespace millrace::simulator {

// A map's part in the sum that stands for what a task reads. `place` is its round's among the
// sources.
inline uint64_t Fingerprint(size_t place, uint32_t map, uint64_t content) {
  return Scramble(Scramble(content + place) + map);
}

// A luck of 3 changes the task's total alone.
inline uint64_t ContentOf(TaskId id, uint64_t read, uint64_t luck) {
  return Scramble(Scramble(read + id.round) + id.index) + luck % 3;
}
inline int64_t TotalOf(uint64_t content, uint64_t luck) { return content % 100 + luck; }
// The value of a map's counter `records`. A reducer counts one of `groups`.
inline int64_t RecordsOf(uint64_t content) { return 1 + static_cast<int64_t>(content % 1000); }
// One such map makes its round large enough for the next to get four reducers.
inline uint64_t BytesOf(uint64_t content) { return content % 4 == 0 ? 40 * kMiB : 1; }

inline bool LoopGoesOn(size_t tests_so_far, int64_t total) {
  return tests_so_far < 5 && Scramble(total) % 4 != 0;
}

struct Answer {
  std::vector<uint64_t> parts;
  int64_t records = 0;
  int64_t groups = 0;
  int64_t total = 0;
  TaskId first_writer;
};

// Runs the job one task after another, with no faults.
Answer RunPlainly(const JobShape& shape, const std::function<uint64_t(TaskId)>& luck_of);

}  // namespace millrace::simulator
