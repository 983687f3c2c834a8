// A map's failure that ends the job. The user should hear of the first fault in the input, and not
// of the one that was found first, so it is held back for as long as any earlier map moves.
#pragma once

#include <string>

#include "master/scheduler/job/stage.h"

namespace millrace {

struct HeldFailure {
  // Whether no earlier map is left, or none has moved for `patience`.
  bool IsDue(const Stage& maps, Time now, Duration patience) {
    double work = 0;
    for (const uint32_t index : maps.running()) {
      if (index >= map) break;
      work += index + maps[index].attempts_started + maps[index].attempts.front().fraction;
    }
    if (std::exchange(earlier_work, work) != work) deadline = now + patience;
    const auto has_earlier = [&](const auto& indexes) {
      return !indexes.empty() && *indexes.begin() < map;
    };
    return now >= deadline || !(has_earlier(maps.running()) || has_earlier(maps.retries()) ||
                                has_earlier(maps.fresh()));
  }

  uint32_t round = 0;
  uint32_t map = 0;
  std::string message;
  std::string crashed_task;
  double earlier_work = -1;  // As last seen. Any change to it puts the deadline off.
  Time deadline = {};
};

}  // namespace millrace
