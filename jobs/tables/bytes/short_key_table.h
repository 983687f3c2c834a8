#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "jobs/tables/bytes/buffer.h"

namespace millrace::tables {

// Adds up the values of short keys. Unlike in a KeyTable, a key and its sum lie in one slot, so a
// record costs one wait for memory. V starts as V{}, and has +=.
template <class V>
class ShortKeyTable {
 public:
  static constexpr size_t kMaxKeyBytes = 15;

  // Calls `take(item, key, value)` for each item, which sets those two and returns true, or returns
  // false to pass over it. REQUIRES: a key is padded, and has at most kMaxKeyBytes.
  template <class Items, class Take>
  void AddAll(Items&& items, Take take) {
    std::array<Slot, kMostInBatch> batch;
    size_t count = 0;
    for (const auto& item : items) {
      std::string_view key;
      if (!take(item, key, batch[count].sum)) continue;
      const char* const mask = LeadingOnes(key.size());
      batch[count].low = LoadWord(key.data()) & LoadWord(mask);
      batch[count].high = (LoadWord(key.data() + 8) & LoadWord(mask + 8)) | (key.size() + 1) << 56;
      if (++count == kMostInBatch) AddBatch(batch.data(), std::exchange(count, 0));
    }
    if (count != 0) AddBatch(batch.data(), count);
  }

  // Calls `visit(key, sum)` for each key, and is then empty. Sixteen bytes can be read at a key.
  template <class Visit>
  void Drain(Visit visit) {
    for (size_t i = 0; i < size_; ++i) {
      __builtin_prefetch(&slots_[filled_[std::min(i + 16, size_ - 1)]]);
      Slot& slot = slots_[filled_[i]];
      visit(std::string_view(reinterpret_cast<const char*>(&slot), (slot.high >> 56) - 1),
            slot.sum);
      slot = {};
    }
    size_ = 0;
  }

  size_t size() const { return size_; }
  size_t memory_bytes() const { return size_ * 3 * (sizeof(Slot) + sizeof(uint32_t)); }

 private:
  static constexpr size_t kMostInBatch = 128;

  // The key, padded with zeros, and in its last byte its size plus one. A free slot is all zeros.
  struct Slot {
    uint64_t low;
    uint64_t high;
    V sum;
  };

  static size_t HashOf(const Slot& slot) {
    const auto product = static_cast<unsigned __int128>(slot.low ^ 0xA0761D6478BD642F) *
                         (slot.high ^ 0xE7037ED1A0B428DB);
    const uint64_t mixed = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
    return mixed * 0x9E3779B97F4A7C15 >> 32;
  }

  // The processor cannot predict whether a key is new, so there is no branch on that.
  [[gnu::noinline]] void AddBatch(const Slot* batch, size_t count) {
    if (size_ + count > slots_.size() / 2) Grow();
    Slot* const slots = slots_.data();
    const size_t mask = slots_.size() - 1;
    std::array<size_t, kMostInBatch> homes;
    for (size_t i = 0; i < count; ++i) {
      homes[i] = HashOf(batch[i]) & mask;
      __builtin_prefetch(slots + homes[i]);
    }
    uint32_t* filled = filled_.data() + size_;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t low = batch[i].low, high = batch[i].high;
      size_t at = homes[i];
      while (std::min((slots[at].low ^ low) | (slots[at].high ^ high), slots[at].high) != 0) {
        at = (at + 1) & mask;
      }
      Slot& slot = slots[at];
      *filled = static_cast<uint32_t>(at);
      filled += slot.high == 0 ? 1 : 0;
      slot.low = low;
      slot.high = high;
      slot.sum += batch[i].sum;
    }
    size_ = static_cast<size_t>(filled - filled_.data());
  }

  [[gnu::noinline]] void Grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    const size_t mask = slots_.size() - 1;
    filled_.resize(slots_.size() / 2 + 1);
    for (size_t i = 0; i < size_; ++i) {
      size_t at = HashOf(old[filled_[i]]) & mask;
      while (slots_[at].high != 0) at = (at + 1) & mask;
      slots_[at] = old[std::exchange(filled_[i], static_cast<uint32_t>(at))];
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(8 * kMostInBatch);
  // The places of the slots that are not free, and room for one more.
  std::vector<uint32_t> filled_ = std::vector<uint32_t>(slots_.size() / 2 + 1);
  size_t size_ = 0;
};

}  // namespace millrace::tables
