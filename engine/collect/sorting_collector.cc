#include "engine/collect/sorting_collector.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "common/system/crash_point.h"

namespace millrace {
namespace {

constexpr size_t kFirstPruneBytes = 512 * kKiB;

}  // namespace

SortingCollector::SortingCollector(const Round& round, const Partitioner& partitioner,
                                   size_t capacity_bytes, size_t max_record_bytes, Spill spill)
    : Collector(max_record_bytes),
      buffer_(round, partitioner, capacity_bytes),
      capacity_bytes_(capacity_bytes),
      limit_bytes_(capacity_bytes),
      spill_(std::move(spill)) {}

void SortingCollector::Finish() { SpillAll(); }

void SortingCollector::SpillAll() {
  AdmitEmitted();
  if (!buffer_.empty()) SortingCollector::FreeSpace(0);
}

void SortingCollector::Shrink(size_t /*size*/) {
  SpillAll();
  buffer_.Release();
  capacity_bytes_ /= kShrinkFactor;
  limit_bytes_ = std::min(limit_bytes_, capacity_bytes_);
}

SortBuffer::Stream SortingCollector::SortInPlace() {
  AdmitEmitted();
  buffer_.Sort();
  return buffer_.All();
}

void SortingCollector::FreeSpace(size_t /*size*/) {
  buffer_.Sort();
  spill_(buffer_);
  buffer_.Clear();
  if (has_shrunk()) buffer_.Release();
  CrashPoint("spill");
}

void SortingCollector::MakeRoom(size_t size) {
  CheckRecordSize(size);
  AdmitEmitted();
  if (std::exchange(holds_large_record_, IsLarge(size)) || IsLarge(size)) SpillAll();
  std::span<char> room;
  while ((room = buffer_.Room(size, limit_bytes_)).empty()) FreeSpace(size);
  room_ = cursor_ = room.data();
  limit_ = cursor_ + room.size();
}

void SortingCollector::AdmitEmitted() {
  limit_ = nullptr;
  const char* const end = std::exchange(cursor_, nullptr);
  if (end == nullptr) return;
  if (watcher_) watcher_({room_, end});
  buffer_.Admit(end);
}

SortingCollector::Spill SpillToRuns(const Round& round, RunWriter& writer,
                                    const Reduction::OnFullGroup& on_full) {
  return [&round, &writer, on_full](const SortBuffer& buffer) {
    buffer.ForEachPartition([&](uint32_t partition, RecordStream& records) {
      if (buffer.size() == 1) return writer.Append(partition, records);
      Reduction reduced(records, round, Reduction::Side::kMap, on_full);
      writer.Append(partition, reduced);
    });
  };
}

PruningCollector::PruningCollector(const Round& round, const Partitioner& partitioner,
                                   size_t capacity_bytes, size_t max_record_bytes,
                                   RunWriter& writer, const Reduction::OnFullGroup& on_full)
    : SortingCollector(round, partitioner, capacity_bytes, max_record_bytes,
                       SpillToRuns(round, writer, on_full)),
      round_(round),
      on_full_(on_full) {
  limit_bytes_ = std::min(kFirstPruneBytes, capacity_bytes / 2);
}

void PruningCollector::FreeSpace(size_t size) {
  if (limit_bytes_ == capacity_bytes_) return SortingCollector::FreeSpace(size);

  buffer_.Sort();
  kept_.clear();
  buffer_.ForEachPartition([&](uint32_t /*partition*/, RecordStream& records) {
    Reduction pruned(records, round_, Reduction::Side::kMap, on_full_);
    for (Batch batch; !(batch = pruned.Next()).empty();) {
      for (const char* record : batch) kept_.append(record, ReadRecord(record).end());
    }
  });
  buffer_.Replace(kept_);

  limit_bytes_ = std::max(limit_bytes_, 3 * (buffer_.used_bytes() + size));
  // From here on, pruning would need more memory beside the buffer than it has to spare.
  if (limit_bytes_ > capacity_bytes_ / 2) {
    limit_bytes_ = capacity_bytes_;
    std::string().swap(kept_);
  }
}

}  // namespace millrace
