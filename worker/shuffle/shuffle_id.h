// Names the runs of one round of one job.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace millrace {

struct ShuffleId {
  // For any message that names one.
  static ShuffleId In(const auto& message) { return {message.job_id(), message.shuffle()}; }

  std::string job_id;
  uint32_t number = 0;

  auto operator<=>(const ShuffleId&) const = default;
};

using ShuffleFilter = std::function<bool(const ShuffleId&)>;

}  // namespace millrace
