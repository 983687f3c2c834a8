#include "worker/mount_watch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>
#include <tuple>

#include "common/system/fd.h"

namespace millrace {
namespace {

constexpr auto kCheckPeriod = std::chrono::seconds(1);
constexpr auto kLongestAnswer = std::chrono::milliseconds(750);

}  // namespace

void MountWatch::Check(std::vector<std::string> paths) {
  const std::lock_guard lock(state_->mutex);
  if (paths.empty() || !state_->path.empty() || Clock::now() < state_->asked + kCheckPeriod) return;
  state_->path = paths.front();
  state_->asked = Clock::now();
  std::thread([state = state_, paths = std::move(paths)] {
    std::unique_lock noting(state->mutex);
    for (const std::string& path : paths) {
      state->path = path;
      state->asked = Clock::now();
      noting.unlock();
      struct stat ignored = {};
      // An error is an answer too.
      std::ignore = StatFresh(AT_FDCWD, path.c_str(), 0, ignored);
      noting.lock();
    }
    state->path.clear();
  }).detach();
}

std::string MountWatch::HungPath() const {
  const std::lock_guard lock(state_->mutex);
  return Clock::now() - state_->asked > kLongestAnswer ? state_->path : "";
}

}  // namespace millrace
