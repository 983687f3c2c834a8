#pragma once

#include <cstdint>
#include <optional>

#include "engine/collect/collector.h"
#include "engine/collect/dense_table.h"
#include "engine/sort/key_order.h"

namespace millrace {

// For a Combine whose values have one size. Folds them in a hash table, and hands the table's
// records to `next` when it is full and at the end. Short keys come by the FoldPort, and the rest
// by the window. Keys that prove to be numbers in a narrow range move to a DenseTable, and the
// hash table is left with any that fall outside it.
class FoldingCollector final : public WindowCollector, private mr::internal::FoldPort {
 public:
  FoldingCollector(const Round& round, size_t memory_bytes, size_t max_record_bytes,
                   Collector& next, const DenseTable::Target& runs);

  void Finish() override;

 private:
  // An empty slot's tag is zero. A long key's is its hash, its place and size in long_keys_, and a
  // last byte of kLongKey.
  using Tag = mr::internal::KeyTag;

  size_t queued_bytes() const { return sizeof(char*) + slot_bytes_; }
  char* queue_start() const { return queue_.data() + kFetchLag * queued_bytes(); }

  void StartTable();
  void Shrink(size_t size) override;
  void EmptyQueue() override;
  void FoldQueued();
  void FoldBatch(std::string_view queued);
  void Show(std::string_view queued);
  char* WriteRecordOf(char* to, const char* slot) const;
  void OpenQueue();
  void Take(std::string_view records) override;
  char* FindOrAddLongKey(uint64_t hash, const RawRecord& record);
  size_t RoomForKeys() const;
  size_t MakeRoomForKeys(size_t long_key_bytes);
  char* After(char* slot) const;
  void Fill(char* slot, Tag tag, const char* value);
  std::string_view KeyIn(const char* slot) const;
  void Allocate(size_t slots);
  void Grow();
  bool MoveToDenseTable(size_t next_slots);
  void SpillDenseTable();
  void Drain();

  const Round& round_;
  Collector& next_;
  const DenseTable::Target runs_;
  const size_t slot_bytes_;
  size_t memory_bytes_;
  size_t most_slots_ = 0;

  Pages table_;
  size_t keys_ = 0;
  Pages long_keys_;
  size_t long_key_bytes_ = 0;
  Pages queue_;
  char* filling_ = nullptr;   // Where the half starts that the port is filling.
  std::string_view waiting_;  // The records of the other half.
  PaddedBytes shown_;
  bool may_be_dense_;
  std::optional<DenseTable> dense_;
};

}  // namespace millrace
