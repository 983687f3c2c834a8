#include "engine/sort/sort_buffer.h"

#include <algorithm>

#include "common/limits.h"

namespace millrace {
namespace {

// Records are indexed this often, while they are still in the nearest caches.
constexpr size_t kWindowBytes = 32 * kKiB;
// Keeps the entries clear of what a writer of records may scribble past the room.
constexpr size_t kGapBytes = 4 * mr::internal::kSlack;
// A room may be filled with empty records, each of which needs its entries.
constexpr size_t kMostUsedForEachByte =
    1 + SortBuffer::kBytesToSortOne / mr::internal::kShortHeaderBytes;

}  // namespace

Batch SortBuffer::Stream::Next() {
  const size_t count = std::min(entries_.size(), kBatchRecords);
  for (size_t i = 0; i < count; ++i) {
    batch_[i] = base_ + entries_[i].offset();
    __builtin_prefetch(batch_[i], 0, 2);       // To the second cache, which allows more at once.
    __builtin_prefetch(batch_[i] + 17, 0, 2);  // The last byte that LoadHead reads of a key.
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
  const char* const base = memory_.data();
  SortEntry* entry = entries().data();
  const bool by_bytes = order_.by_bytes();
  const size_t partition_bytes = partitioner_.entry_bytes();
  const size_t skip = shared_bytes_;
  const KeyHead shared = LoadPadded(ReadRecord(base).key.data(), skip);
  const char* at = base + record_bytes_;
  while (at != end) {
    const RawRecord record = ReadRecord(at);
    if (record.key.size() < skip || LoadPadded(record.key.data(), skip) != shared) break;
    const std::string_view key(record.key.data() + skip, by_bytes ? record.key.size() - skip : 0);
    const auto offset = static_cast<uint32_t>(at - base);
    *--entry = partition_bytes == 0 ? SortEntry::Of(key, offset)
               : partition_bytes == 1
                   ? SortEntry::InPartition<1>(partitioner_.Of(record.key), key, offset)
                   : SortEntry::InPartition<2>(partitioner_.Of(record.key), key, offset);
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

void SortBuffer::ForEachPartition(const std::function<void(uint32_t, RecordStream&)>& visit) const {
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
    Stream stream(memory_.data(), own);
    visit(partition, stream);
    rest = rest.first(rest.size() - own.size());
  }
}

}  // namespace millrace
