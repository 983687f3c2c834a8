// How fast a fetch's source sends, and whether that is slow beside this worker's other fetches.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "common/limits.h"

namespace millrace {

// One call's. The time that our own disk takes over a chunk is not held against the source.
class FetchPace {
 public:
  using Clock = std::chrono::steady_clock;

  explicit FetchPace(Clock::time_point now) : waiting_since_(now) {}

  // A source that serves several callers sends as much to each of the others.
  void NoteChunk(uint64_t bytes, uint32_t other_callers, Clock::time_point now) {
    sent_bytes_ += bytes * (uint64_t{1} + other_callers);
    waited_ += Silence(now);
    waiting_since_.reset();
  }
  void NoteWaiting(Clock::time_point now) { waiting_since_ = now; }

  Clock::duration Silence(Clock::time_point now) const {
    return now - waiting_since_.value_or(now);
  }
  Clock::duration Waited(Clock::time_point now) const { return waited_ + Silence(now); }
  uint64_t sent_bytes() const { return sent_bytes_; }
  double BytesPerSecond(Clock::time_point now) const {
    const std::chrono::duration<double> waited = Waited(now) + std::chrono::microseconds(1);
    return static_cast<double>(sent_bytes_) / waited.count();
  }

 private:
  uint64_t sent_bytes_ = 0;
  Clock::duration waited_{};
  std::optional<Clock::time_point> waiting_since_;
};

// What this worker has lately seen its network do.
class UsualPace {
 public:
  void Add(const FetchPace& finished, FetchPace::Clock::time_point now) {
    constexpr uint64_t kTellingBytes = 256 * kKiB;  // A smaller call shows delay, not speed.
    constexpr double kFading = 0.9;
    if (finished.sent_bytes() < kTellingBytes) return;
    best_ = std::clamp(std::max(finished.BytesPerSecond(now), kFading * best_), kLeast, kMost);
  }

  bool IsSlow(const FetchPace& call, FetchPace::Clock::time_point now) const {
    constexpr auto kTellingWait = std::chrono::milliseconds(500);
    constexpr double kTimesSlower = 8;
    return call.Waited(now) >= kTellingWait && kTimesSlower * call.BytesPerSecond(now) < best_;
  }

 private:
  // In bytes a second: 100 Mbit/s, which is assumed with nothing to go by; and 1 Gbit/s, so that
  // a neighbour on the same machine does not make every real link look slow.
  static constexpr double kLeast = 12.5e6;
  static constexpr double kMost = 125e6;

  double best_ = kLeast;
};

}  // namespace millrace
