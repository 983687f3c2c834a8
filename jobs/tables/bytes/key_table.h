#pragma once

#define XXH_INLINE_ALL  // For a short key, the call costs as much as the hash.
#include <mr/groups.h>
#include <xxhash.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "jobs/tables/bytes/buffer.h"

namespace millrace::tables {

using ByteRecord = mr::Record<std::string_view, std::string_view>;

// Numbers the keys that it is given, from 0.
// REQUIRES: the keys are padded, and have less than 2 GiB in all.
class KeyTable {
 public:
  static uint32_t Hash(std::string_view key) {
    if (key.size() <= kMostInlineBytes) {
      const auto product = static_cast<unsigned __int128>(Inline(key)) * 0x9E3779B97F4A7C15;
      return static_cast<uint32_t>(product >> 64 ^ product >> 32);
    }
    return static_cast<uint32_t>(XXH3_64bits(key.data(), key.size()));
  }

  // A new key's number is what size() was.
  uint32_t Add(std::string_view key, uint32_t hash) {
    Slot& slot = slots_[Probe(key, hash)];
    return slot.is_free() ? Fill(slot, key, hash) : slot.number;
  }
  uint32_t Add(std::string_view key) { return Add(key, Hash(key)); }
  std::optional<uint32_t> Find(std::string_view key) const {
    const Slot& slot = slots_[Probe(key, Hash(key))];
    return slot.is_free() ? std::nullopt : std::optional(slot.number);
  }
  void Clear();

  // Adds the keys of up to kMostAtOnce records, so that their waits for memory overlap, and gives
  // the number of each.
  static constexpr size_t kMostAtOnce = 128;
  void AddAll(std::span<const ByteRecord> records, uint32_t* numbers);
  // The same for keys that are only looked for. One that is not there gets kAbsent.
  static constexpr uint32_t kAbsent = UINT32_MAX;
  void FindAll(std::span<const std::string_view> keys, uint32_t* numbers) const;

  uint32_t size() const { return static_cast<uint32_t>(ends_.size() - 1); }
  std::string_view key(uint32_t number) const {
    return {keys_.view().data() + ends_[number], ends_[number + 1] - ends_[number]};
  }
  size_t memory_bytes() const {
    return keys_.size() + size() * (sizeof(uint32_t) + 3 * sizeof(Slot));
  }

 private:
  // A short key lies in its slot too, and is compared there.
  static constexpr size_t kMostInlineBytes = 7;
  static constexpr uint64_t kStored = uint64_t{1} << 63;
  // No slot in use has either of these.
  static constexpr uint64_t kFree = kStored - 1, kLong = kStored - 2;

  struct Slot {
    bool is_free() const { return number == kAbsent; }

    uint32_t hash = 0;
    uint32_t number = kAbsent;
    uint64_t key = kFree;  // As Inline gives it; or kStored, its size and its start in keys_.
  };

  static uint64_t Inline(std::string_view key) {
    return (LoadWord(key.data()) & LoadWord(LeadingOnes(key.size()))) | uint64_t{key.size()} << 56;
  }
  std::string_view StoredKey(const Slot& slot) const {
    return {keys_.view().data() + static_cast<uint32_t>(slot.key), (slot.key - kStored) >> 32};
  }

  // The key's slot, or the free one in which it belongs.
  size_t Probe(std::string_view key, uint32_t hash) const {
    const auto find = [&](auto is_same) {
      size_t at = hash & mask_;
      while (!is_same(slots_[at]) && !slots_[at].is_free()) at = (at + 1) & mask_;
      return at;
    };
    if (key.size() <= kMostInlineBytes) {
      return find([word = Inline(key)](const Slot& slot) { return slot.key == word; });
    }
    return find([&](const Slot& slot) {
      return slot.hash == hash && slot.key >= kStored && ArePaddedEqual(StoredKey(slot), key);
    });
  }
  template <class KeyAt, class Settle>
  void ProbeAll(size_t count, KeyAt key_at, uint32_t* numbers, Settle settle) const;
  uint32_t Fill(Slot& slot, std::string_view key, uint32_t hash);
  void Grow();

  size_t mask_ = 1023;
  std::vector<Slot> slots_ = std::vector<Slot>(mask_ + 1);
  std::vector<uint32_t> ends_ = {0};
  Buffer keys_;
};

}  // namespace millrace::tables
