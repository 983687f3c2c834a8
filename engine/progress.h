#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "mr/internal/definition.h"

namespace millrace {

// How far a task has got. One thread sets it, and another may read it.
class Progress {
 public:
  double fraction() const { return fraction_.load(std::memory_order_relaxed); }
  void set_fraction(double fraction) { fraction_.store(fraction, std::memory_order_relaxed); }

  std::string status() const {
    const std::lock_guard lock(mutex_);
    return status_;
  }
  void set_status(std::string_view status) {
    const std::lock_guard lock(mutex_);
    status_ = status;
  }

  std::map<std::string, int64_t> counters() const {
    const std::lock_guard lock(mutex_);
    std::map<std::string, int64_t> values;
    for (const auto& [name, counter] : counters_) values.emplace(name, counter->value());
    return values;
  }
  // Both must last until ForgetCounters.
  void WatchCounter(std::string_view name, const mr::internal::CounterValue& counter) {
    const std::lock_guard lock(mutex_);
    counters_.emplace(name, &counter);
  }
  void ForgetCounters() {
    const std::lock_guard lock(mutex_);
    counters_.clear();
  }

 private:
  std::atomic<double> fraction_ = 0;
  mutable std::mutex mutex_;
  std::string status_;
  std::map<std::string_view, const mr::internal::CounterValue*> counters_;
};

}  // namespace millrace
