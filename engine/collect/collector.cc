#include "engine/collect/collector.h"

#include <algorithm>
#include <utility>

#include "engine/failure.h"

namespace millrace {
namespace {

// So that a line of the greatest length can still be given a header and a small key.
constexpr size_t kRecordAllowanceBytes = 512;

}  // namespace

void Collector::Add(std::string_view records) {
  for (const char* at = records.begin(); at != records.end();) {
    const auto size = static_cast<size_t>(mr::internal::ReadRecord(at).end() - at);
    char* const to = Reserve(size);
    mr::internal::CopyWithSlack(to, at, size);
    Commit(to + size);
    at += size;
  }
}

void Collector::Expect(size_t size) {
  if (IsLarge(size) && !std::exchange(has_shrunk_, true)) Shrink(size);
}

void Collector::CheckRecordSize(size_t size) {
  if (size <= max_record_bytes_ + kRecordAllowanceBytes) return Expect(size);
  FailTooLong("an emitted record of " + std::to_string(size) + " bytes", max_record_bytes_);
}

WindowCollector::WindowCollector(size_t max_record_bytes, size_t window_bytes)
    : Collector(max_record_bytes),
      most_window_bytes_(window_bytes),
      window_bytes_(std::min(window_bytes, kWindowBytes)),
      window_(max_record_bytes + kRecordAllowanceBytes + window_bytes, Pages::Size::kSmall) {
  cursor_ = limit_ = window_.data();
}

void WindowCollector::MakeRoom(size_t size) {
  CheckRecordSize(size);
  if (watcher_) watcher_({window_.data(), cursor_});
  if (cursor_ != window_.data()) Take({window_.data(), cursor_});
  cursor_ = window_.data();
  limit_ = cursor_ + std::max(size, window_bytes_);
  window_bytes_ = std::min(window_bytes_ + window_bytes_ / 4, most_window_bytes_);
}

}  // namespace millrace
