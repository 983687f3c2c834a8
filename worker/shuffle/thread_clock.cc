#include "worker/shuffle/thread_clock.h"

#include <fcntl.h>

#include <array>
#include <charconv>
#include <ctime>

namespace millrace {

ThreadClock::ThreadClock()
    : statistics_(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)) {}

ThreadTime ThreadClock::Now() const {
  timespec running = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &running);

  // The second of its three numbers is the nanoseconds spent on a run queue.
  std::array<char, 64> buffer;
  const ssize_t size = pread(statistics_.get(), buffer.data(), buffer.size(), 0);
  std::string_view text(buffer.data(), size < 0 ? 0 : size);
  text.remove_prefix(text.find(' ') + 1);
  int64_t queued = 0;
  std::from_chars(text.data(), text.data() + text.size(), queued);

  return {std::chrono::steady_clock::now().time_since_epoch(),
          std::chrono::seconds(running.tv_sec) + std::chrono::nanoseconds(running.tv_nsec),
          std::chrono::nanoseconds(queued)};
}

}  // namespace millrace
