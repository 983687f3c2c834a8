// Decides whether one link's chunks are worth compressing, from what it has been seen to do.
//
// Time spent waiting for the link, past what a fast one would take, is earned, and time spent
// compressing is paid from it. So a slow link has every chunk compressed, a fast one has none, and
// one between them has as many as keep it busy. The balance is bounded, so changes soon tell.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "proto/shuffle.pb.h"

namespace millrace {

class PackingCredit {
 public:
  static PackingCredit In(const proto::FetchRequest& request) {
    return PackingCredit(std::chrono::microseconds(request.packing().credit_micros()));
  }

  PackingCredit() = default;
  explicit PackingCredit(std::chrono::microseconds balance)
      : earned_(std::clamp<Time>(balance, kNone, kMost)),
        shortfall_(std::clamp<Time>(-balance, kNone, kMost)) {}

  // What is left to spend; or else, below 0, the wait that must come before there is any.
  std::chrono::microseconds balance() const {
    return std::chrono::duration_cast<std::chrono::microseconds>(
        allows_packing() ? earned_ : earned_ - shortfall_);
  }
  bool allows_packing() const { return earned_ > kNone; }

  // How long a fast link would take over it, if that carries as much to each of the other callers.
  static std::chrono::nanoseconds TimeOnFastLink(const proto::FetchChunk& chunk) {
    constexpr std::chrono::nanoseconds kForEachByte{4};  // 2 Gbit/s: a little under zstd's speed.
    return kForEachByte * chunk.data().size() * (uint64_t{1} + chunk.other_callers());
  }

  // For the wait past that time. One below 0 is set against later waits, so that a fast link's
  // hiccups earn nothing. It takes nothing that was earned, since busy processors make a slow link
  // look quick too.
  void Earn(std::chrono::nanoseconds wait) {
    earned_ = std::min(earned_ + std::max(wait - shortfall_, kNone), kMost);
    shortfall_ = std::clamp(shortfall_ - wait, kNone, kMost);
  }

  // For compressing it, or trying to. The less that was saved, the more the time counts.
  void Pay(const proto::FetchChunk& chunk) {
    const auto sent = static_cast<double>(chunk.data().size());
    const double saving = chunk.unpacked_bytes() > 0 ? 1 - sent / chunk.unpacked_bytes() : 0;
    const std::chrono::microseconds took(chunk.pack_micros());
    earned_ = std::max<Time>(earned_ - took / std::max(saving, kLeastSaving), -kMost);
  }

  // A chunk that shrinks by less goes as it is.
  static constexpr double kLeastSaving = 0.1;

 private:
  using Time = std::chrono::duration<double, std::nano>;

  static constexpr Time kNone{0};
  static constexpr Time kMost = std::chrono::milliseconds(100);

  // Buffers take a megabyte before a slow link shows. Sending that plain would cost far more than
  // this loan does on a fast link, where only a worker's first calls have it.
  Time earned_ = std::chrono::milliseconds(30);
  Time shortfall_{};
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
