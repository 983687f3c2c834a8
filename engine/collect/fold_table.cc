#include "engine/collect/fold_table.h"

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
constexpr double kMostGrowth = 16;
// A larger record is passed on as it is. A batch of long keys has at most this many bytes too.
constexpr size_t kMostLongBytes = 16 * kKiB;

MR_INLINE inline uint64_t HighOf(const char* slot) { return Load<uint64_t>(slot + 8); }
MR_INLINE inline bool IsFree(const char* slot) { return HighOf(slot) == 0; }
bool IsLong(KeyTag tag) { return tag.high >> 56 == kLongKey; }
MR_INLINE inline bool HasTag(const char* slot, KeyTag tag) {
  return ((Load<uint64_t>(slot) ^ tag.low) | (HighOf(slot) ^ tag.high)) == 0;
}

// Those of small values, as most are, need no call.
MR_INLINE inline void CopySlot(char* to, const char* from, size_t bytes) {
  std::memcpy(to, from, sizeof(KeyTag));
  std::memcpy(to + bytes - sizeof(KeyTag), from + bytes - sizeof(KeyTag), sizeof(KeyTag));
  if (bytes > 2 * sizeof(KeyTag)) std::memcpy(to, from, bytes);
}

// Calls `visit(slot)` for each that is not free, and leaves them all free. They are picked out with
// no branch, since the processor could not predict it. Pages are given back as they are passed, so
// that those which `visit` fills need not be fresh ones.
template <class Visit>
void TakeKeys(Pages& table, size_t slot_bytes, Visit visit) {
  size_t released = 0;
  std::array<const char*, kMostInBatch> filled;
  const char* const end = table.data() + table.size();
  for (const char* slot = table.data(); slot != end;) {
    const char* const stop = slot + std::min<size_t>(end - slot, kMostInBatch * slot_bytes);
    size_t count = 0;
    for (; slot != stop; slot += slot_bytes) {
      filled[count] = slot;
      count += IsFree(slot) ? 0 : 1;
    }
    for (size_t i = 0; i < count; ++i) visit(filled[i]);
    if (slot >= table.data() + released + Pages::kHugeBytes) {
      table.Release(released, Pages::kHugeBytes);
      released += Pages::kHugeBytes;
    }
  }
  std::memset(table.data() + released, 0, table.size() - released);
}

}  // namespace

FoldTable::FoldTable(const Round& round, size_t memory_bytes, Hooks hooks)
    : round_(round),
      hooks_(std::move(hooks)),
      slot_bytes_(SlotBytes(round.value_bytes)),
      queue_((kFetchLag + 2 * kMostInBatch) * queued_bytes(), Pages::Size::kSmall) {
  Restart(memory_bytes);
}

// The table gets half of the memory, the one it grows from a quarter, and long keys the rest.
void FoldTable::Restart(size_t memory_bytes) {
  most_slots_ = std::clamp(memory_bytes / 2 / slot_bytes_, kLeastSlots, kMostSlots);
  long_keys_ =
      Pages(std::clamp<size_t>(memory_bytes / 4, kMostLongBytes, kGiB), Pages::Size::kSmall);
  Allocate(FirstSlots());
  OpenQueue();
}

size_t FoldTable::FirstSlots() const {
  return most_slots_ < 2 * kFirstSlots ? most_slots_ : kFirstSlots;
}

MR_INLINE inline char* FoldTable::After(char* slot) const {
  slot += slot_bytes_;
  return slot == table_.data() + table_.size() ? table_.data() : slot;
}

// The queue has two halves. The one that has just filled is left to wait while the other is filled
// again, by which time its slots have come from memory.
[[gnu::noinline]] void FoldTable::EmptyQueue() {
  const size_t half_bytes = kMostInBatch * queued_bytes();
  const bool wraps = filling_ != queue_start();
  for (size_t i = kFetchLag; wraps && i != 0; --i) {
    Fetch(Load<char*>(queue_cursor_ - i * queued_bytes()));
  }
  FoldBatch(std::exchange(waiting_, {filling_, queue_cursor_}));
  filling_ = queue_cursor_ = queue_start() + (wraps ? 0 : half_bytes);
  queue_end_ = filling_ + half_bytes;
  if (RoomForKeys() >= 2 * kMostInBatch) return;
  FoldQueued();
  OpenQueue();
}

void FoldTable::FoldQueued() {
  FoldBatch(std::exchange(waiting_, {}));
  FoldBatch({filling_, std::exchange(queue_cursor_, filling_)});
}

