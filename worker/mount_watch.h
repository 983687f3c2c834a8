// Learns whether a task that shows no progress is waiting for a file system that does not answer.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace millrace {

// No call blocks. For one thread.
class MountWatch {
 public:
  // Asks the paths' file systems about them, unless a check is under way or has just begun.
  void Check(std::vector<std::string> paths);
  // The path that a check has been waiting on for too long, or else nothing.
  std::string HungPath() const;

 private:
  using Clock = std::chrono::steady_clock;

  // Shared with the checking thread, which may never end and so is not joined.
  struct State {
    std::mutex mutex;
    std::string path;  // Empty once the check is over.
    Clock::time_point asked;
  };

  const std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace millrace
