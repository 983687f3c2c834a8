#include "engine/collect/bucket_collector.h"

#include <algorithm>

#include "common/limits.h"
#include "common/system/crash_point.h"

namespace millrace {
namespace {

void Prefetch(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += kCacheLineBytes) __builtin_prefetch(&bytes[at]);
}

}  // namespace

BucketCollector::BucketCollector(const Partitioner& partitioner, size_t capacity_bytes,
                                 size_t max_record_bytes, RunWriter& writer)
    : WindowCollector(max_record_bytes),
      partitioner_(partitioner),
      writer_(writer),
      // Small enough that the chunks still open at a spill waste little of the buffer.
      chunk_bytes_(std::clamp<size_t>(capacity_bytes / partitioner.all_bins() / 8, 256, 4 * kKiB)),
      memory_(capacity_bytes, capacity_bytes < 4 * kMiB ? Pages::Size::kSmall : Pages::Size::kHuge),
      open_(partitioner.all_bins()),
      closed_(partitioner.all_bins()) {}

// They go past the window, which spares a copy, and would hold one of a large record for good.
void BucketCollector::Add(std::string_view records) {
  WindowCollector::Finish();
  Take(records);
}

void BucketCollector::Finish() {
  WindowCollector::Finish();
  Spill();
}

template <class BinOf>
MR_INLINE inline void BucketCollector::Deal(std::string_view records, BinOf bin_of) {
  Chunk* const chunks = open_.data();
  for (const char* at = records.begin(); at != records.end();) {
    const RawRecord record = ReadRecord(at);
    const auto size = static_cast<size_t>(record.end() - at);
    const uint32_t bin = bin_of(record.key);
    Chunk& chunk = chunks[bin];
    if (char* const to = chunk.cursor; size <= static_cast<size_t>(chunk.limit - to)) [[likely]] {
      chunk.cursor = to + size;
      // The processor cannot follow this many streams by itself. The bin's next copy ends here.
      __builtin_prefetch(to + size + mr::internal::kSlack);
      // A copy that reaches into the next cache line would have to fetch that too.
      size <= 16 ? void(std::memcpy(to, at, 16)) : mr::internal::CopyWithSlack(to, at, size);
    } else {
      AddToNewChunk(bin, {at, size});
    }
    at += size;
  }
}

[[gnu::flatten]] void BucketCollector::Take(std::string_view records) {
  partitioner_.WithBinOf([&](auto bin_of) { Deal(records, bin_of); });
}

void BucketCollector::Shrink(size_t /*size*/) {
  Spill();
  memory_ = Pages(memory_.size() / kShrinkFactor, Pages::Size::kSmall);
}

[[gnu::noinline]] void BucketCollector::AddToNewChunk(uint32_t bin, std::string_view record) {
  Close(bin);
  has_hot_key_ |= IsHot(bin);
  const size_t bytes = std::max(chunk_bytes_, record.size());
  if (used_bytes_ + bytes + mr::internal::kSlack > memory_.size()) {
    // It is spilled from where it lies, so that a record of any size needs no room here.
    closed_[bin].push_back(record);
    return Spill();
  }
  char* const begin = memory_.data() + used_bytes_;
  used_bytes_ += bytes + mr::internal::kSlack;
  open_[bin] = {begin, begin + record.copy(begin, record.size()), begin + bytes};
}

// Whether it has its own share of the buffer, and half a partition's more.
bool BucketCollector::IsHot(uint32_t bin) const {
  constexpr size_t kLeastChunks = 16;  // Fewer may be chance.
  const size_t chunks = closed_[bin].size();
  return chunks >= kLeastChunks &&
         chunks * chunk_bytes_ >
             used_bytes_ / partitioner_.all_bins() + used_bytes_ / partitioner_.count() / 2;
}

void BucketCollector::Close(uint32_t bin) {
  const Chunk chunk = std::exchange(open_[bin], {});
  if (chunk.begin != nullptr) closed_[bin].emplace_back(chunk.begin, chunk.cursor);
}

[[gnu::noinline]] void BucketCollector::Spill() {
  const uint32_t each = partitioner_.bins_each();
  // From the last partition to the first, as SortBuffer::ForEachPartition explains.
  for (uint32_t partition = partitioner_.count(); partition-- != 0;) {
    writer_.BeginRun(partition);
    for (uint32_t bin = partition * each; bin < (partition + 1) * each; ++bin) {
      Close(bin);
      const std::vector<std::string_view>& chunks = closed_[bin];
      for (size_t i = 0; i < chunks.size(); ++i) {
        if (i + 1 < chunks.size()) Prefetch(chunks[i + 1].substr(0, chunk_bytes_));
        writer_.Add(bin, chunks[i]);
      }
      closed_[bin].clear();
    }
    writer_.EndRun();
  }
  used_bytes_ = 0;
  CrashPoint("spill");
}

}  // namespace millrace
