#include "engine/sort/sort_buffer.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"

namespace millrace {
namespace {

// Records are indexed this often, while they are still in the nearest caches.
constexpr size_t kWindowBytes = 32 * kKiB;
// A room may be filled with empty records, each of which needs its entries.
constexpr size_t kMostUsedForEachByte =
    1 + SortBuffer::kBytesToSortOne / mr::internal::kShortHeaderBytes;
// Keeps the entries clear of what a writer of records may scribble past the room. It also holds the
// entries of a last room that EmitInPlace asked for as one short record's, and many small ones
// fill.
constexpr size_t kGapBytes =
    4 * mr::internal::kSlack +
    (mr::internal::kShortHeaderBytes + mr::internal::kLongRecord) * kMostUsedForEachByte;

}  // namespace

SortBuffer::Stream::Stream(const SortBuffer& buffer, std::span<const SortEntry> entries)
    : base_(buffer.memory_.data()),
      entries_(entries),
      // Readers copy whole words, and so look a little past a record.
      fetched_bytes_(
          std::min(buffer.record_bytes_ / (buffer.count_ + 1) + 16, 4 * kCacheLineBytes)) {}

// Sorted records lie all over their buffer, and memory answers more slowly than the caller works.
// So each batch starts to fetch the records of the next.
Batch SortBuffer::Stream::Next() {
  const size_t count = std::min(entries_.size(), kBatchRecords);
  const size_t horizon = std::min(entries_.size(), 2 * kBatchRecords);
  const size_t last_byte = fetched_bytes_ - 1;
  for (size_t i = std::exchange(fetched_, horizon - count); i < horizon; ++i) {
    const char* const record = base_ + entries_[i].offset();
    // To the second cache, which allows more at once.
    for (size_t at = 0; at < last_byte; at += kCacheLineBytes)
      __builtin_prefetch(record + at, 0, 2);
    __builtin_prefetch(record + last_byte, 0, 2);
  }
  for (size_t i = 0; i < count; ++i) {
    batch_[i] = base_ + entries_[i].offset();
    // A processor may drop prefetches. Here the loads that must then wait at least do so together.
    const volatile char* const record = batch_[i];
    for (size_t at = 0; at < last_byte; at += kCacheLineBytes) static_cast<void>(record[at]);
    static_cast<void>(record[last_byte]);
  }
  entries_ = entries_.subspan(count);
  return {batch_.data(), count};
}

SortBuffer::SortBuffer(const Round& round, const Partitioner& partitioner, size_t capacity_bytes)
    : order_(round),
      partitioner_(partitioner),
      // Beyond its capacity lies room for one record of any size; it is touched only by such a one.
      memory_(capacity_bytes + kMaxRecordBytes + kMiB,
              capacity_bytes < 16 * kMiB ? Pages::Size::kSmall : Pages::Size::kHuge) {
  auto* const start = reinterpret_cast<SortEntry*>(memory_.data());
  block_end_ = start + (capacity_bytes + kGapBytes) / sizeof(SortEntry);
  entries_end_ = std::min(block_end_, start + Pages::kHugeBytes / sizeof(SortEntry));
}

void SortBuffer::WidenFor(size_t bytes) {
  if (entries_end_ >= block_end_ || bytes + kGapBytes <= Pages::kHugeBytes) return;
  std::ranges::copy_backward(entries(), block_end_);
  entries_end_ = block_end_;
}

std::span<char> SortBuffer::Room(size_t size, size_t limit) {
  const size_t free = limit - std::min(limit, used_bytes());
  const size_t safe = free / kMostUsedForEachByte;
  WidenFor(used_bytes() + std::max(size, kWindowBytes) * kMostUsedForEachByte);
  char* const next = memory_.data() + record_bytes_;
  if (size <= safe) return {next, std::clamp(kWindowBytes, size, safe)};
  if (size + kBytesToSortOne <= free) return {next, size};
  if (!empty()) return {};
  const size_t entries_end = (size + kBytesToSortOne + kGapBytes) / sizeof(SortEntry);
  entries_end_ = std::max(entries_end_, reinterpret_cast<SortEntry*>(next) + entries_end);
  return {next, size};
}

void SortBuffer::Admit(const char* end) {
  if (end == memory_.data()) return;
  if (empty() && order_.by_bytes()) {
    shared_bytes_ = sizeof(KeyHead);
    ShareLess(memory_.data(), end);
  }
  // It starts over at most sixteen times.
  for (const char* stop; (stop = Index(end)) != end; Clear()) ShareLess(stop, end);
}

void SortBuffer::ShareLess(const char* from, const char* end) {
  const std::string_view first = ReadRecord(memory_.data()).key;
  ForEachRecord({from, end}, [&](const RawRecord& record) {
    const std::string_view shared = first.substr(0, shared_bytes_);
    shared_bytes_ =
        static_cast<size_t>(std::ranges::mismatch(shared, record.key).in1 - first.begin());
  });
}

const char* SortBuffer::Index(const char* end) {
  const size_t partition_bytes = partitioner_.entry_bytes();
  if (partition_bytes == 1) return Index<1, false>(end);
  if (partition_bytes == 2) return Index<2, false>(end);
  return order_.by_bytes() && shared_bytes_ == 0 ? Index<0, true>(end) : Index<0, false>(end);
}

template <size_t kPartitionBytes, bool kWholeKeys>
const char* SortBuffer::Index(const char* end) {
  const char* const base = memory_.data();
  SortEntry* entry = entries().data();
  const bool by_bytes = order_.by_bytes();
  const size_t skip = shared_bytes_;
  const KeyHead shared = LoadPadded(ReadRecord(base).key.data(), skip);
  const char* at = base + record_bytes_;
  while (at != end) {
    const RawRecord record = ReadRecord(at);
    std::string_view key = record.key;
    if constexpr (!kWholeKeys) {
      if (key.size() < skip || LoadPadded(key.data(), skip) != shared) break;
      key = {key.data() + skip, by_bytes ? key.size() - skip : 0};
    }
    const auto offset = static_cast<uint32_t>(at - base);
    if constexpr (kPartitionBytes == 0) {
      *--entry = SortEntry::Of(key, offset);
    } else {
      *--entry = SortEntry::InPartition<kPartitionBytes>(partitioner_.Of(record.key), key, offset);
    }
    at = record.end();
  }
  record_bytes_ = static_cast<size_t>(at - base);
  count_ = static_cast<size_t>(entries_end_ - entry);
  return at;
}

void SortBuffer::Replace(std::string_view records) {
  Clear();
  WidenFor(records.size() * kMostUsedForEachByte);
  Admit(memory_.data() + records.copy(memory_.data(), records.size()));
}

void SortBuffer::Sort() {
  SortEntries(entries(), entries().data() - count_, memory_.data(), partitioner_.entry_bytes(),
              shared_bytes_, order_);
}

// Records that equal a cut may go to the partition on either side of it, or of any cut that is the
// same. They are dealt to those in turn, counting on from the earlier spills. So two attempts at a
// map give each partition the same number of them, wherever their spills fall.
void SortBuffer::ForEachPartitionOfSplitGroups(const Visit& visit) const {
  const std::span<const char* const> cuts = partitioner_.cuts();
  const std::span<const SortEntry> all = entries();
  const auto record_of = [&](const SortEntry& entry) { return memory_.data() + entry.offset(); };
  const auto before = [&](const char* a, const char* b) { return order_.Before(a, b); };
  dealt_.resize(cuts.size());
  std::vector<size_t> starts = {0};
  for (size_t first = 0, last; first < cuts.size(); first = last) {
    for (last = first + 1; last < cuts.size() && !before(cuts[first], cuts[last]);) ++last;
    const auto equal = std::ranges::equal_range(all, cuts[first], before, record_of);
    const uint64_t hands = last - first + 1;
    const uint64_t earlier = std::exchange(dealt_[first], dealt_[first] + equal.size());
    for (uint64_t hand = 1; hand < hands; ++hand) {
      // How many of `count` records go to the hands before this one.
      const auto share = [&](uint64_t count) {
        return count / hands * hand + std::min(count % hands, hand);
      };
      starts.push_back(static_cast<size_t>(equal.begin() - all.begin()) + share(dealt_[first]) -
                       share(earlier));
    }
  }
  for (size_t end = all.size(); !starts.empty(); starts.pop_back()) {
    if (starts.back() == end) continue;
    Stream stream(*this, all.subspan(starts.back(), end - starts.back()));
    visit(static_cast<uint32_t>(starts.size() - 1), stream);
    end = starts.back();
  }
}

void SortBuffer::ForEachPartition(const Visit& visit) const {
  if (partitioner_.splits_groups()) return ForEachPartitionOfSplitGroups(visit);
  std::span<const SortEntry> rest = entries();
  for (uint32_t partition = partitioner_.count() - 1; !rest.empty(); --partition) {
    const auto is_earlier = [&](const SortEntry& entry) {
      if (partition == 0) return false;
      if (partitioner_.by_record()) return entry.partition(partitioner_.entry_bytes()) < partition;
      const std::string_view key = ReadRecord(memory_.data() + entry.offset()).key;
      return partitioner_.WithinRange(key, partition - 1);
    };
    if (is_earlier(rest.back())) continue;
    // Doubling steps, since with many partitions the start is near and each look is a cache miss.
    size_t known = 1;
    while (2 * known <= rest.size() && !is_earlier(rest[rest.size() - 2 * known])) known *= 2;
    const auto unknown = rest.last(std::min(2 * known - 1, rest.size()));
    const std::span own(std::ranges::partition_point(unknown, is_earlier), unknown.end());
    Stream stream(*this, own);
    visit(partition, stream);
    rest = rest.first(rest.size() - own.size());
  }
}

}  // namespace millrace
