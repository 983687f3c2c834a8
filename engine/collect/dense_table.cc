#include "engine/collect/dense_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "common/limits.h"
#include "common/system/crash_point.h"

namespace millrace {
namespace {

using mr::internal::Load;
using mr::internal::Store;
using mr::internal::SwapBytes;

constexpr size_t kMostQueued = 128;
// A batch of larger values would no longer stay in the nearest cache.
constexpr size_t kMostValueBytes = mr::internal::kSlack;

// How far a key's bytes are from the top of a word.
size_t ShiftOf(size_t key_bytes) { return 64 - 8 * key_bytes; }

// The reverse of NumberOf. It writes a whole word.
void WriteKeyOf(char* to, uint64_t number, size_t key_bytes) {
  Store(to, SwapBytes(number << ShiftOf(key_bytes)));
}

}  // namespace

// Gives the records at some indexes of the table.
class DenseTable::Records final : public RecordStream {
 public:
  Records(const DenseTable& table, std::span<const uint32_t> indexes)
      : table_(table), indexes_(indexes) {}

  Batch Next() override {
    const size_t key_bytes = table_.round_.key_bytes, value_bytes = table_.round_.value_bytes;
    const size_t count = std::min(indexes_.size(), kBatchRecords);
    const uint64_t first = table_.first_;
    const char* const values = table_.values_;
    char* to = bytes_.data();
    for (size_t i = 0; i < count; ++i) {
      const size_t index = indexes_[i];
      __builtin_prefetch(values + indexes_[std::min(i + 64, indexes_.size() - 1)] * value_bytes);
      batch_[i] = to;
      to = mr::internal::WriteRecordHeader(to, key_bytes, value_bytes);
      WriteKeyOf(to, first + index, key_bytes);
      mr::internal::CopyWithSlack(to + key_bytes, values + index * value_bytes, value_bytes);
      to += key_bytes + value_bytes;
    }
    indexes_ = indexes_.subspan(count);
    return {batch_.data(), count};
  }

 private:
  static constexpr size_t kMostRecordBytes =
      mr::internal::kShortHeaderBytes + kMaxKeyBytes + kMostValueBytes;

