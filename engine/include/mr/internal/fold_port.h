// How a record with a short key reaches Combine's hash table. The emitting loop finds its slot and
// starts to fetch it, so that the wait for memory passes while the mapper works on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "mr/internal/record.h"

namespace mr::internal {

// A step of a hash: the two halves of a product, one over the other.
MR_INLINE inline uint64_t Mix(uint64_t a, uint64_t b) {
  const KeyHead product = KeyHead{a ^ 0xA0761D6478BD642F} * (b ^ 0xE7037ED1A0B428DB);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// A short key, padded with zeros, and in the last byte its size plus one.
struct KeyTag {
  static constexpr size_t kMaxKeyBytes = 15;

  uint64_t low;
  uint64_t high;

  // REQUIRES: `key` is short, and sixteen bytes can be read at its start.
  MR_INLINE static KeyTag Of(std::string_view key) {
    const char* const mask = PaddingMask(key.size());
    return {Load<uint64_t>(key.data()) & Load<uint64_t>(mask),
            (Load<uint64_t>(key.data() + 8) & Load<uint64_t>(mask + 8)) | (key.size() + 1) << 56};
  }

  MR_INLINE uint64_t Hash() const { return Mix(low, high) * 0x9E3779B97F4A7C15; }
};

class FoldPort {
 public:
  // A slot is a tag and then a value.
  static constexpr size_t SlotBytes(size_t value_bytes) {
    return sizeof(KeyTag) + (value_bytes + 7) / 8 * 8;
  }

  // Queues a record, whose value `write(to)` encodes.
  template <class Write>
  MR_INLINE void Queue(KeyTag tag, size_t value_bytes, Write write) {
    const size_t queued_bytes = sizeof(char*) + SlotBytes(value_bytes);
    char* const to = queue_cursor_;
    Fetch(Load<char*>(to - kFetchLag * queued_bytes));
    char* const home = Home(tag.Hash(), SlotBytes(value_bytes));
    char* const next = queue_cursor_ = to + queued_bytes;
    const bool fills = next == queue_end_;
    Store(to, home);
    Store(to + sizeof home, tag.low);
    Store(to + sizeof home + sizeof tag.low, tag.high);
    write(to + sizeof home + sizeof tag);
    if (fills) [[unlikely]] {
      EmptyQueue();
    }
  }

 protected:
  // A fetch holds up the instructions after it until its page has been found. That search starts
  // sooner if the address needs no working out, so a slot is fetched this many records late.
  static constexpr size_t kFetchLag = 8;

  ~FoldPort() = default;
  virtual void EmptyQueue() = 0;

  // The slot at which the search for a key starts.
  MR_INLINE char* Home(uint64_t hash, size_t slot_bytes) const {
    return first_slot_ + ((hash >> 32) * slots_ >> 32) * slot_bytes;
  }
  MR_INLINE static void Fetch(const char* home) {
    __builtin_prefetch(home, 0, 2);
    // A key that is not in its first slot is usually in the next.
    __builtin_prefetch(home + 2 * sizeof(KeyTag) + 7, 0, 2);
  }

  char* first_slot_ = nullptr;
  size_t slots_ = 0;
  // Each record in the queue is the address of its home, and then what a slot would hold. Room for
  // kFetchLag more comes before the first.
  char* queue_cursor_ = nullptr;
  const char* queue_end_ = nullptr;
};

}  // namespace mr::internal
