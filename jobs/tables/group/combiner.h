#pragma once

#include <mr/task.h>

#include <array>

#include "jobs/tables/bytes/key_table.h"
#include "jobs/tables/bytes/short_key_table.h"
#include "jobs/tables/group/totals.h"

namespace millrace::tables {

// Adds up records of equal keys before they are emitted. While keys hardly repeat that
// only costs time, so it then lets most records by. Job::Combine has a table too, but only for
// values whose size is fixed when the job is compiled.
class Combiner {
 public:
  using Emitter = mr::Emitter<std::string_view, std::string_view>;

  // With no `totals`, records have no values.
  Combiner(Totals* totals, size_t memory_bytes, Emitter& out);

  // Takes a record, as Emitter::EmitInPlace does.
  template <class Write>
  void Add(size_t most_bytes, Write write) {
    if (to_bypass_ != 0) {
      --to_bypass_;
      return out_.EmitInPlace(most_bytes, write);
    }
    // The queue points into its bytes, which must not move.
    if (queue_bytes_.size() + most_bytes > kMostQueuedBytes) [[unlikely]] {
      EmptyQueue();
    }
    char* const key = queue_bytes_.Reserve(most_bytes);
    const auto [value, end] = write(key);
    if (end == nullptr) return;
    queue_[queued_++] = {{key, value}, {value, end}};
    queue_bytes_.Commit(end);
    if (queued_ == queue_.size()) EmptyQueue();
  }

  // Takes up to KeyTable::kMostAtOnce with no copy. REQUIRES: they are padded.
  void AddAll(std::span<const ByteRecord> records);

  // REQUIRES: both are padded.
  void Add(std::string_view key, std::string_view value) {
    Add(key.size() + value.size(), [&](char* to) {
      to = WriteShortPadded(to, key);
      return std::pair(to, WriteShortPadded(to, value));
    });
  }

  // Emits all that it holds.
  void Finish();

 private:
  static constexpr size_t kMostQueuedBytes = 16 << 10;

  void EmptyQueue();
  void AddToTable(std::span<const ByteRecord> records);
  void AddToKeys(std::span<const ByteRecord> records);
  size_t CountKeys() const { return whole_.size() + keys_.size(); }
  void EmptyTableIfDue(size_t keys_before);
  void EmptyTable();

  Totals* const totals_;
  const size_t memory_bytes_;
  Emitter& out_;

  // Records wait here, so that their waits for the table's memory overlap.
  std::array<ByteRecord, KeyTable::kMostAtOnce> queue_;
  size_t queued_ = 0;
  Buffer queue_bytes_;

  // A key may be in both, and is then emitted twice.
  ShortKeyTable<WholeTotals> whole_;
  KeyTable keys_;
  std::array<ByteRecord, KeyTable::kMostAtOnce> others_;  // On their way to keys_.
  size_t taken_ = 0;                                      // Since the table was emptied.
  size_t to_bypass_ = 0;
};

}  // namespace millrace::tables