  const DenseTable& table_;
  std::span<const uint32_t> indexes_;
  std::array<const char*, kBatchRecords> batch_;
  std::array<char, kBatchRecords * kMostRecordBytes + mr::internal::kSlack> bytes_;
};

bool DenseTable::Suits(const Round& round) {
  return round.key_bytes != 0 && round.key_bytes <= kMaxKeyBytes &&
         round.value_bytes <= kMostValueBytes && KeyOrder(round).by_bytes() &&
         !round.partition_by_range && !round.combine_run && !round.has_buckets();
}

// Beside its value: its index and its partition while it is spilled, and its bit.
size_t DenseTable::BytesForEachKey(const Round& round) {
  return round.value_bytes + sizeof(uint32_t) + sizeof(uint16_t) + 1;
}

uint64_t DenseTable::NumberOf(std::string_view key) {
  return SwapBytes(Load<uint64_t>(key.data())) >> ShiftOf(key.size());
}

DenseTable::DenseTable(const Round& round, const Target& target, uint64_t least, uint64_t most,
                       uint64_t count)
    : round_(round),
      target_(target),
      memory_(count * round.value_bytes, Pages::Size::kHuge),
      filled_(count / 8 + sizeof(uint64_t), Pages::Size::kSmall),
      queue_(2 * kMostQueued * (sizeof(uint64_t) + round.value_bytes), Pages::Size::kSmall) {
  // The range must not wrap around, or its keys would be out of order.
  const uint64_t margin = (count - 1 - (most - least)) / 2;
  first_ = std::min(least - std::min(least, margin), UINT64_MAX - (count - 1));
  count_ = count;
  values_ = memory_.data();
  filling_ = queue_cursor_ = queue_.data();
  queue_end_ = filling_ + queue_.size() / 2;
}

// The queue has two halves, as that of a FoldTable has.
void DenseTable::EmptyQueue() {
  FoldBatch(std::exchange(waiting_, {filling_, queue_cursor_}));
  filling_ = queue_cursor_ =
      filling_ == queue_.data() ? queue_.data() + queue_.size() / 2 : queue_.data();
  queue_end_ = filling_ + queue_.size() / 2;
}

// The processor cannot predict whether a key is new, so there is no branch on that.
void DenseTable::FoldBatch(std::string_view queued) {
  std::array<Round::Folding, kMostQueued + 1> foldings, fills;
  size_t found = 0, added = 0;
  const size_t value_bytes = round_.value_bytes;
  char* const values = values_;
  auto* const filled = reinterpret_cast<uint64_t*>(filled_.data());
  for (const char* at = queued.begin(); at != queued.end(); at += sizeof(uint64_t) + value_bytes) {
    const auto index = Load<uint64_t>(at);
    const uint64_t word = filled[index / 64];
    const size_t is_there = word >> index % 64 & 1;
    filled[index / 64] = word | uint64_t{1} << index % 64;
    char* const place = values + index * value_bytes;
    foldings[found] = {place, at + sizeof index};
    fills[added] = {place, at + sizeof index};
    found += is_there;
    added += 1 - is_there;
  }
  for (const auto [into, value] : std::span(fills.data(), added)) {
    if (value_bytes < 8 || value_bytes > 16) {
      std::memcpy(into, value, value_bytes);
      continue;
    }
    std::memcpy(into, value, 8);
    std::memcpy(into + value_bytes - 8, value + value_bytes - 8, 8);
  }
  round_.fold_in_place({foldings.data(), found});
}

template <class Visit>
MR_INLINE inline void DenseTable::ForEachIndex(Visit visit) const {
  for (size_t start = 0; start < count_; start += 64) {
    for (auto bits = Load<uint64_t>(filled_.data() + start / 8); bits != 0; bits &= bits - 1) {
      visit(static_cast<uint32_t>(start + std::countr_zero(bits)));
    }
  }
}

[[gnu::flatten]] void DenseTable::Spill() {
  FoldBatch(waiting_);
  FoldBatch({filling_, queue_cursor_});

  // A counting sort by partition, which leaves the indexes of each in order.
  const Partitioner& partitioner = target_.partitioner;
  static_assert(kMaxReducers <= UINT16_MAX);
  const Pages partitions(count_ * sizeof(uint16_t), Pages::Size::kHuge);
  std::vector<uint32_t> starts(partitioner.count() + 1);
  auto* next = reinterpret_cast<uint16_t*>(partitions.data());
  std::array<char, mr::internal::kSlack> key = {};
  ForEachIndex([&, key_bytes = round_.key_bytes](uint32_t index) {
    WriteKeyOf(key.data(), first_ + index, key_bytes);
    const uint32_t partition =
        partitioner.by_record() ? partitioner.Of({key.data(), key_bytes}) : 0;
    *next++ = static_cast<uint16_t>(partition);
    ++starts[partition + 1];
    mr::internal::Pulse();
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Pages sorted(starts.back() * sizeof(uint32_t), Pages::Size::kHuge);
  auto* const indexes = reinterpret_cast<uint32_t*>(sorted.data());
  std::vector<uint32_t> ends = starts;
  next = reinterpret_cast<uint16_t*>(partitions.data());
  ForEachIndex([&](uint32_t index) { indexes[ends[*next++]++] = index; });

  // From the last partition to the first, as SortBuffer::ForEachPartition explains.
  for (uint32_t partition = partitioner.count(); partition-- != 0;) {
    Records records(*this, {indexes + starts[partition], indexes + ends[partition]});
    target_.writer.Append(partition, records);
  }
  CrashPoint("spill");
}

}  // namespace millrace
