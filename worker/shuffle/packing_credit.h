// Decides whether chunks for one link are worth compressing, from what that link has been seen to
// do.
//
// Time spent waiting for the link, past what a fast one would take, is earned, and time spent
// compressing is paid from it. So a slow link has every chunk compressed, a fast one has none, and
// one between them has as many as keep it busy. The balance is bounded, so it soon follows a
// change.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>

namespace millrace {

class PackingCredit {
 public:
  using Duration = std::chrono::nanoseconds;

  // The caller's, as a FetchRequest has it.
  static PackingCredit In(const auto& request) {
    return PackingCredit(std::chrono::microseconds(request.packing().credit_micros()));
  }

  PackingCredit() = default;
  explicit PackingCredit(std::chrono::microseconds balance)
      : balance_(std::clamp(balance, kLeast, kMost)) {}

  std::chrono::microseconds balance() const {
    return std::chrono::duration_cast<std::chrono::microseconds>(balance_);
  }
  bool allows_packing() const { return balance_.count() > 0; }
  // Whether the link has been shown neither to be slow nor to be fast.
  bool is_in_doubt() const { return !allows_packing() && balance_ > kLeast / 2; }

  // A call's round trip says nothing of the link's speed.
  void NoteCall() { Add(-std::chrono::milliseconds(1)); }

  // The sender's link is taken to carry as much to each of its other callers.
  void NoteCarried(uint64_t bytes, uint32_t other_callers, Duration waited) {
    constexpr double kFastNanosecondsPerByte = 4;  // 2 Gbit/s, which is about zstd's own speed.
    Add(waited -
        Fractional(kFastNanosecondsPerByte * static_cast<double>(bytes) * (1.0 + other_callers)));
  }

  // The less that was saved, the more the time counts.
  void NotePacked(uint64_t plain_bytes, uint64_t sent_bytes, Duration took) {
    const double left = static_cast<double>(sent_bytes) / (static_cast<double>(plain_bytes) + 1);
    Add(-took / std::max(1 - left, kLeastSaving));
  }

  // A chunk that shrinks by less goes as it is.
  static constexpr double kLeastSaving = 0.1;

 private:
  using Fractional = std::chrono::duration<double, std::nano>;

  static constexpr std::chrono::microseconds kLeast = std::chrono::milliseconds(-100);
  static constexpr std::chrono::microseconds kMost = std::chrono::milliseconds(100);

  void Add(Fractional time) { balance_ = std::clamp<Fractional>(balance_ + time, kLeast, kMost); }

  // A new connection is slow to start, whatever its link.
  Fractional balance_ = std::chrono::milliseconds(-20);
};

// The fetching end's, by source. It sees each call to its last byte, which the source does not.
class LinkCredits {
 public:
  // A new source's link is taken to be like the one that was used last.
  PackingCredit Of(const std::string& worker_id) const {
    const auto found = credits_.find(worker_id);
    return found == credits_.end() ? latest_ : found->second;
  }

  void Set(const std::string& worker_id, const PackingCredit& credit) {
    constexpr size_t kMostSources = 4'096;  // Workers come and go.
    if (credits_.size() == kMostSources) credits_.clear();
    credits_[worker_id] = latest_ = credit;
  }

 private:
  std::map<std::string, PackingCredit> credits_;
  PackingCredit latest_;
};

}  // namespace millrace
