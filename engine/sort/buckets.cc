#include "engine/sort/buckets.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

std::vector<StoredRun> InOrderOfMaps(std::vector<StoredRun> runs) {
  std::ranges::stable_sort(runs, {}, &StoredRun::map);
  return runs;
}

}  // namespace

BucketBlocks::BucketBlocks(std::vector<StoredRun> runs, const Partitioner& partitioner)
    : runs_(InOrderOfMaps(std::move(runs))),
      partitioner_(partitioner),
      readers_(runs_, RunReaders::Holding::kOneInAll) {
  for (size_t reader = 0; reader < runs_.size(); ++reader) Wait(reader);
}

void BucketBlocks::Wait(size_t reader) {
  if (const std::optional<uint32_t> bin = readers_.NextBin(reader)) waiting_.emplace(*bin, reader);
}

BucketBlocks::Block BucketBlocks::Next() {
  if (waiting_.empty()) return {};
  const auto [bin, reader] = waiting_.top();
  waiting_.pop();
  const std::string_view records = readers_.NextBlock(reader);
  Wait(reader);
  const uint32_t bucket = partitioner_.BucketOfBin(bin);
  return {records, bin, std::exchange(bucket_, bucket) != bucket, &readers_[reader]};
}

void BucketBlocks::WriteTo(RunWriter& writer, uint32_t partition) {
  writer.BeginRun(partition);
  for (Block block; !(block = Next()).records.empty();) writer.Add(block.bin, block.records);
  writer.EndRun();
}

std::vector<StoredRun> TakeRunsInBuckets(const Round& round, std::vector<StoredRun>& runs) {
  if (round.has_buckets()) return std::exchange(runs, {});
  if (!MayFoldInBuckets(round)) return {};
  std::vector<StoredRun> sorted, in_buckets;
  OpenFiles files;
  std::array<char, kBlockHeaderBytes + mr::internal::kSlack> header;
  for (StoredRun& stored : runs) {
    const bool is_sorted =
        RunReader(stored, header.data(), files).NextBin() == BlockHeader::kSorted;
    (is_sorted ? sorted : in_buckets).push_back(std::move(stored));
  }
  runs = std::move(sorted);
  return in_buckets;
}

bool BucketRecords::Refill() {
  position_ = count_ = 0;
  starts_[0] = 0;
  if (unread_.records.empty()) {
    // The bucket may go on after the block that holds its first key.
    KeepGroupKey();
    unread_ = blocks_.Next();
    on_block_();
    starts_[0] = unread_.starts_bucket;
  }
  const char* at = unread_.records.begin();
  const char* const end = unread_.records.end();
  size_t count = 0;
  for (; count < kBatchRecords && at != end; at = unread_.reader->RecordAt(at, end).end()) {
    batch_[count++] = at;
  }
  unread_.records = {at, end};
  records_ = batch_.data();
  starts_group_ = starts_.data();
  count_ = count;
  return count != 0;
}

}  // namespace millrace
