// Reads the runs of a BucketCollector.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <queue>
#include <vector>

#include "engine/sort/partitioner.h"
#include "engine/sort/record_stream.h"
#include "engine/sort/run_readers.h"
#include "engine/sort/run_writer.h"
#include "mr/internal/ports.h"

namespace millrace {

// Gives the blocks of one partition's runs, a bin at a time, and within a bin in the order of their
// maps. It holds one block, however many runs there are.
class BucketBlocks {
 public:
  struct Block {
    std::string_view records;  // With kSlack. None at the end.
    uint32_t bin = 0;
    bool starts_bucket = false;
    const RunReader* reader = nullptr;
  };

  BucketBlocks(std::vector<StoredRun> runs, const Partitioner& partitioner);

  // It lasts until the next call.
  Block Next();
  // Instead of Next: writes them all as one run.
  void WriteTo(RunWriter& writer, uint32_t partition);
  double fraction_read() const { return readers_.fraction_read(); }

 private:
  using Place = std::pair<uint32_t, size_t>;  // A bin, and an index in readers_.

  void Wait(size_t reader);

  const std::vector<StoredRun> runs_;
  const Partitioner& partitioner_;
  RunReaders readers_;
  std::priority_queue<Place, std::vector<Place>, std::greater<>> waiting_;
  std::optional<uint32_t> bucket_;  // Of the last block.
};

// Whether a map may deal into buckets what its Combine cannot fold, for the reducer's to fold.
inline bool MayFoldInBuckets(const Round& round) {
  return round.fold_in_place && !round.has_buckets() && !round.combine_run &&
         !round.partition_by_range;
}

// Removes those that are in buckets, and returns them. The rest are sorted. It reads their headers
// only if the round may have both kinds.
std::vector<StoredRun> TakeRunsInBuckets(const Round& round, std::vector<StoredRun>& runs);

// Hands those blocks to job code, with each bucket as a group.
class BucketRecords final : public mr::internal::RecordPort {
 public:
  // `on_block` is called after each is read.
  BucketRecords(BucketBlocks& blocks, std::function<void()> on_block)
      : blocks_(blocks), on_block_(std::move(on_block)) {}

  std::string_view KeepGroupKey() override { return group_key_ = kept_group_key_.Keep(group_key_); }

 private:
  bool Refill() override;

  BucketBlocks& blocks_;
  const std::function<void()> on_block_;
  BucketBlocks::Block unread_;
  std::array<const char*, kBatchRecords> batch_;
  std::array<uint8_t, kBatchRecords> starts_ = {};
  PaddedBytes kept_group_key_;
};

}  // namespace millrace
