// Which of a job's runs no reducer needs any more, so that workers may free their space early.
#pragma once

#include <cstdint>
#include <span>

#include "common/limits.h"
#include "master/scheduler/job/stage.h"

namespace millrace {

// It follows from the order of wins alone, so a restarted master comes to the same answer.
class SpentRuns {
 public:
  // The runs of all partitions below this one are spent.
  uint32_t partitions() const { return spent_; }

  // Call it whenever a reducer has won. Each step is a message to every worker, so steps are few.
  // A small shuffle takes none, and so never has to be made again for their sake.
  void Advance(const Stage& reduces, std::span<const uint64_t> partition_bytes) {
    constexpr uint32_t kMostSteps = 16;
    constexpr uint64_t kLeastStepBytes = 16 * kMiB;
    for (; finished_ < reduces.size() && reduces[finished_].finished; ++finished_) {
      bytes_ += partition_bytes[finished_];
    }
    if (bytes_ < kLeastStepBytes || (finished_ - spent_) * kMostSteps < reduces.size()) return;
    spent_ = finished_;
    bytes_ = 0;
  }

 private:
  uint32_t spent_ = 0;
  uint32_t finished_ = 0;  // The first partition that has not been reduced.
  uint64_t bytes_ = 0;     // Of the partitions between the two.
};

}  // namespace millrace
