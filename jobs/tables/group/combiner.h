#pragma once

#include <mr/task.h>

#include <array>

#include "jobs/tables/bytes/key_table.h"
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
    char* const key = queue_bytes_.Reserve(most_bytes);
    const auto [value, end] = write(key);
    if (end == nullptr) return;
    const uint32_t hash = KeyTable::Hash({key, value});
    keys_.PrefetchSlot(hash);
    queue_[queued_++] = {hash, static_cast<uint32_t>(value - key),
                         static_cast<uint32_t>(end - value)};
    queue_bytes_.Commit(end);
    if (queued_ == queue_.size() || queue_bytes_.size() > kMostQueuedBytes) EmptyQueue();
  }

  // The same with no queue, for a table that stays in the cache. REQUIRES: both are padded.
  void Add(std::string_view key, std::string_view value) {
    if (to_bypass_ != 0) [[unlikely]] {
      --to_bypass_;
      return out_.Emit(key, value);
    }
    const uint32_t keys_before = keys_.size();
    const uint32_t group = keys_.Add(key);
    if (totals_ != nullptr) totals_->Add(group, value);
    ++taken_;
    // A short value, as a sum is, does not make a group grow.
    if (group == keys_before || value.size() > 16) EmptyTableIfDue(keys_before);
  }

  // Emits all that it holds.
  void Finish();

 private:
  static constexpr size_t kMostQueuedBytes = 16 << 10;
  struct Queued {
    uint32_t hash, key_bytes, value_bytes;
  };

  void EmptyQueue();
  void EmptyTableIfDue(size_t keys_before);
  void EmptyTable();

  Totals* const totals_;
  const size_t memory_bytes_;
  Emitter& out_;

  // Records wait here, so that their waits for the table's memory overlap.
  std::array<Queued, 32> queue_;
  size_t queued_ = 0;
  Buffer queue_bytes_;

  KeyTable keys_;
  size_t taken_ = 0;  // Since the table was emptied.
  size_t to_bypass_ = 0;
};

}  // namespace millrace::tables
