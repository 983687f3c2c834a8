#include "engine/sort/partitioner.h"

#include <algorithm>

#include "engine/failure.h"
#include "engine/sort/record_stream.h"

namespace millrace {
namespace {

// The more buckets, the smaller a combiner's table; but a mapper writes to all of them at once.
constexpr uint32_t kMostBucketsInAll = 1024, kMostBucketsEach = 128;

}  // namespace

Partitioner::Partitioner(const Definition& job, uint32_t count, std::string_view cut_points)
    : job_(job),
      order_(job),
      count_(count),
      buckets_each_(std::clamp(kMostBucketsInAll / std::max(count, 1U), 1U, kMostBucketsEach)) {
  ForEachRecord(cut_records_.Assign(cut_points),
                [&](const RawRecord& cut) { cuts_.push_back(cut.key); });
}

uint32_t Partitioner::ByJobCode(std::string_view key) const {
  const int64_t partition = job_.partition(key, static_cast<int>(count_));
  if (partition < 0 || partition >= count_) {
    FailJob("PartitionWith returned " + std::to_string(partition) + ": want 0 to " +
            std::to_string(count_ - 1));
  }
  return static_cast<uint32_t>(partition);
}

bool Partitioner::WithinRange(std::string_view key, uint32_t partition) const {
  if (partition >= cuts_.size()) return true;
  const std::string_view cut = cuts_[partition];
  if (order_.CompareKeys(key, cut) >= 0) return false;
  if (cuts_by_bytes()) return true;
  // The cut is some key of a group, all of which goes to the next partition.
  return job_.partition_by ? DecidingBytes(key) != DecidingBytes(cut) : !order_.SameGroup(key, cut);
}

}  // namespace millrace
