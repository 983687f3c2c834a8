#include "jobs/tables/bytes/key_table.h"

#include <array>
#include <utility>

namespace millrace::tables {
namespace {

// While a table fits in the cache, a collision costs more than an empty slot.
constexpr size_t kMostSparseSlots = 1 << 14;

}  // namespace

uint32_t KeyTable::Fill(Slot& slot, std::string_view key, uint32_t hash) {
  slot = {hash, size(),
          key.size() <= kMostInlineBytes ? Inline(key)
                                         : kStored | uint64_t{key.size()} << 32 | ends_.back()};
  keys_.Commit(WriteShortPadded(keys_.Reserve(key.size()), key));
  ends_.push_back(static_cast<uint32_t>(keys_.size()));
  if (size() > slots_.size() / (slots_.size() <= kMostSparseSlots ? 4 : 2)) Grow();
  return size() - 1;
}

// The processor cannot predict whether a key is in its first slot, so the second pass has no branch
// on that. It leaves the other keys, and all long ones, to `settle(key, hash)`.
template <class KeyAt, class Settle>
void KeyTable::ProbeAll(size_t count, KeyAt key_at, uint32_t* numbers, Settle settle) const {
  std::array<uint64_t, kMostAtOnce> words;
  std::array<uint32_t, kMostAtOnce> hashes;
  std::array<uint32_t, kMostAtOnce + 1> others;
  const Slot* const slots = slots_.data();
  const size_t mask = mask_;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view key = key_at(i);
    const uint32_t hash = Hash(key);
    words[i] = key.size() <= kMostInlineBytes ? Inline(key) : kLong;
    hashes[i] = hash;
    __builtin_prefetch(slots + (hash & mask));
  }
  size_t left = 0;
  for (size_t i = 0; i < count; ++i) {
    const Slot slot = slots[hashes[i] & mask];
    numbers[i] = slot.number;
    others[left] = static_cast<uint32_t>(i);
    left += slot.key != words[i] ? 1 : 0;
    if (slot.key >= kStored) __builtin_prefetch(StoredKey(slot).data());
  }
  for (const uint32_t i : std::span(others.data(), left)) numbers[i] = settle(key_at(i), hashes[i]);
}

[[gnu::flatten]] void KeyTable::AddAll(std::span<const ByteRecord> records, uint32_t* numbers) {
  ProbeAll(
      records.size(), [&](size_t i) { return records[i].key; }, numbers,
      [&](std::string_view key, uint32_t hash) { return Add(key, hash); });
}

[[gnu::flatten]] void KeyTable::FindAll(std::span<const std::string_view> keys,
                                        uint32_t* numbers) const {
  ProbeAll(
      keys.size(), [&](size_t i) { return keys[i]; }, numbers,
      [&](std::string_view key, uint32_t hash) { return slots_[Probe(key, hash)].number; });
}

void KeyTable::Clear() {
  std::ranges::fill(slots_, Slot());
  ends_.resize(1);
  keys_.Clear();
}

[[gnu::noinline]] void KeyTable::Grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  mask_ = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.is_free()) continue;
    size_t at = slot.hash & mask_;
    while (!slots_[at].is_free()) at = (at + 1) & mask_;
    slots_[at] = slot;
  }
}

}  // namespace millrace::tables
