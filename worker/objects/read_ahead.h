// Has the bytes of a task's objects at hand before the task asks for them.
//
// The memory is cut into blocks, each of which holds one range. What the task's pieces foretell is
// fetched in order, up to half of the blocks ahead of the reading. The other half keeps what has
// been read, for a task that looks back. Any other range is fetched when it is asked for, and if
// such ranges follow each other, ever more are fetched ahead of them.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "common/status.h"
#include "engine/input/object_protocol.h"

namespace millrace {

struct ObjectRange {
  uint32_t object = 0;  // From 1.
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool Holds(uint64_t its_object, uint64_t position) const {
    return object == its_object && begin <= position && position < end;
  }
};

struct ReadingPlan {
  std::vector<uint64_t> object_sizes;  // The first is that of object 1.
  std::vector<ObjectRange> expected;   // In the order in which they will be read.
  uint64_t usual_bytes = 0;            // Of a stretch that is read without a jump.
};

// Any thread may call.
class ReadAhead {
 public:
  // Fills `into` with the range. It must return soon after the stop.
  using Fetch =
      std::function<absl::Status(const ObjectRange&, std::span<char> into, const std::stop_token&)>;

  // It starts fetching at once. REQUIRES: `memory` has at least 1 MiB.
  ReadAhead(ReadingPlan plan, std::span<char> memory, size_t most_calls, Fetch fetch);
  ~ReadAhead();

  // Waits for the bytes, which then stay where they are until they are given back.
  absl::StatusOr<ObjectReply> Lend(const ObjectRequest& request);
  void GiveBack(const ObjectReply& lent);
  // Ends all fetches, and fails every later Lend.
  void Stop();

 private:
  struct Block {
    ObjectRange range = {};
    std::optional<size_t> place_in_plan = {};
    uint64_t run_bytes = 0;  // Of the unplanned ranges that lead up to it without a gap.
    bool is_fetching = false;
    absl::Status status = {};
    bool was_read = false;
    int borrowers = 0;
    uint64_t last_use = 0;
  };

  // These need the lock.
  Block* Find(uint64_t object, uint64_t position);
  // Null if every block is busy.
  Block* Start(const ObjectRange& range);
  Block* StartMissing(const ObjectRequest& request);
  Block* StartUnplanned(uint32_t object, uint64_t position, uint64_t wanted, uint64_t run_bytes);
  Block* StartNextPlanned();
  void FetchAheadOf(const Block& read);

  void FetchUntilStopped();
  uint64_t OffsetOf(const Block& block) const { return (&block - blocks_.data()) * block_bytes_; }

  const std::vector<uint64_t> object_sizes_;
  const std::span<char> memory_;
  const Fetch fetch_;
  const uint64_t block_bytes_;
  std::vector<ObjectRange> planned_;  // Each fits in a block.
  std::stop_source stop_;

  std::mutex mutex_;
  std::condition_variable_any block_changed_;
  std::condition_variable_any queue_grown_;
  std::vector<Block> blocks_;
  const size_t depth_;  // How many blocks may be ahead of the reading.
  size_t next_planned_ = 0;
  uint64_t uses_ = 0;
  std::deque<Block*> queue_;
  size_t idle_fetchers_ = 0;
  std::vector<std::jthread> fetchers_;
};

}  // namespace millrace
