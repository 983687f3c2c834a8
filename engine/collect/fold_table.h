#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/collect/collector.h"
#include "engine/collect/dense_table.h"
#include "engine/sort/key_order.h"

namespace millrace {

// The hash table of a Combine whose values have one size. It drains itself when it is full, so a
// key may leave it more than once.
class FoldTable final : public mr::internal::FoldPort {
 public:
  struct Hooks {
    // Gives the collector that takes the records which leave.
    std::function<Collector&()> next;
    // These two may be empty. They may empty the table and restart it.
    std::function<void(size_t slots)> will_grow = {};
    std::function<void()> is_full = {};
    // May be empty too. Guesses what share of all its records the table has taken.
    std::function<double()> fraction_taken = {};
  };

  FoldTable(const Round& round, size_t memory_bytes, Hooks hooks);

  // REQUIRES: they lie end to end, with kSlack.
  void Add(std::string_view records);
  // Passes on all that it holds.
  void Drain();
  // The same for one who drains it often. A drain looks at every slot, so a table that has grown
  // and is now nearly empty starts small again.
  void DrainAndFit();
  // From now on, takes this much memory. REQUIRES: it is empty.
  void Restart(size_t memory_bytes);

  // For those hooks: the keys that it holds, and how many more records were folded into them.
  size_t keys() const { return keys_; }
  size_t folds() const { return folds_; }
  // REQUIRES, for both: DenseTable::Suits.
  std::pair<uint64_t, uint64_t> RangeOfNumbers() const;
  void MoveTo(DenseTable& dense);

 private:
  // An empty slot's tag is zero. A long key's is its hash, its place and size in long_keys_, and a
  // last byte of kLongKey.
  using Tag = mr::internal::KeyTag;

  size_t queued_bytes() const { return sizeof(char*) + slot_bytes_; }
  char* queue_start() const { return queue_.data() + kFetchLag * queued_bytes(); }

  void EmptyQueue() override;
  void FoldQueued();
  void FoldBatch(std::string_view queued);
  void OpenQueue();
  void AddLongRecords();
  char* FindOrAddLongKey(uint64_t hash, const RawRecord& record);
  size_t RoomForKeys() const;
  size_t MakeRoomForKeys(size_t long_key_bytes);
  char* After(char* slot) const;
  void Fill(char* slot, Tag tag, const char* value);
  std::string_view KeyIn(const char* slot) const;
  size_t FirstSlots() const;
  void Allocate(size_t slots);
  size_t NextSlots() const;
  void Grow();
  template <class Visit>
  void TakeAll(Visit visit);

  const Round& round_;
  const Hooks hooks_;
  const size_t slot_bytes_;
  size_t most_slots_ = 0;

  Pages table_;
  size_t keys_ = 0;
  size_t folds_ = 0;
  Pages long_keys_;
  size_t long_key_bytes_ = 0;
  std::vector<RawRecord> long_records_;  // Of the current Add.
  Pages queue_;
  char* filling_ = nullptr;   // Where the half starts that the port is filling.
  std::string_view waiting_;  // The records of the other half.
};

}  // namespace millrace
