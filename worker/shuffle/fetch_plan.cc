#include "worker/shuffle/fetch_plan.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/limits.h"

namespace millrace {
namespace {

constexpr size_t kWidestWindow = 32;
constexpr size_t kWindowPairs = 32'768;
constexpr size_t kSparePartitions = 16;
// Fetching early hides a network's delay. Within one machine it only doubles the space of the runs.
constexpr uint64_t kMostBytesAheadNearby = 32 * kMiB;

// A call is long enough to pay for itself, and short enough not to hold up a more urgent one.
constexpr uint64_t kCallBytes = 16 * kMiB;
constexpr uint64_t kMostPairsPerCall = 8'192;
constexpr size_t kMostMapsPerCall = 1'024;

template <class T>
bool Contains(const std::vector<T>& values, const T& value) {
  return std::ranges::find(values, value) != values.end();
}

}  // namespace

FetchPlan::FetchPlan(ShuffleId shuffle, std::string own_worker_id, MakeFile make_file,
                     std::string disk_id)
    : shuffle_(std::move(shuffle)),
      own_worker_id_(std::move(own_worker_id)),
      make_file_(std::move(make_file)),
      disk_id_(std::move(disk_id)) {}

void FetchPlan::AddMaps(const proto::FinishedMaps& page) {
  for (const auto& entry : page.entries()) {
    const std::optional<MapLog::Position> superseded = log_.Append(entry);
    if (!superseded) continue;
    if (log_[*superseded].digest != entry.digest()) ++epoch_;
    // This worker's own output is read in place, so no copy may remain beside it.
    const bool own = entry.worker_id() == own_worker_id_;
    Drop(entry.map(), [&](MapLog::Position origin) { return own || !IsUsable(origin); });
  }
  troubles_.clear();
  SlideWindow();
}

void FetchPlan::Expect(std::vector<uint32_t> partitions) {
  expected_ = std::move(partitions);
  std::erase_if(expected_, [&](uint32_t partition) { return started_.contains(partition); });
  SlideWindow();
}

FetchPlan::Ticket FetchPlan::Demand(uint32_t partition) {
  Track(partition);
  tracked_[partition].disk_error = absl::OkStatus();
  troubles_.clear();
  demanded_.push_back(partition);
  started_.insert(partition);
  std::erase(expected_, partition);
  SlideWindow();
  return {partition, epoch_};
}

std::optional<Gathered> FetchPlan::Gather(const Ticket& ticket, uint32_t maps) {
  if (ticket.epoch != epoch_) return absl::AbortedError("a map's output changed");
  Partition& partition = tracked_.at(ticket.partition);
  if (!partition.disk_error.ok()) return partition.disk_error;
  for (const auto& [source, trouble] : troubles_) {
    std::vector<MapLog::Position> lost = Lacking(partition, source, kMaxSplits);
    const bool unreachable = trouble.missing.empty();
    std::erase_if(lost, [&](auto at) { return !unreachable && !Contains(trouble.missing, at); });
    if (!lost.empty()) return Complaint(lost, trouble.why, unreachable);
  }
  // What is left of the troubles concerns other partitions, and must not stall this one.
  std::erase_if(troubles_,
                [&](const auto& trouble) { return !Lacking(partition, trouble.first, 1).empty(); });
  for (uint32_t source = 0; source < log_.sources().size(); ++source) {
    if (!Lacking(partition, source, 1).empty()) return std::nullopt;
  }
  return InputOf(partition, maps);
}

void FetchPlan::Withdraw(const Ticket& ticket) {
  demanded_.erase(std::ranges::find(demanded_, ticket.partition));
}

void FetchPlan::Forget(uint32_t partition) {
  if (Contains(demanded_, partition)) return;
  tracked_.erase(partition);
  std::erase(window_, partition);
}

void FetchPlan::Retain(uint32_t partition) {
  Track(partition);
  tracked_.at(partition).is_retained = true;
}

proto::RunsLost FetchPlan::MarkLost(MapLog::Position origin, const std::string& why) {
  log_.MarkDamaged(origin);
  Drop(log_[origin].map, [&](MapLog::Position position) { return position == origin; });
  return Complaint({origin}, why, /*unreachable=*/false);
}

std::optional<FetchCall> FetchPlan::NextCall() {
  const std::vector<uint32_t> all = Wanted(/*ahead=*/true);
  const std::vector<uint32_t> nearby = Wanted(BytesAhead() < kMostBytesAheadNearby);
  const size_t most_maps = std::min(PairsPerCall(), kMostMapsPerCall);
  const uint32_t sources = log_.sources().size();
  for (const uint32_t partition : all) {
    for (uint32_t step = 0; step < sources; ++step) {
      // Each partition starts at another source, so that reducers do not all call one worker.
      const uint32_t source = (partition + step) % sources;
      if (busy_sources_.contains(source) || troubles_.contains(source)) continue;
      const std::vector<uint32_t>& wanted =
          log_.sources()[source].is_on_this_machine ? nearby : all;
      if (wanted.size() != all.size() && !Contains(wanted, partition)) continue;
      std::vector<MapLog::Position> entries = Lacking(tracked_.at(partition), source, most_maps);
      if (!entries.empty()) return MakeCall(source, std::move(entries), wanted);
    }
  }
  return std::nullopt;
}

void FetchPlan::Finish(const FetchCall& call, const FetchOutcome& outcome) {
  busy_sources_.erase(call.source);
  if (outcome.cannot_link) {
    unlinkable_sources_.insert(call.source);
    return;
  }
  const std::string who = absl::StrCat("worker ", call.peer.worker_id, " at ", call.peer.address);
  if (!outcome.source_error.ok()) {
    troubles_[call.source] = {
        absl::StrCat("cannot fetch from ", who, ": ", outcome.source_error.message()), {}};
    return;
  }
  if (!outcome.missing.empty()) {
    troubles_[call.source] = {who + " no longer has the map's output", outcome.missing};
  }
  for (size_t i = 0; i < call.files.size(); ++i) {
    const auto found = tracked_.find(call.request.partitions(static_cast<int>(i)));
    if (found == tracked_.end() || found->second.file != call.files[i]) continue;
    found->second.disk_error = outcome.disk_error;
    if (outcome.disk_error.ok()) Keep(found->second, call, outcome.runs[i], outcome.missing);
  }
}

bool FetchPlan::IsOutdated(const FetchCall& call) const {
  return !std::ranges::all_of(call.entries, [&](auto entry) { return log_.IsCurrent(entry); });
}

void FetchPlan::Track(uint32_t partition) {
  if (!tracked_.contains(partition)) tracked_[partition].file = make_file_();
}

void FetchPlan::SlideWindow() {
  const size_t width = std::clamp<size_t>(kWindowPairs / (log_.maps() + 1), 1, kWidestWindow);
  window_.assign(expected_.data(), expected_.data() + std::min(width, expected_.size()));
  // Partitions are let in several at a time, so that they can share calls.
  const auto is_new = [&](uint32_t partition) { return !tracked_.contains(partition); };
  const size_t newcomers = std::ranges::count_if(window_, is_new);
  if (newcomers > 0 && (2 * newcomers >= window_.size() || is_new(window_.front()))) {
    for (const uint32_t partition : window_) Track(partition);
  }
  std::erase_if(window_, is_new);

  // A few that are no longer expected stay, since they may have left the list by being started.
  std::erase_if(tracked_, [&](const auto& tracked) {
    return tracked_.size() > width + kSparePartitions && !Contains(window_, tracked.first) &&
           !Contains(demanded_, tracked.first) && !tracked.second.is_retained;
  });
}

void FetchPlan::Drop(uint32_t map, const std::function<bool(MapLog::Position)>& is_bad) {
  for (auto& [number, partition] : tracked_) {
    if (!partition.Has(map) || !is_bad(*partition.origins[map])) continue;
    std::erase_if(partition.runs, [&](const auto& run) { return log_[run.entry].map == map; });
    partition.origins[map].reset();
    partition.cursors.clear();
  }
}

// A copy outlasts its entry if the map's output is the same again. A link does not, since the map
// may have run again because its file was cut short.
bool FetchPlan::IsUsable(MapLog::Position entry) const {
  const bool is_linked = entry < is_linked_.size() && is_linked_[entry];
  return is_linked ? log_.IsCurrent(entry) : log_.IsUsable(entry);
}

bool FetchPlan::IsOwn(uint32_t source) const {
  return log_.sources()[source].peer.worker_id == own_worker_id_;
}

std::vector<MapLog::Position> FetchPlan::Lacking(Partition& partition, uint32_t source,
                                                 size_t at_most) {
  std::vector<MapLog::Position> lacking;
  if (IsOwn(source)) return lacking;
  const std::vector<MapLog::Position>& entries = log_.sources()[source].entries;
  size_t& cursor = partition.cursors[source];
  for (size_t i = cursor; i < entries.size() && lacking.size() < at_most; ++i) {
    if (log_.IsCurrent(entries[i]) && !partition.Has(log_[entries[i]].map)) {
      lacking.push_back(entries[i]);
    }
    if (lacking.empty()) cursor = i + 1;
  }
  return lacking;
}

// The partitions that attempts wait for, and then perhaps those that they are likely to.
std::vector<uint32_t> FetchPlan::Wanted(bool ahead) const {
  std::vector<uint32_t> wanted;
  const auto add = [&](uint32_t partition) {
    if (tracked_.at(partition).disk_error.ok() && !Contains(wanted, partition)) {
      wanted.push_back(partition);
    }
  };
  std::ranges::for_each(demanded_, add);
  if (ahead) std::ranges::for_each(window_, add);
  return wanted;
}

uint64_t FetchPlan::BytesAhead() const {
  uint64_t bytes = 0;
  for (const uint32_t partition : window_) bytes += tracked_.at(partition).file->bytes();
  return bytes;
}

size_t FetchPlan::PairsPerCall() const {
  const uint64_t pair_bytes = fetched_pairs_ == 0 ? kMiB : fetched_bytes_ / fetched_pairs_ + 1;
  return std::clamp<uint64_t>(kCallBytes / pair_bytes, 1, kMostPairsPerCall);
}

// Every wanted partition that lacks all of these entries joins in, while there is room.
FetchCall FetchPlan::MakeCall(uint32_t source, std::vector<MapLog::Position> entries,
                              const std::vector<uint32_t>& wanted) {
  FetchCall call = {source, log_.sources()[source].peer, {}, std::move(entries), {}};
  call.is_on_this_machine = log_.sources()[source].is_on_this_machine;
  call.request.set_job_id(shuffle_.job_id);
  call.request.set_shuffle(shuffle_.number);
  if (!unlinkable_sources_.contains(source)) call.request.set_disk_id(disk_id_);
  for (const auto entry : call.entries) call.request.add_map_attempts(log_[entry].attempt_id);
  const size_t room = std::min(PairsPerCall() / call.entries.size(), kWidestWindow);
  for (const uint32_t number : wanted) {
    const Partition& partition = tracked_.at(number);
    const auto has = [&](MapLog::Position entry) { return partition.Has(log_[entry].map); };
    if (call.files.size() == room || std::ranges::any_of(call.entries, has)) continue;
    call.request.add_partitions(number);
    call.files.push_back(partition.file);
  }
  busy_sources_.insert(source);
  return call;
}

void FetchPlan::Keep(Partition& partition, const FetchCall& call,
                     const std::vector<FetchedRun>& runs,
                     const std::vector<MapLog::Position>& missing) {
  for (const FetchedRun& run : runs) {
    if (run.link == nullptr) continue;
    if (run.entry >= is_linked_.size()) is_linked_.resize(run.entry + 1);
    is_linked_[run.entry] = true;
  }
  // The log may have moved on during the call, and another call may have brought the same map.
  const auto is_news = [&](MapLog::Position entry) {
    const uint32_t map = log_[entry].map;
    return IsUsable(entry) && !partition.Has(map) && !IsOwn(log_[*log_.Current(map)].source) &&
           !Contains(missing, entry);
  };
  for (const FetchedRun& run : runs) {
    fetched_bytes_ += run.length;
    if (is_news(run.entry)) partition.runs.push_back(run);
  }
  partition.origins.resize(log_.maps());
  for (const MapLog::Position entry : call.entries) {
    if (is_news(entry)) partition.origins[log_[entry].map] = entry;
  }
  fetched_pairs_ += call.entries.size();
}

proto::RunsLost FetchPlan::Complaint(const std::vector<MapLog::Position>& entries,
                                     const std::string& why, bool unreachable) const {
  proto::RunsLost lost;
  lost.set_job_id(shuffle_.job_id);
  for (const MapLog::Position entry : entries) lost.add_map_attempts(log_[entry].attempt_id);
  lost.set_why(why);
  lost.set_unreachable(unreachable);
  return lost;
}

Gathered FetchPlan::InputOf(const Partition& partition, uint32_t maps) const {
  ReduceInput input;
  input.file = partition.file;
  for (const FetchedRun& run : partition.runs) input.fetched.emplace_back(log_[run.entry].map, run);
  for (uint32_t map = 0; map < maps; ++map) {
    const std::optional<MapLog::Position> current = log_.Current(map);
    if (!current) return absl::AbortedError(absl::StrCat("map-", map, " has not finished"));
    input.origins.push_back(partition.Has(map) ? *partition.origins[map] : *current);
    if (!partition.Has(map)) input.own.push_back({map, log_[*current].attempt_id});
  }
  return input;
}

}  // namespace millrace
