#include "engine/sort/partitioner.h"

#include <algorithm>

#include "engine/failure.h"
#include "engine/sort/record_stream.h"

namespace millrace {
namespace {

// The more buckets, the smaller a combiner's table; but a mapper writes to all of them at once.
constexpr uint32_t kMostBucketsInAll = 1024, kMostBucketsEach = 128;

}  // namespace

Partitioner::Partitioner(const Round& round, uint32_t count, std::string_view cut_points)
    : round_(round),
      order_(round),
      count_(count),
      buckets_each_(std::clamp(kMostBucketsInAll / std::max(count, 1U), 1U, kMostBucketsEach)) {
  const auto& prefix = round.partition_by ? round.partition_by : round.group_by;
  if (round.is_one_of_many && prefix && prefix->encode_alone != nullptr) joinable_ = &*prefix;
  ForEachRecord(cut_records_.Assign(cut_points),
                [&](const RawRecord& cut) { cuts_.push_back(cut.key); });
}

uint32_t Partitioner::ByJobCode(std::string_view key) const {
  const int64_t partition = round_.partition(key, static_cast<int>(count_));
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
  return round_.partition_by ? DecidingBytes(key) != DecidingBytes(cut)
                             : !order_.SameGroup(key, cut);
}

}  // namespace millrace