// Each pass looks at one slot for every key that is left, so that their waits for memory overlap.
// None has a branch on what it finds there, which the processor could not predict. The values of a
// key stay in order.
void FoldTable::FoldBatch(std::string_view queued) {
  struct Search {
    char* slot;
    const char* filled;  // What the slot would hold.
  };
  std::array<Round::Folding, kMostInBatch + 1> foldings;
  std::array<Search, kMostInBatch + 1> searches, fills;
  size_t found = 0, left = 0, added = 0;
  const size_t slot_bytes = slot_bytes_;
  std::array<const char*, kMostInBatch + 1> missed;
  for (const char* at = queued.begin(); at != queued.end(); at += sizeof(char*) + slot_bytes) {
    char* const slot = Load<char*>(at);
    const size_t is_there = HasTag(slot, Load<Tag>(at + sizeof slot));
    foldings[found] = {slot + sizeof(Tag), at + sizeof slot + sizeof(Tag)};
    missed[left] = at;
    found += is_there;
    left += 1 - is_there;
  }
  for (size_t i = 0; i < left; ++i)
    searches[i] = {Load<char*>(missed[i]), missed[i] + sizeof(char*)};
  char* const first = table_.data();
  const char* const end = first + table_.size();
  while (left != 0) {
    for (const auto [slot, filled] : std::span(searches.data(), std::exchange(left, 0))) {
      __builtin_prefetch(slot + 2 * kCacheLineBytes);
      const auto tag = Load<Tag>(filled);
      const auto held = Load<Tag>(slot);
      const size_t is_free = held.high == 0, is_there = HasTag(slot, tag);
      // The tag of a free slot is all zeros.
      Store(slot, held.low | (tag.low & (0 - is_free)));
      Store(slot + 8, held.high | (tag.high & (0 - is_free)));
      fills[added] = {slot, filled};
      foldings[found] = {slot + sizeof tag, filled + sizeof tag};
      searches[left] = {slot + slot_bytes == end ? first : slot + slot_bytes, filled};
      added += is_free;
      found += is_there;
      left += 1 - is_free - is_there;
    }
  }
  for (const auto [slot, filled] : std::span(fills.data(), added))
    CopySlot(slot, filled, slot_bytes);
  keys_ += added;
  folds_ += found;
  round_.fold_in_place({foldings.data(), found});
}

// Until the queue is folded, no slot may move and no other key be added. REQUIRES: it is empty.
void FoldTable::OpenQueue() {
  filling_ = queue_cursor_ = queue_start();
  queue_end_ = queue_cursor_ + MakeRoomForKeys(0) * queued_bytes();
}

[[gnu::flatten]] void FoldTable::Add(std::string_view records) {
  const size_t value_bytes = round_.value_bytes;
  long_records_.clear();
  for (const char* at = records.begin(); at != records.end();) {
    const RawRecord record = ReadRecord(at);
    const std::string_view whole(at, record.end());
    at = record.end();
    if (record.key.size() <= Tag::kMaxKeyBytes) [[likely]] {
      Queue(Tag::Of(record.key), value_bytes, [&](char* to) {
        // Word by word, since the queue's next bytes may be in use.
        for (size_t i = 0; i < value_bytes; i += 8) std::memcpy(to + i, record.value.data() + i, 8);
      });
    } else if (whole.size() > kMostLongBytes) {
      hooks_.next().Add(whole);
    } else {
      long_records_.push_back(record);
    }
  }
  if (!long_records_.empty()) AddLongRecords();
}

[[gnu::noinline]] void FoldTable::AddLongRecords() {
  FoldQueued();
  std::array<uint64_t, kMostInBatch> hashes;
  std::array<Round::Folding, kMostInBatch> foldings;
  for (std::span rest(long_records_); !rest.empty();) {
    const size_t room = std::min(MakeRoomForKeys(kMostLongBytes), rest.size());
    size_t count = 0;
    for (size_t bytes = 0; count < room && (bytes += rest[count].key.size()) <= kMostLongBytes;
         ++count) {
      hashes[count] = XXH3_64bits(rest[count].key.data(), rest[count].key.size());
      Fetch(Home(hashes[count], slot_bytes_));
    }
    size_t found = 0;
    for (size_t i = 0; i < count; ++i) {
      if (char* held = FindOrAddLongKey(hashes[i], rest[i]))
        foldings[found++] = {held, rest[i].value.data()};
    }
    round_.fold_in_place({foldings.data(), found});
    folds_ += found;
    rest = rest.subspan(count);
  }
  OpenQueue();
}

// Returns the value held for the key; or null, having added the record.
char* FoldTable::FindOrAddLongKey(uint64_t hash, const RawRecord& record) {
  char* slot = Home(hash, slot_bytes_);
  for (; !IsFree(slot); slot = After(slot)) {
    if (Load<uint64_t>(slot) == hash && KeyIn(slot) == record.key) return slot + sizeof(Tag);
  }
  Fill(slot, {hash, kLongKey << 56 | record.key.size() << 32 | long_key_bytes_},
       record.value.data());
  long_key_bytes_ += record.key.copy(long_keys_.data() + long_key_bytes_, record.key.size());
  return nullptr;
}

