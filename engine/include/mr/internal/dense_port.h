// How a record reaches Combine's dense table, in which a key that is a number is its own index.
#pragma once

#include <cstddef>
#include <cstdint>

#include "mr/internal/record.h"

namespace mr::internal {

class DensePort {
 public:
  static constexpr size_t kMaxKeyBytes = sizeof(uint64_t);

  // Queues a record, whose value `write(to)` encodes, unless its key lies outside the table.
  // `number` is the key's bytes, read as one big-endian number.
  template <class Write>
  MR_INLINE bool Queue(uint64_t number, size_t value_bytes, Write write) {
    const uint64_t index = number - first_;
    if (index >= count_) [[unlikely]] {
      return false;
    }
    __builtin_prefetch(values_ + index * value_bytes, 0, 2);
    char* const to = queue_cursor_;
    char* const next = queue_cursor_ = to + sizeof index + value_bytes;
    const bool fills = next == queue_end_;
    Store(to, index);
    write(to + sizeof index);
    if (fills) [[unlikely]] {
      EmptyQueue();
    }
    return true;
  }

 protected:
  ~DensePort() = default;
  virtual void EmptyQueue() = 0;

  // The table has a place for that many numbers, from the first.
  uint64_t first_ = 0;
  uint64_t count_ = 0;
  char* values_ = nullptr;
  // Each record in the queue is its index, and then its value.
  char* queue_cursor_ = nullptr;
  const char* queue_end_ = nullptr;
};

}  // namespace mr::internal
