#include "engine/collect/folding_collector.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "common/limits.h"

namespace millrace {
namespace {

using mr::internal::KeyTag;
using mr::internal::Load;
using mr::internal::Store;

// How many records are folded at once. Their slots must all stay in the nearest cache.
constexpr size_t kMostInBatch = 128;
constexpr uint64_t kLongKey = 0xFF;
constexpr size_t kLeastSlots = 2 * kMostInBatch;
constexpr size_t kFirstSlots = 1 << 13;
// From here on, clearing a table's pages and scanning it cost more than longer searches do. So it
// is filled further, and grows by less.
constexpr size_t kLargeSlots = 1 << 19;
constexpr size_t kMostSlots = 1 << 23;

MR_INLINE inline uint64_t HighOf(const char* slot) { return Load<uint64_t>(slot + 8); }
MR_INLINE inline bool IsFree(const char* slot) { return HighOf(slot) == 0; }
bool IsLong(KeyTag tag) { return tag.high >> 56 == kLongKey; }

}  // namespace

FoldingCollector::FoldingCollector(const Round& round, size_t memory_bytes, size_t max_record_bytes,
                                   Collector& next)
    : WindowCollector(max_record_bytes),
      round_(round),
      next_(next),
      slot_bytes_(SlotBytes(round.value_bytes)),
      memory_bytes_(memory_bytes),
      queue_(kMostInBatch * (sizeof(char*) + slot_bytes_), Pages::Size::kSmall) {
  StartTable();
  fold_port_ = this;
}

// The table gets half of the memory, the one it grows from a quarter, and long keys the rest.
void FoldingCollector::StartTable() {
  most_slots_ = std::clamp(memory_bytes_ / 2 / slot_bytes_, kLeastSlots, kMostSlots);
  long_keys_ =
      Pages(std::clamp<size_t>(memory_bytes_ / 4, kWindowBytes, kGiB), Pages::Size::kSmall);
  size_t slots = most_slots_;
  while (slots / 4 >= kFirstSlots) slots /= 4;
  Allocate(slots);
  OpenQueue();
}

void FoldingCollector::Shrink(size_t size) {
  FoldQueued();
  Drain();
  memory_bytes_ /= kShrinkFactor;
  StartTable();
  next_.Expect(size);
}

void FoldingCollector::Finish() {
  WindowCollector::Finish();
  FoldQueued();
  Drain();
  table_ = {};
  next_.Finish();
}

MR_INLINE inline char* FoldingCollector::After(char* slot) const {
  slot += slot_bytes_;
  return slot == table_.data() + table_.size() ? table_.data() : slot;
}

void FoldingCollector::EmptyQueue() {
  FoldQueued();
  OpenQueue();
}

void FoldingCollector::FoldQueued() {
  if (watcher_) ShowQueued();
  std::array<Round::Folding, kMostInBatch> foldings;
  Round::Folding* folding = foldings.data();
  const size_t stride = sizeof(char*) + slot_bytes_;
  const char* const end = queue_cursor_;
  for (const char* at = queue_.data(); at != end; at += stride) {
    auto* slot = Load<char*>(at);
    const auto tag = Load<Tag>(at + sizeof slot);
    const char* const value = at + sizeof slot + sizeof tag;
    for (;; slot = After(slot)) {
      if (((Load<uint64_t>(slot) ^ tag.low) | (HighOf(slot) ^ tag.high)) == 0) [[likely]] {
        *folding++ = {slot + sizeof tag, value};
        break;
      }
      if (IsFree(slot)) {
        Fill(slot, tag, value);
        break;
      }
    }
  }
  round_.fold_in_place({foldings.data(), folding});
}

void FoldingCollector::ShowQueued() {
  char* const records =
      shown_.Resize(kMostInBatch * (mr::internal::kLongHeaderBytes + slot_bytes_));
  char* to = records;
  for (const char* at = queue_.data(); at != queue_cursor_; at += slot_bytes_) {
    at += sizeof(char*);
    const std::string_view key = KeyIn(at);
    to = mr::internal::WriteRecordHeader(to, key.size(), round_.value_bytes);
    std::memcpy(to, at, sizeof(Tag));
    mr::internal::CopyWithSlack(to + key.size(), at + sizeof(Tag), round_.value_bytes);
    to += key.size() + round_.value_bytes;
  }
  watcher_({records, to});
}

// Until the queue is folded, no slot may move and no other key be added.
void FoldingCollector::OpenQueue() {
  queue_cursor_ = queue_.data();
  queue_end_ = queue_cursor_ + MakeRoomForKeys(0) * (sizeof(char*) + slot_bytes_);
}

void FoldingCollector::Take(std::string_view records) {
  if (records.size() > kWindowBytes) {
    const RawRecord large = ReadRecord(records.data());
    return next_.Add(large.key, large.value);
  }
  FoldQueued();
  std::array<uint64_t, kMostInBatch> hashes;
  std::array<Round::Folding, kMostInBatch> foldings;
  for (const char* at = records.begin(); at != records.end();) {
    const size_t room = MakeRoomForKeys(records.size());
    size_t count = 0;
    for (const char* ahead = at; count < room && ahead != records.end(); ++count) {
      const RawRecord record = ReadRecord(ahead);
      hashes[count] = XXH3_64bits(record.key.data(), record.key.size());
      FetchHome(hashes[count], slot_bytes_);
      ahead = record.end();
    }
    Round::Folding* folding = foldings.data();
    for (size_t i = 0; i < count; ++i) {
      const RawRecord record = ReadRecord(at);
      if (char* held = FindOrAddLongKey(hashes[i], record))
        *folding++ = {held, record.value.data()};
      at = record.end();
    }
    round_.fold_in_place({foldings.data(), folding});
  }
  OpenQueue();
}

// Returns the value held for the key; or null, having added the record.
char* FoldingCollector::FindOrAddLongKey(uint64_t hash, const RawRecord& record) {
  char* slot = Home(hash, slot_bytes_);
  for (; !IsFree(slot); slot = After(slot)) {
    if (Load<uint64_t>(slot) == hash && KeyIn(slot) == record.key) return slot + sizeof(Tag);
  }
  Fill(slot, {hash, kLongKey << 56 | record.key.size() << 32 | long_key_bytes_},
       record.value.data());
  long_key_bytes_ += record.key.copy(long_keys_.data() + long_key_bytes_, record.key.size());
  return nullptr;
}

// Returns how many keys the next batch may have.
size_t FoldingCollector::MakeRoomForKeys(size_t long_key_bytes) {
  const auto room = [&] {
    const bool stays_sparse = slots_ < most_slots_ && slots_ < kLargeSlots;
    return (stays_sparse ? slots_ / 2 : slots_ / 4 * 3) - keys_;
  };
  if (room() < kMostInBatch && slots_ < most_slots_) Grow();
  if (room() < kMostInBatch / 2 || long_key_bytes_ + long_key_bytes > long_keys_.size()) {
    Drain();
    std::memset(table_.data(), 0, table_.size());
  }
  return std::min(room(), kMostInBatch);
}

void FoldingCollector::Fill(char* slot, Tag tag, const char* value) {
  Store(slot, tag);
  std::memcpy(slot + sizeof tag, value, round_.value_bytes);
  ++keys_;
}

std::string_view FoldingCollector::KeyIn(const char* slot) const {
  const auto tag = Load<Tag>(slot);
  if (!IsLong(tag)) return {slot, (tag.high >> 56) - 1};
  return {long_keys_.data() + static_cast<uint32_t>(tag.high), tag.high >> 32 & 0xFF'FFFF};
}

void FoldingCollector::Allocate(size_t slots) {
  slots_ = slots;
  const size_t bytes = slots_ * slot_bytes_;
  table_ = Pages(bytes, bytes < 2 * kMiB ? Pages::Size::kSmall : Pages::Size::kHuge);
  first_slot_ = table_.data();
}

void FoldingCollector::Grow() {
  const Pages old = std::move(table_);
  const size_t wanted = slots_ * (slots_ < kLargeSlots ? 4 : 2);
  Allocate(wanted > most_slots_ / 4 * 3 ? most_slots_ : wanted);
  for (const char* from = old.data(); from != old.data() + old.size(); from += slot_bytes_) {
    if (IsFree(from)) continue;
    const auto tag = Load<Tag>(from);
    char* to = Home(IsLong(tag) ? tag.low : tag.Hash(), slot_bytes_);
    while (!IsFree(to)) to = After(to);
    std::memcpy(to, from, slot_bytes_);
  }
}

void FoldingCollector::Drain() {
  const char* const end = table_.data() + table_.size();
  for (const char* slot = table_.data(); slot != end; slot += slot_bytes_) {
    if (!IsFree(slot)) next_.Add(KeyIn(slot), {slot + sizeof(Tag), round_.value_bytes});
  }
  keys_ = long_key_bytes_ = 0;
}

}  // namespace millrace
