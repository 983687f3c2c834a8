#include "worker/objects/read_ahead.h"

#include <algorithm>

#include "common/limits.h"

namespace millrace {
namespace {

constexpr uint64_t kSmallestBlockBytes = 64 * kKiB;
constexpr uint64_t kLargestBlockBytes = 4 * kMiB;
constexpr uint64_t kFewestBlocks = 16;
constexpr uint64_t kRunGrowth = 4;

// Small files get small blocks, so that many are fetched at once.
uint64_t ChooseBlockBytes(uint64_t usual_bytes, uint64_t memory_bytes) {
  return std::clamp(usual_bytes, kSmallestBlockBytes,
                    std::min(kLargestBlockBytes, memory_bytes / kFewestBlocks));
}

}  // namespace

ReadAhead::ReadAhead(ReadingPlan plan, std::span<char> memory, size_t most_calls, Fetch fetch)
    : object_sizes_(std::move(plan.object_sizes)),
      memory_(memory),
      fetch_(std::move(fetch)),
      block_bytes_(ChooseBlockBytes(plan.usual_bytes, memory.size())),
      blocks_(std::min(memory.size() / block_bytes_, 2 * most_calls)),
      depth_(blocks_.size() / 2) {
  for (const auto& [object, begin, end] : plan.expected) {
    for (uint64_t from = begin; from < end; from += block_bytes_) {
      planned_.push_back({object, from, std::min(from + block_bytes_, end)});
    }
  }
  const std::lock_guard lock(mutex_);
  while (next_planned_ < std::min(depth_, planned_.size())) StartNextPlanned();
}

ReadAhead::~ReadAhead() { Stop(); }

void ReadAhead::Stop() { stop_.request_stop(); }

absl::StatusOr<ObjectReply> ReadAhead::Lend(const ObjectRequest& request) {
  if (request.object - 1 >= object_sizes_.size() ||
      request.position >= object_sizes_[request.object - 1]) {
    return absl::InvalidArgumentError("the task asked its worker for bytes that are not its input");
  }
  const absl::Status stopped = absl::CancelledError("the attempt was stopped");
  std::unique_lock lock(mutex_);
  Block* block = nullptr;
  const auto find_or_start = [&] {
    block = Find(request.object, request.position);
    if (block == nullptr) block = StartMissing(request);
    return block != nullptr;
  };
  if (!block_changed_.wait(lock, stop_.get_token(), find_or_start)) return stopped;
  ++block->borrowers;
  block->was_read = true;
  block->last_use = ++uses_;
  FetchAheadOf(*block);
  if (!block_changed_.wait(lock, stop_.get_token(), [&] { return !block->is_fetching; })) {
    return stopped;
  }
  if (block->status.ok())
    return ObjectReply{block->range.begin, block->range.end, OffsetOf(*block)};
  --block->borrowers;
  return block->status;
}

void ReadAhead::GiveBack(const ObjectReply& lent) {
  const std::lock_guard lock(mutex_);
  --blocks_[lent.offset / block_bytes_].borrowers;
  block_changed_.notify_all();
}

ReadAhead::Block* ReadAhead::Find(uint64_t object, uint64_t position) {
  const auto found = std::ranges::find_if(
      blocks_, [&](const Block& block) { return block.range.Holds(object, position); });
  return found == blocks_.end() ? nullptr : &*found;
}

ReadAhead::Block* ReadAhead::Start(const ObjectRange& range) {
  // A block that waits to be read is the last to go, unless the reading has long passed it by.
  const auto worth = [&](const Block& block) {
    const bool is_ahead =
        !block.was_read && block.last_use != 0 && uses_ - block.last_use < 4 * blocks_.size();
    return std::tuple(block.is_fetching || block.borrowers > 0, is_ahead, block.last_use);
  };
  Block& block = *std::ranges::min_element(blocks_, {}, worth);
  if (std::get<0>(worth(block))) return nullptr;
  block = {.range = range, .is_fetching = true, .last_use = ++uses_};
  queue_.push_back(&block);
  if (queue_.size() > idle_fetchers_ && fetchers_.size() <= depth_) {
    fetchers_.emplace_back([this] { FetchUntilStopped(); });
  }
  queue_grown_.notify_one();
  return &block;
}

// The task may have skipped some of what was expected of it.
ReadAhead::Block* ReadAhead::StartMissing(const ObjectRequest& request) {
  for (size_t place = next_planned_; place < planned_.size(); ++place) {
    if (!planned_[place].Holds(request.object, request.position)) continue;
    next_planned_ = place;
    return StartNextPlanned();
  }
  const Block* const before = Find(request.object, request.position - 1);
  const uint64_t run_bytes = before == nullptr       ? 0
                             : before->place_in_plan ? kSmallestBlockBytes
                                                     : before->run_bytes + before->range.size();
  return StartUnplanned(request.object, request.position, request.wanted, run_bytes);
}

ReadAhead::Block* ReadAhead::StartUnplanned(uint32_t object, uint64_t position, uint64_t wanted,
                                            uint64_t run_bytes) {
  const uint64_t size = std::clamp(std::max(wanted, run_bytes), kSmallestBlockBytes, block_bytes_);
  Block* const block =
      Start({object, position, std::min(position + size, object_sizes_[object - 1])});
  if (block != nullptr) block->run_bytes = run_bytes;
  return block;
}

ReadAhead::Block* ReadAhead::StartNextPlanned() {
  Block* const block = Start(planned_[next_planned_]);
  if (block != nullptr) block->place_in_plan = next_planned_++;
  return block;
}

void ReadAhead::FetchAheadOf(const Block& read) {
  if (read.place_in_plan) {
    const size_t last = std::min(*read.place_in_plan + depth_, planned_.size() - 1);
    while (next_planned_ <= last && StartNextPlanned() != nullptr) continue;
    return;
  }
  const uint32_t object = read.range.object;
  const uint64_t until =
      std::min(read.range.end + kRunGrowth * read.run_bytes, object_sizes_[object - 1]);
  uint64_t position = read.range.end;
  for (size_t count = 0; count < depth_ && position < until; ++count) {
    const Block* next = Find(object, position);
    if (next == nullptr) {
      next = StartUnplanned(object, position, 0, read.run_bytes + position - read.range.begin);
    }
    if (next == nullptr) return;
    position = next->range.end;
  }
}

void ReadAhead::FetchUntilStopped() {
  const std::stop_token stop = stop_.get_token();
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_fetchers_;
    queue_grown_.wait(lock, stop, [&] { return !queue_.empty(); });
    --idle_fetchers_;
    if (stop.stop_requested()) return;
    Block& block = *queue_.front();
    queue_.pop_front();
    const ObjectRange range = block.range;
    lock.unlock();
    absl::Status status = fetch_(range, memory_.subspan(OffsetOf(block), range.size()), stop);
    lock.lock();
    block.status = std::move(status);
    block.is_fetching = false;
    block_changed_.notify_all();
  }
}

}  // namespace millrace
