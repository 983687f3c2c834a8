#include "worker/shuffle/map_log.h"

#include <utility>

#include "common/limits.h"
#include "common/rpc/address.h"

namespace millrace {

std::optional<MapLog::Position> MapLog::Append(const proto::FinishedMaps::Entry& news) {
  if (news.map() >= kMaxSplits) return std::nullopt;
  if (news.map() >= maps()) current_.resize(news.map() + 1);
  std::optional<Position>& current = current_[news.map()];
  if (current && entries_[*current].attempt_id == news.attempt_id()) return std::nullopt;

  const Position position = entries_.size();
  const uint32_t source = SourceOf(news);
  entries_.push_back({news.map(), source, news.digest(), news.attempt_id()});
  sources_[source].entries.push_back(position);
  return std::exchange(current, position);
}

std::optional<MapLog::Position> MapLog::Current(uint32_t map) const {
  return map < maps() ? current_[map] : std::nullopt;
}

bool MapLog::IsUsable(Position position) const {
  const Entry& entry = entries_[position];
  const Position current = *Current(entry.map);
  return position == current || (!entry.damaged && entry.digest == entries_[current].digest);
}

uint32_t MapLog::SourceOf(const proto::FinishedMaps::Entry& news) {
  const auto [found, is_new] = source_of_worker_.try_emplace(news.worker_id(), sources_.size());
  if (is_new) {
    const absl::StatusOr<Address> address = ParseAddress(news.address());
    sources_.push_back(
        {{news.worker_id(), news.address()}, address.ok() && address->IsLoopback(), {}});
  }
  return found->second;
}

}  // namespace millrace
