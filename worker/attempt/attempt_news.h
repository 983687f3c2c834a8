// What the heartbeats are to tell of one running attempt. Any thread may use it.
#pragma once

#include <chrono>
#include <mutex>

#include "common/bounded_log.h"
#include "proto/orders.pb.h"
#include "worker/limits.h"

namespace millrace {

class AttemptNews {
 public:
  // A reducer counts as fetching from its start.
  explicit AttemptNews(bool fetching) : fetching_(fetching) {}

  void NoteFetched() {
    const std::lock_guard lock(mutex_);
    fetching_ = false;
    last_moved_ = Clock::now();
  }

  // For work that the worker does on the task's behalf.
  void NoteMoved() {
    const std::lock_guard lock(mutex_);
    last_moved_ = Clock::now();
  }

  void NoteProgress(const proto::Progress& progress) {
    const std::lock_guard lock(mutex_);
    last_moved_ = Clock::now();
    progress_.set_fraction(progress.fraction());
    progress_.set_status(progress.status().substr(0, kMaxStatusBytes));
    if (progress.counters().empty() || progress.ByteSizeLong() > kMaxProgressBytes) return;
    *progress_.mutable_counters() = progress.counters();
    told_counters_ = false;
  }

  void NoteOutput(std::string_view printed) {
    const std::lock_guard lock(mutex_);
    log_.Append(printed);
  }

  // Fills in all but the ids. The counters and each part of the log are told only once, and are
  // left for a later heartbeat unless this one `has_room`.
  void Tell(proto::WorkerHeartbeat::Running& running, bool has_room) {
    const std::lock_guard lock(mutex_);
    proto::Progress& progress = *running.mutable_progress();
    progress.set_fraction(progress_.fraction());
    progress.set_status(progress_.status());
    running.set_fetching(fetching_);
    const auto silence = floor<std::chrono::milliseconds>(Clock::now() - last_moved_);
    running.set_silent_ms(fetching_ ? 0 : silence.count());
    if (has_room && !std::exchange(told_counters_, true)) {
      *progress.mutable_counters() = progress_.counters();
    }
    if (has_room && told_bytes_ != log_.total_bytes()) {
      running.set_log(LogText{log_.Text(), log_.total_bytes()}.After(told_bytes_));
      told_bytes_ = log_.total_bytes();
    }
    running.set_printed_bytes(told_bytes_);
  }

  // For a new stream, since the master may have missed any of it.
  void TellAllAgain() {
    const std::lock_guard lock(mutex_);
    told_counters_ = false;
    told_bytes_ = 0;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  bool fetching_;
  Clock::time_point last_moved_ = Clock::now();
  proto::Progress progress_;
  BoundedLog log_;
  bool told_counters_ = false;
  uint64_t told_bytes_ = 0;
};

}  // namespace millrace
