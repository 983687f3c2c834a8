#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/pages.h"
#include "engine/sort/entry_sort.h"
#include "engine/sort/partitioner.h"
#include "engine/sort/record_stream.h"

namespace millrace {

// Records to be sorted by partition and then in the job's order. They fill one block of memory
// from its start and their entries from its end, so any mix of sizes keeps within it.
class SortBuffer {
 public:
  static constexpr size_t kBytesToSortOne = 2 * sizeof(SortEntry);

  using Visit = std::function<void(uint32_t, RecordStream&)>;

  // Gives the records that some entries stand for.
  class Stream final : public RecordStream {
   public:
    Stream(const SortBuffer& buffer, std::span<const SortEntry> entries);
    Batch Next() override;

   private:
    const char* base_;
    std::span<const SortEntry> entries_;
    size_t fetched_bytes_;  // Of each record.
    size_t fetched_ = 0;    // How many of the entries' records are on their way from memory.
    std::array<const char*, kBatchRecords> batch_;
  };

  SortBuffer(const Round& round, const Partitioner& partitioner, size_t capacity_bytes);

  size_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  // With the room that sorting them takes.
  size_t used_bytes() const { return record_bytes_ + count_ * kBytesToSortOne; }

  // Room for at least `size` bytes of records, or none if that could take used_bytes() past
  // `limit`. An empty buffer always has room.
  std::span<char> Room(size_t size, size_t limit);
  // Takes in the records that have been written to the room, up to `end`.
  void Admit(const char* end);
  void Clear() { record_bytes_ = count_ = 0; }
  // Gives its pages back. REQUIRES: it is empty.
  void Release() { memory_.Release(); }
  // REQUIRES: `records` lie end to end outside it, and fit with kBytesToSortOne for each.
  void Replace(std::string_view records);

  void Sort();
  // REQUIRES, for both: sorted.
  Stream All() const { return {*this, entries()}; }
  // Calls `visit(partition, stream)` for each partition that has records, from the last to the
  // first. Partitions are reduced first to last, so a worker can cut spent runs off a file's end.
  void ForEachPartition(const Visit& visit) const;

 private:
  std::span<SortEntry> entries() const { return {entries_end_ - count_, count_}; }
  void ForEachPartitionOfSplitGroups(const Visit& visit) const;
  // Moves the entries to the block's end, unless `bytes` in all fit where they are.
  void WidenFor(size_t bytes);
  // Makes entries up to `end`, or up to a key that lacks the shared bytes. Returns where it
  // stopped.
  const char* Index(const char* end);
  template <size_t kPartitionBytes, bool kWholeKeys>
  const char* Index(const char* end);
  void ShareLess(const char* from, const char* end);

  KeyOrder order_;
  const Partitioner& partitioner_;
  Pages memory_;
  SortEntry* block_end_ = nullptr;
  // Within the first huge page until that may fill, so that a small map has only one to clear.
  SortEntry* entries_end_ = nullptr;
  size_t record_bytes_ = 0;
  size_t count_ = 0;
  // Every key starts with this many bytes of the first, up to sixteen. Entries leave them out, and
  // so tie less: the high bytes of numbers are mostly zeros.
  size_t shared_bytes_ = 0;
  // Under SplitGroups, for each cut: how many records that equal it have been in earlier spills.
  mutable std::vector<uint64_t> dealt_;
};

}  // namespace millrace