size_t FoldTable::RoomForKeys() const {
  const bool stays_sparse = slots_ < most_slots_ && slots_ < kLargeSlots;
  return (stays_sparse ? slots_ / 2 : slots_ / 4 * 3) - keys_;
}

// Returns how many keys the next batch may have.
size_t FoldTable::MakeRoomForKeys(size_t long_key_bytes) {
  if (RoomForKeys() < 2 * kMostInBatch && slots_ < most_slots_) Grow();
  if (RoomForKeys() < kMostInBatch / 2 || long_key_bytes_ + long_key_bytes > long_keys_.size()) {
    if (hooks_.is_full) hooks_.is_full();
    Drain();
  }
  return std::min(RoomForKeys(), kMostInBatch);
}

void FoldTable::Fill(char* slot, Tag tag, const char* value) {
  Store(slot, tag);
  std::memcpy(slot + sizeof tag, value, round_.value_bytes);
  ++keys_;
}

std::string_view FoldTable::KeyIn(const char* slot) const {
  const auto tag = Load<Tag>(slot);
  if (!IsLong(tag)) return {slot, (tag.high >> 56) - 1};
  return {long_keys_.data() + static_cast<uint32_t>(tag.high), tag.high >> 32 & 0xFF'FFFF};
}

void FoldTable::Allocate(size_t slots) {
  slots_ = slots;
  const size_t bytes = slots_ * slot_bytes_;
  table_ = Pages(bytes, bytes < Pages::kHugeBytes ? Pages::Size::kSmall : Pages::Size::kHuge);
  first_slot_ = table_.data();
}

// Growing moves every key, and pushes some of the commonest out of their first slots. So a small
// table makes room at once for all the keys to come, were they to keep up their pace.
size_t FoldTable::NextSlots() const {
  const double fraction = hooks_.fraction_taken ? hooks_.fraction_taken() : 0.25;
  const double factor = slots_ < kLargeSlots ? 1 / std::clamp(fraction, 1 / kMostGrowth, 0.5) : 2;
  const auto wanted = static_cast<size_t>(static_cast<double>(slots_) * factor);
  return wanted > most_slots_ / 2 ? most_slots_ : wanted;
}

void FoldTable::Grow() {
  const size_t slots = NextSlots();
  if (hooks_.will_grow) hooks_.will_grow(slots);
  if (keys_ == 0) return;
  Pages old = std::move(table_);
  Allocate(slots);
  TakeKeys(old, slot_bytes_, [&](const char* from) {
    const auto tag = Load<Tag>(from);
    char* to = Home(IsLong(tag) ? tag.low : tag.Hash(), slot_bytes_);
    while (!IsFree(to)) to = After(to);
    CopySlot(to, from, slot_bytes_);
  });
}

std::pair<uint64_t, uint64_t> FoldTable::RangeOfNumbers() const {
  uint64_t least = UINT64_MAX, most = 0;
  for (size_t at = 0; at != table_.size(); at += slot_bytes_) {
    if (IsFree(table_.data() + at)) continue;
    const uint64_t number = DenseTable::NumberOf(KeyIn(table_.data() + at));
    least = std::min(least, number);
    most = std::max(most, number);
  }
  return {least, most};
}

template <class Visit>
MR_INLINE inline void FoldTable::TakeAll(Visit visit) {
  FoldQueued();
  if (keys_ != 0) {
    TakeKeys(table_, slot_bytes_,
             [&](const char* slot) { visit(KeyIn(slot), slot + sizeof(Tag)); });
  }
  keys_ = folds_ = long_key_bytes_ = 0;
  OpenQueue();
}

void FoldTable::MoveTo(DenseTable& dense) {
  TakeAll([&, value_bytes = round_.value_bytes](std::string_view key, const char* value) {
    dense.Queue(DenseTable::NumberOf(key), value_bytes,
                [&](char* to) { std::memcpy(to, value, value_bytes); });
  });
}

void FoldTable::Drain() {
  Collector& next = hooks_.next();
  TakeAll([&, value_bytes = round_.value_bytes](std::string_view key, const char* value) {
    char* to = next.Reserve(mr::internal::RecordBytes(key.size(), value_bytes));
    to = mr::internal::WriteRecordHeader(to, key.size(), value_bytes);
    key.size() <= sizeof(Tag) ? std::memcpy(to, key.data(), sizeof(Tag))
                              : std::memcpy(to, key.data(), key.size());
    mr::internal::CopyWithSlack(to + key.size(), value, value_bytes);
    next.Commit(to + key.size() + value_bytes);
  });
}

void FoldTable::DrainAndFit() {
  const bool is_too_large = slots_ > FirstSlots() && keys_ < slots_ / 32;
  Drain();
  if (is_too_large) Allocate(FirstSlots());
}

}  // namespace millrace
