#include "engine/sort/buckets.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"

namespace millrace {

BucketBlocks::BucketBlocks(std::vector<StoredRun> runs, const Partitioner& partitioner,
                           size_t memory_bytes)
    : runs_(std::move(runs)), partitioner_(partitioner), memory_bytes_(memory_bytes) {
  // So that the order of the records does not depend on which map's runs came first.
  std::ranges::stable_sort(runs_, {}, &StoredRun::map);
  for (const StoredRun& stored : runs_) total_bytes_ += stored.run.length;
}

double BucketBlocks::fraction_read() const {
  return static_cast<double>(read_bytes_) / static_cast<double>(total_bytes_ + 1);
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
  constexpr size_t kBytesBeside = sizeof(RunReader) + sizeof(std::string_view) + sizeof(Place);
  const size_t first = opened_;
  size_t bytes = 0;
  for (; opened_ < runs_.size(); ++opened_) {
    const size_t more = RunReader::BufferBytes(runs_[opened_].run) + kBytesBeside;
    if (opened_ != first && bytes + more > memory_bytes_) break;
    bytes += more;
  }
  buffers_ = Pages(bytes, bytes < kMiB ? Pages::Size::kSmall : Pages::Size::kHuge);
  readers_.clear();
  char* buffer = buffers_.data();
  for (size_t run = first; run < opened_; ++run) {
    readers_.emplace_back(runs_[run], buffer, files_);
    buffer += RunReader::BufferBytes(runs_[run].run);
  }
  RunReader::PreloadNeighbours(readers_);
  blocks_.resize(readers_.size());
  for (size_t reader = 0; reader < readers_.size(); ++reader) Load(reader);
}

void BucketBlocks::Load(size_t reader) {
  const std::string_view block = blocks_[reader] = readers_[reader].NextBlock();
  mr::internal::Pulse();
  read_bytes_ += block.size();
  if (block.empty()) return;
  const RawRecord first = readers_[reader].RecordAt(block.begin(), block.end());
  waiting_.emplace(partitioner_.BucketOf(first.key), reader);
}

bool BucketRecords::Refill() {
  position_ = count_ = 0;
  starts_[0] = 0;
  if (unread_.records.empty()) {
    // The bucket may go on after the block that holds its first key.
    if (group_key_.data() != kept_group_key_.view().data()) {
      group_key_ = kept_group_key_.Assign(group_key_);
    }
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
