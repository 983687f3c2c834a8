#include "master/scheduler/tally.h"

#include <algorithm>

#include "master/limits.h"

namespace millrace {

void Tally::Replace(Counts& counts, const proto::Result& result) {
  Withdraw(counts);
  counts.reserve(result.counters_size());
  for (const proto::Counter& counter : result.counters()) {
    const auto total = totals_.try_emplace(counter.name()).first;
    total->second.value += counter.value();
    ++total->second.tasks;
    counts.emplace_back(total, counter.value());
  }
}

void Tally::Withdraw(Counts& counts) {
  for (const auto& [total, value] : counts) {
    total->second.value -= value;
    if (--total->second.tasks == 0) totals_.erase(total);
  }
  counts.clear();
}

void Tally::AddWarnings(const proto::Result& result) {
  for (const std::string& whole : result.warnings()) {
    if (warnings_.size() == kMaxWarnings) return;
    const std::string_view warning = std::string_view(whole).substr(0, kMaxWarningBytes);
    if (std::ranges::count(warnings_, warning) == 0) warnings_.emplace_back(warning);
  }
}

void Tally::AddBadRecords(TaskId map, const proto::Result& result) {
  const std::pair place(map.round, map.index);
  if (bad_records_.contains(place)) return;
  for (const proto::BadRecord& record : result.bad_records()) {
    bad_records_.emplace(place, record);
    if (bad_records_.size() > kMaxBadRecordsShown)
      bad_records_.erase(std::prev(bad_records_.end()));
  }
}

bool Tally::WantsBadRecords(TaskId map) const {
  return bad_records_.size() < kMaxBadRecordsShown ||
         std::pair(map.round, map.index) < bad_records_.rbegin()->first;
}

absl::Status Tally::CheckLimits(uint64_t max_bad_records) const {
  if (HasTooManyCounters(totals_)) {
    return absl::ResourceExhaustedError(fmt::format(
        "the job has more than {} counters; do not name counters after the data", kMaxCounters));
  }
  const auto bad = totals_.find("bad_records");
  if (bad == totals_.end() || bad->second.value <= max_bad_records) return absl::OkStatus();
  std::string message =
      fmt::format("found {} bad records, and --max-bad-records allows {}; mend them, or raise it",
                  static_cast<int64_t>(bad->second.value), max_bad_records);
  if (!bad_records_.empty()) {
    const proto::BadRecord& record = bad_records_.begin()->second;
    message += fmt::format("\n{}, line {}: {}: {}", record.path(), record.line(), record.why(),
                           record.text());
  }
  return absl::InvalidArgumentError(message);
}

absl::Status Tally::CheckTotalsFit() const {
  for (const auto& [name, total] : totals_) {
    if (!FitsCounter(total.value)) return absl::OutOfRangeError(CounterOverflow(name));
  }
  return absl::OkStatus();
}

void Tally::Report(proto::JobStatus& status) const {
  for (const auto& [name, total] : totals_) {
    if (std::cmp_equal(status.counters_size(), kMaxCounters + std::size(kEngineCounters))) break;
    proto::Counter& counter = *status.add_counters();
    counter.set_name(name);
    counter.set_value(
        static_cast<int64_t>(std::clamp<__int128>(total.value, INT64_MIN, INT64_MAX)));
  }
  status.mutable_warnings()->Add(warnings_.begin(), warnings_.end());
  for (const auto& [map, record] : bad_records_) *status.add_bad_records() = record;
}

}  // namespace millrace
