#include "engine/sort/buckets.h"

#include <algorithm>
#include <utility>

namespace millrace {

BucketBlocks::BucketBlocks(std::vector<StoredRun> runs, const Partitioner& partitioner,
                           size_t memory_bytes)
    : runs_(std::move(runs)),
      partitioner_(partitioner),
      memory_bytes_(memory_bytes),
      readers_(runs_) {
  // So that the order of the records does not depend on which map's runs came first.
  std::ranges::stable_sort(runs_, {}, &StoredRun::map);
}

BucketBlocks::Block BucketBlocks::Next() {
  if (given_) Load(given_->second);
  while (waiting_.empty() && opened_ < runs_.size()) OpenMoreRuns();
  const std::optional<Place> last = std::exchange(given_, std::nullopt);
  if (waiting_.empty()) return {};
  const auto [bucket, reader] = given_.emplace(waiting_.top());
  waiting_.pop();
  return {blocks_[reader], !last || last->first != bucket, &readers_[reader]};
}

void BucketBlocks::OpenMoreRuns() {
  constexpr size_t kBytesBeside = sizeof(std::string_view) + sizeof(Place);
  const size_t first = opened_;
  size_t bytes = 0;
  for (; opened_ < runs_.size(); ++opened_) {
    const size_t more = RunReaders::MemoryFor(runs_[opened_].run) + kBytesBeside;
    if (opened_ != first && bytes + more > memory_bytes_) break;
    bytes += more;
  }
  blocks_.resize(opened_ - first);
  readers_.Open(std::span(runs_).subspan(first, blocks_.size()));
  for (size_t reader = 0; reader < blocks_.size(); ++reader) Load(reader);
}

void BucketBlocks::Load(size_t reader) {
  const std::string_view block = blocks_[reader] = readers_.NextBlock(reader);
  if (block.empty()) return;
  const RawRecord first = readers_[reader].RecordAt(block.begin(), block.end());
  waiting_.emplace(partitioner_.BucketOf(first.key), reader);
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
