#include "engine/collect/folding_collector.h"

#include <algorithm>
#include <utility>

#include "engine/sort/digest.h"

namespace millrace {
namespace {

// A dense table's pages must be cleared however few keys fall in them. So it waits until there are
// enough keys for that to cost little beside what the hash table has.
constexpr size_t kMostNumbersForEachSlot = 16;
// A bypass lasts for about this many times the records that the table held. The table is then tried
// again, since later records may repeat more.
constexpr size_t kTablesInABypass = 32;

// The port has added the others.
uint64_t DigestOfLongKeys(const Round& round, std::string_view records) {
  constexpr size_t kShortBytes = mr::internal::KeyTag::kMaxKeyBytes;
  if (round.key_bytes != 0 && round.key_bytes <= kShortBytes) return 0;
  uint64_t sum = 0;
  ForEachRecord(records, [&](const RawRecord& record) {
    if (record.key.size() > kShortBytes) sum += DigestOf({record.key.data(), record.end()});
  });
  return sum;
}

}  // namespace

FoldingCollector::FoldingCollector(const Round& round, size_t memory_bytes, size_t max_record_bytes,
                                   Collector& next, ReplaceNext replace_next,
                                   const DenseTable::Target& runs, const Progress& progress,
                                   bool takes_digest)
    : WindowCollector(max_record_bytes),
      round_(round),
      next_(&next),
      replace_next_(std::move(replace_next)),
      runs_(runs),
      table_bytes_(memory_bytes),
      may_be_dense_(DenseTable::Suits(round)) {
  fold_port_ = &table_.emplace(
      round, memory_bytes,
      FoldTable::Hooks{.next = [this]() -> Collector& { return *next_; },
                       .will_grow = [this](size_t slots) { MoveToDenseTableIfDue(slots); },
                       .is_full = [this] { BypassIfDue(); },
                       .fraction_taken = [&progress] { return progress.fraction(); }});
  digests_short_keys_ = takes_digest;
}

void FoldingCollector::Shrink(size_t size) {
  SpillDenseTable();
  table_->Drain();
  table_->Restart(table_bytes_ /= kShrinkFactor);
  next_->Expect(size);
  replace_next_ = {};  // Another would not have shrunk.
}

void FoldingCollector::Finish() {
  WindowCollector::Finish();
  SpillDenseTable();
  table_->Drain();
  fold_port_ = nullptr;
  table_.reset();
  next_->Finish();
}

void FoldingCollector::Take(std::string_view records) {
  if (digests_short_keys_) digest_ += DigestOfLongKeys(round_, records);
  if (bypass_bytes_ == 0) return table_->Add(records);
  next_->Add(records);
  bypass_bytes_ -= next_->has_hot_key() ? bypass_bytes_ : std::min(bypass_bytes_, records.size());
  if (bypass_bytes_ == 0) fold_port_ = &*table_;
}

// It is due if the range of the keys so far fits, and is not much larger than the next hash table.
void FoldingCollector::MoveToDenseTableIfDue(size_t next_slots) {
  if (!may_be_dense_) return;
  const auto [least, most] = table_->RangeOfNumbers();
  // The hash table is left with a quarter of the memory.
  const uint64_t count = table_bytes_ / 4 * 3 / DenseTable::BytesForEachKey(round_);
  may_be_dense_ = most - least < count;
  if (!may_be_dense_ || most - least > kMostNumbersForEachSlot * next_slots) return;

  may_be_dense_ = false;
  dense_port_ = &dense_.emplace(round_, runs_, least, most, count);
  table_->MoveTo(*dense_);
  table_->Restart(table_bytes_ /= 4);
}

void FoldingCollector::SpillDenseTable() {
  if (dense_) dense_->Spill();
  dense_.reset();
  dense_port_ = nullptr;
}

// It is due if under a third of the records were folded, and no key has proved to be hot.
void FoldingCollector::BypassIfDue() {
  if (2 * table_->folds() >= table_->keys() || next_->has_hot_key()) return;
  bypass_bytes_ =
      kTablesInABypass * table_->keys() * mr::internal::FoldPort::SlotBytes(round_.value_bytes);
  fold_port_ = nullptr;
  if (!replace_next_) return;
  // The table is left with a quarter of its memory.
  next_ = &std::exchange(replace_next_, {})(table_bytes_ / 4 * 3);
  table_->Drain();
  table_->Restart(table_bytes_ /= 4);
}

}  // namespace millrace
