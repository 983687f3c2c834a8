// What has ended since the master's start.
#pragma once

#include <array>

#include "master/scheduler/records.h"

namespace millrace {

struct Totals {
  struct Attempts {
    std::array<uint64_t, static_cast<size_t>(Outcome::kStopped) + 1> by_outcome = {};
    uint64_t backups = 0;
    double seconds = 0;
  };

  void Add(const Record& record) {
    const auto* attempt = std::get_if<AttemptRecord>(&record);
    if (attempt != nullptr && attempt->outcome != Outcome::kRunning) {
      Attempts& stage = attempts.at(static_cast<size_t>(attempt->task.stage));
      ++stage.by_outcome.at(static_cast<size_t>(attempt->outcome));
      stage.backups += attempt->backup ? 1 : 0;
      stage.seconds += SecondsOf(attempt->ended - attempt->started);
    }
    const auto* phase = std::get_if<PhaseRecord>(&record);
    if (phase != nullptr && phase->phase == Phase::kEnded) {
      ++jobs.at(phase->verdict.state());
      job_seconds += phase->verdict.seconds();
    }
  }

  std::array<Attempts, kStageNames.size()> attempts = {};  // By StageKind.
  std::array<uint64_t, proto::JobState_ARRAYSIZE> jobs = {};
  double job_seconds = 0;
  bool store_writable = true;  // Now.
};

}  // namespace millrace
