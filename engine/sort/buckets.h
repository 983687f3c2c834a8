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
#include "mr/internal/ports.h"

namespace millrace {

// Gives the blocks of one partition's runs, a bucket at a time. If a block of each run does not fit
// in `memory_bytes`, it goes through the buckets for some of the runs, and then again for the next.
class BucketBlocks {
 public:
  struct Block {
    std::string_view records;  // With kSlack. None at the end.
    bool starts_bucket = false;
    const RunReader* reader = nullptr;
  };

  BucketBlocks(std::vector<StoredRun> runs, const Partitioner& partitioner, size_t memory_bytes);

  // It lasts until the next call.
  Block Next();
  double fraction_read() const { return readers_.fraction_read(); }

 private:
  using Place = std::pair<uint32_t, size_t>;  // A bucket, and an index in readers_.

  void OpenMoreRuns();
  void Load(size_t reader);

  std::vector<StoredRun> runs_;
  const Partitioner& partitioner_;
  const size_t memory_bytes_;
  size_t opened_ = 0;
  RunReaders readers_;
  std::vector<std::string_view> blocks_;  // Of each reader.
  std::priority_queue<Place, std::vector<Place>, std::greater<>> waiting_;
  std::optional<Place> given_;
};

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
