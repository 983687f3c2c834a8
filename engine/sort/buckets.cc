#include "engine/sort/buckets.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace millrace {

BucketBlocks::BucketBlocks(std::vector<StoredRun> runs, const Partitioner& partitioner)
    : runs_(std::move(runs)), partitioner_(partitioner), readers_(runs_), blocks_(runs_.size()) {
  readers_.Open(runs_);
  for (size_t reader = 0; reader < blocks_.size(); ++reader) Load(reader);
}

BucketBlocks::Block BucketBlocks::Next() {
  if (given_) Load(given_->second);
  const std::optional<Place> last = std::exchange(given_, std::nullopt);
  if (waiting_.empty()) return {};
  const auto [bin, reader] = given_.emplace(waiting_.top());
  waiting_.pop();
  return {blocks_[reader], !last || last->first != bin,
          !last || partitioner_.BucketOfBin(last->first) != partitioner_.BucketOfBin(bin),
          &readers_[reader]};
}

void BucketBlocks::WriteTo(RunWriter& writer, uint32_t partition) {
  writer.BeginRun(partition);
  for (Block block; !(block = Next()).records.empty();) {
    if (block.starts_bin) writer.EndBlock();
    writer.Add(block.records);
  }
  writer.EndRun();
}

void BucketBlocks::Load(size_t reader) {
  const std::string_view block = blocks_[reader] = readers_.NextBlock(reader);
  if (block.empty()) return;
  const RawRecord first = readers_[reader].RecordAt(block.begin(), block.end());
  waiting_.emplace(partitioner_.BinOf(first.key), reader);
}

std::vector<StoredRun> NarrowBuckets(std::vector<StoredRun> runs, const Partitioner& partitioner,
                                     size_t memory_bytes, const std::string& path_start,
                                     uint64_t& spilled_bytes) {
  std::ranges::stable_sort(runs, {}, &StoredRun::map);
  const auto count_fitting = [&](std::span<const StoredRun> some) {
    size_t count = 0;
    for (size_t bytes = 0; count < some.size(); ++count) {
      bytes += BucketBlocks::MemoryFor(some[count].run);
      if (bytes > memory_bytes) break;
    }
    return count;
  };
  const auto path_of = [&](int pass) { return path_start + "narrowed-" + std::to_string(pass); };
  for (int pass = 0; runs.size() > 1 && count_fitting(runs) < runs.size(); ++pass) {
    RunWriter writer(path_of(pass));
    for (std::span<const StoredRun> rest = runs; !rest.empty();) {
      const auto some = rest.first(std::min(std::max<size_t>(count_fitting(rest), 2), rest.size()));
      BucketBlocks({some.begin(), some.end()}, partitioner).WriteTo(writer, 0);
      rest = rest.subspan(some.size());
    }
    writer.Flush();
    spilled_bytes += writer.file_bytes();
    if (pass > 0) unlink(path_of(pass - 1).c_str());
    runs.clear();
    for (const Run& run : writer.runs()) runs.push_back({writer.path(), run});
  }
  return runs;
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
