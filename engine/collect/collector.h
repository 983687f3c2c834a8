// Collectors take the records that job code emits. What a job declares picks which.
#pragma once

#include <functional>
#include <string_view>
#include <utility>

#include "engine/pages.h"
#include "mr/internal/ports.h"

namespace millrace {

class Collector : public mr::internal::EmitPort {
 public:
  explicit Collector(size_t max_record_bytes) : max_record_bytes_(max_record_bytes) {}
  virtual ~Collector() = default;

  // Passes on everything that it holds.
  virtual void Finish() = 0;
  // Takes records from the engine itself. REQUIRES: they lie end to end, with kSlack.
  virtual void Add(std::string_view records);
  // Whether so many of its records may have one key that, unfolded, they would slow that reducer.
  virtual bool has_hot_key() const { return false; }
  // Says that a line or record of this size is on its way. A map may hold three copies of one, so
  // the first that is large makes the collector shrink for good.
  void Expect(size_t size);
  // `watcher` is shown every record that this takes from now on, some at a time and end to end.
  void Watch(std::function<void(std::string_view records)> watcher) {
    watcher_ = std::move(watcher);
  }

 protected:
  // Fails the attempt if a record may not have this size, and else calls Expect.
  void CheckRecordSize(size_t size);
  bool IsLarge(size_t size) const { return size > max_record_bytes_ / 8; }
  bool has_shrunk() const { return has_shrunk_; }

  static constexpr size_t kShrinkFactor = 4;
  // Passes on what it holds, and from then on takes that many times less memory. `size` is for the
  // Expect of the next collector.
  virtual void Shrink(size_t /*size*/) {}

  std::function<void(std::string_view)> watcher_;  // May be empty.

 private:
  size_t max_record_bytes_;
  bool has_shrunk_ = false;
};

// Looks at records a few at a time, while they are in the nearest cache, and keeps none in place.
class WindowCollector : public Collector {
 public:
  static constexpr size_t kWindowBytes = 16 << 10;

  // The window starts with at most kWindowBytes, and grows to `window_bytes`.
  explicit WindowCollector(size_t max_record_bytes, size_t window_bytes = kWindowBytes);

  void Finish() override { MakeRoom(0); }

 protected:
  // `records` lie end to end, with kSlack. They pass the window's size only if they are one.
  virtual void Take(std::string_view records) = 0;

 private:
  void MakeRoom(size_t size) final;

  const size_t most_window_bytes_;
  size_t window_bytes_;
  Pages window_;
};

}  // namespace millrace
