// How fast a fetch's source sends, and whether that is slow beside this worker's other fetches.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "common/limits.h"
#include "proto/shuffle.pb.h"
#include "worker/shuffle/packing_credit.h"

namespace millrace {

// One call's. The time that our own disk takes over a chunk is not held against the source,
// nor is either end's time over a compressed one. Bytes count as they are on the link.
class FetchPace {
 public:
  using Clock = std::chrono::steady_clock;

  FetchPace(const proto::FetchRequest& request, Clock::time_point now)
      : started_(now), waiting_since_(now), credit_(PackingCredit::In(request)) {}

  // A source that serves several callers sends as much to each of the others.
  // `awake` is how much of the wait for the chunk was spent on a processor, or waiting for one.
  void NoteChunk(const proto::FetchChunk& chunk, Clock::duration awake, Clock::time_point now) {
    const uint64_t bytes = chunk.data().size();
    const std::chrono::microseconds busy(chunk.busy_micros());
    credit_.Pay(chunk);
    link_wait_ += Silence(now) - awake - busy - PackingCredit::TimeOnFastLink(chunk);
    sent_bytes_ += bytes * (uint64_t{1} + chunk.other_callers());
    waited_ += Silence(now);
    if (chunk.unpacked_bytes() > 0) busy_with_packed_ += awake + busy;
    waiting_since_.reset();
  }
  void NoteWaiting(Clock::time_point now) { waiting_since_ = now; }

  Clock::duration Silence(Clock::time_point now) const {
    return now - waiting_since_.value_or(now);
  }
  Clock::duration Waited(Clock::time_point now) const { return waited_ + Silence(now); }
  uint64_t sent_bytes() const { return sent_bytes_; }

  // The call's waits count together, since a later chunk may explain the wait for an earlier one.
  PackingCredit FinalCredit() const {
    constexpr std::chrono::milliseconds kRoundTrip(1);
    PackingCredit credit = credit_;
    credit.Earn(link_wait_ - kRoundTrip);
    return credit;
  }

  // The link also works while either end is busy with zstd, so a compressed call shows only bounds
  // on its speed. These are equal for a plain call.
  double MostBytesPerSecond(Clock::time_point now) const {
    return Over(Waited(now) - busy_with_packed_);
  }
  double LeastBytesPerSecond(Clock::time_point now) const {
    return Over(busy_with_packed_.count() > 0 ? now - started_ : Waited(now));
  }

 private:
  double Over(std::chrono::duration<double> time) const {
    return static_cast<double>(sent_bytes_) / std::max(time.count(), 1e-6);
  }

  Clock::time_point started_;
  uint64_t sent_bytes_ = 0;
  Clock::duration waited_{};
  Clock::duration busy_with_packed_{};
  Clock::duration link_wait_{};
  std::optional<Clock::time_point> waiting_since_;
  PackingCredit credit_;
};

// What this worker has lately seen its network do.
class UsualPace {
 public:
  void Add(const FetchPace& finished, FetchPace::Clock::time_point now) {
    constexpr uint64_t kTellingBytes = 256 * kKiB;  // A smaller call shows delay, not speed.
    constexpr double kFading = 0.9;
    if (finished.sent_bytes() < kTellingBytes) return;
    best_ = std::clamp(std::max(finished.LeastBytesPerSecond(now), kFading * best_), kLeast, kMost);
  }

  bool IsSlow(const FetchPace& call, FetchPace::Clock::time_point now) const {
    constexpr auto kTellingWait = std::chrono::milliseconds(500);
    constexpr double kTimesSlower = 8;
    return call.Waited(now) >= kTellingWait && kTimesSlower * call.MostBytesPerSecond(now) < best_;
  }

 private:
  // In bytes a second: 100 Mbit/s, which is assumed with nothing to go by; and 1 Gbit/s, so that
  // a neighbour on the same machine does not make every real link look slow.
  static constexpr double kLeast = 12.5e6;
  static constexpr double kMost = 125e6;

  double best_ = kLeast;
};

}  // namespace millrace
