#include "engine/sort/partitioner.h"

#include <algorithm>

#include "engine/failure.h"

namespace millrace {
namespace {

// The more buckets, the smaller a reducer's table; but a mapper writes to all of them at once. So a
// partition has 128 while that makes few in all, and then 32 until that makes too many.
uint32_t BucketsEach(uint32_t partitions) {
  return std::max(std::min(1024 / partitions, 128U), std::clamp(8192 / partitions, 1U, 32U));
}

}  // namespace

Partitioner::Partitioner(const Round& round, uint32_t count, std::string_view cut_points)
    : round_(round),
      order_(round),
      count_(count),
      buckets_each_(BucketsEach(std::max(count, 1U))),
      bin_bits_(round.leads_bucket != nullptr ? 1 : 0) {
  const auto& prefix = round.partition_by ? round.partition_by : round.group_by;
  if (round.is_one_of_many && prefix && prefix->encode_alone != nullptr) joinable_ = &*prefix;
  const std::string_view cuts = cut_records_.Assign(cut_points);
  for (const char* at = cuts.begin(); at < cuts.end(); at = ReadRecord(at).end()) {
    cuts_.push_back(at);
  }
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
  const std::string_view cut = ReadRecord(cuts_[partition]).key;
  if (order_.CompareKeys(key, cut) >= 0) return false;
  if (cuts_by_bytes()) return true;
  // The cut is some key of a group, all of which goes to the next partition.
  return round_.partition_by ? DecidingBytes(key) != DecidingBytes(cut)
                             : !order_.SameGroup(key, cut);
}

}  // namespace millrace
