// Tells a thread's wait for the network from its wait for a processor.
#pragma once

#include <chrono>

#include "common/system/fd.h"

namespace millrace {

// Only differences between two readings mean anything.
struct ThreadTime {
  std::chrono::nanoseconds passed{};
  std::chrono::nanoseconds running{};
  std::chrono::nanoseconds queued{};  // Ready to run. Always 0 on a kernel that does not count it.

  std::chrono::nanoseconds awake() const { return running + queued; }

  ThreadTime operator-(const ThreadTime& earlier) const {
    return {passed - earlier.passed, running - earlier.running, queued - earlier.queued};
  }
};

// For the thread that makes it.
class ThreadClock {
 public:
  ThreadClock();

  ThreadTime Now() const;

 private:
  UniqueFd statistics_;
};

}  // namespace millrace
