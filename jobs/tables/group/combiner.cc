#include "jobs/tables/group/combiner.h"

namespace millrace::tables {

Combiner::Combiner(Totals* totals, size_t memory_bytes, Emitter& out)
    : totals_(totals), memory_bytes_(std::min<size_t>(memory_bytes, 32 << 20)), out_(out) {
  queue_bytes_.Reserve(kMostQueuedBytes);
}

void Combiner::Finish() {
  EmptyQueue();
  EmptyTable();
}

void Combiner::AddAll(std::span<const ByteRecord> records) {
  if (to_bypass_ == 0) return AddToTable(records);
  for (const auto& [key, value] : records) Add(key, value);
}

[[gnu::noinline]] void Combiner::EmptyQueue() {
  AddToTable({queue_.data(), std::exchange(queued_, 0)});
  queue_bytes_.Clear();
}

[[gnu::noinline, gnu::flatten]] void Combiner::AddToTable(std::span<const ByteRecord> records) {
  const size_t keys_before = CountKeys();
  taken_ += records.size();
  if (totals_ == nullptr || !totals_->may_be_whole()) {
    AddToKeys(records);
  } else {
    size_t count = 0;
    whole_.AddAll(records, [&](const ByteRecord& record, std::string_view& key, WholeTotals& sum) {
      key = record.key;
      if (key.size() <= whole_.kMaxKeyBytes && totals_->ReadWhole(record.value, sum)) return true;
      others_[count++] = record;
      return false;
    });
    if (count != 0) AddToKeys({others_.data(), count});
  }
  EmptyTableIfDue(keys_before);
}

[[gnu::noinline, gnu::flatten]] void Combiner::AddToKeys(std::span<const ByteRecord> records) {
  std::array<uint32_t, KeyTable::kMostAtOnce> numbers;
  keys_.AddAll(records, numbers.data());
  if (totals_ != nullptr) totals_->AddAll(records, numbers.data(), keys_.size());
}

void Combiner::EmptyTableIfDue(size_t keys_before) {
  constexpr size_t kTrialKeys = 16'000;  // Just short of where the tables double.
  // If under one in 32 of the first kTrialKeys keys has repeated, there are more keys than the
  // table could hold, and filling it would only cost time.
  const size_t keys = CountKeys();
  const bool is_hopeless =
      keys_before < kTrialKeys && keys >= kTrialKeys && taken_ - keys < keys / 32;
  const size_t bytes = whole_.memory_bytes() + keys_.memory_bytes() +
                       (totals_ != nullptr ? totals_->memory_bytes() : 0);
  if (!is_hopeless && bytes < memory_bytes_ && taken_ < WholeTotals::kMostAdded) return;
  if (taken_ < keys + keys / 2) to_bypass_ = 32 * keys;
  EmptyTable();
}

[[gnu::noinline, gnu::flatten]] void Combiner::EmptyTable() {
  whole_.Drain([&](std::string_view key, const WholeTotals& sum) {
    out_.EmitInPlace(key.size() + Totals::kMostWholeBytes, [&](char* to) {
      to = WriteShortPadded(to, key);
      return std::pair(to, totals_->WriteWhole(to, sum));
    });
  });
  for (uint32_t group = 0; group < keys_.size(); ++group) {
    const std::string_view key = keys_.key(group);
    out_.EmitInPlace(key.size() + (totals_ != nullptr ? totals_->MaxBytes(group) : 0),
                     [&](char* to) {
                       to = WriteShortPadded(to, key);
                       return std::pair(to, totals_ != nullptr ? totals_->Write(to, group) : to);
                     });
  }
  keys_.Clear();
  if (totals_ != nullptr) totals_->Clear();
  taken_ = 0;
}

}  // namespace millrace::tables
