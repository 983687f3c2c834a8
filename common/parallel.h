// Overlapping calls that mostly wait, such as those to a server.
#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "common/status.h"

namespace millrace {

// Calls `work` with each number below `count`, in order of starting, on up to `most_at_once`
// threads. No call starts after one has failed. Returns the error of the lowest number.
inline absl::Status ForEachAtOnce(size_t count, size_t most_at_once,
                                  const std::function<absl::Status(size_t)>& work) {
  std::mutex mutex;
  size_t next = 0;
  size_t first_failed = count;
  absl::Status error;
  const auto take_turns = [&] {
    for (std::unique_lock lock(mutex); next < first_failed;) {
      const size_t number = next++;
      lock.unlock();
      absl::Status status = work(number);
      lock.lock();
      if (status.ok() || number > first_failed) continue;
      first_failed = number;
      error = std::move(status);
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min(count, most_at_once)) helpers.emplace_back(take_turns);
    take_turns();
  }
  return error;
}

}  // namespace millrace
