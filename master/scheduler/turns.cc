#include "master/scheduler/turns.h"

namespace millrace {

void Turns::FillFreeSlots() {
  if (cluster_.roster.Idlest() == nullptr) return;
  std::vector<Job*> wanting;
  for (Job& job : jobs_) {
    if (job.HasWaitingTasks()) wanting.push_back(&job);
  }
  while (!wanting.empty() && cluster_.roster.Idlest() != nullptr) {
    const auto first = std::ranges::min_element(wanting, {}, [&](const Job* job) {
      return std::pair(job->running_attempts(), last_turns_[job]);
    });
    if ((*first)->StartTask()) {
      last_turns_[*first] = ++turns_;
    } else {
      wanting.erase(first);
    }
  }
}

}  // namespace millrace
