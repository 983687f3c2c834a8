#include "master/scheduler/shuffle/shuffles.h"

#include <algorithm>

namespace millrace {

Shuffle& Shuffles::Of(uint32_t round) {
  return shuffles_.try_emplace(round, graph_[round], workers_, cluster_).first->second;
}

Shuffle* Shuffles::Find(uint32_t round) {
  const auto found = shuffles_.find(round);
  return found == shuffles_.end() ? nullptr : &found->second;
}

// A kept round stays where it has been fetched, and what it is joined with comes to it.
Homes& Shuffles::HomesOf(uint32_t round) {
  const Stage& readers = graph_[round].tasks;
  const auto [found, is_new] = homes_.try_emplace(round, readers);
  for (const uint32_t source : graph_[round].spec.sources()) {
    const Shuffle* shuffle = is_new && graph_[source].spec.is_kept() ? Find(source) : nullptr;
    if (shuffle == nullptr) continue;
    for (const uint32_t partition : readers.fresh()) {
      found->second.Move(partition, shuffle->KeeperOf(partition));
    }
  }
  return found->second;
}

uint64_t Shuffles::BytesFor(TaskId id) const {
  uint64_t bytes = 0;
  for (const uint32_t source : tasks_.SourcesOf(id)) {
    const auto found = shuffles_.find(source);
    if (found != shuffles_.end()) bytes += found->second.partition_bytes()[tasks_.PartitionOf(id)];
  }
  return bytes;
}

std::optional<TaskId> Shuffles::FindMapWonBy(std::string_view attempt_id) const {
  const std::optional<TaskNameParts> name = ParseTaskName(TaskOfAttempt(attempt_id));
  if (!name || !shuffles_.contains(name->round)) return std::nullopt;
  const Stage& maps = graph_[name->round].tasks;
  if (name->index >= maps.size() || maps[name->index].winner != attempt_id ||
      shuffles_.at(name->round).HolderOf(name->index) == kNoWorker) {
    return std::nullopt;
  }
  return TaskId{StageKind::kMap, name->index, name->round};
}

bool Shuffles::HasRunsOn(WorkerKey key) const {
  return std::ranges::any_of(shuffles_, [&](auto& each) { return each.second.HasRunsOn(key); });
}

std::vector<TaskId> Shuffles::MapsOn(WorkerKey key) const {
  std::vector<TaskId> maps;
  for (const auto& [round, shuffle] : shuffles_) {
    for (const uint32_t map : shuffle.MapsOn(key)) maps.push_back({StageKind::kMap, map, round});
  }
  return maps;
}

void Shuffles::LoseAllMaps() {
  for (auto& [round, shuffle] : shuffles_) {
    shuffle.LoseAllMaps();
    shuffle.ForgetSpentRuns();
  }
}

void Shuffles::Prepare(TaskId id, const Worker& worker, bool is_backup) {
  if (tasks_.MakesRuns(id)) Of(id.round);  // Or workers could be told to drop what it makes.
  const std::span<const uint32_t> sources = tasks_.SourcesOf(id);
  for (const uint32_t source : sources) Of(source).AddReader(worker);
  if (sources.empty() || id.stage == StageKind::kSample || is_backup) return;
  Homes& homes = HomesOf(id.round);
  if (homes[id.index] == worker.key) return;
  const Worker* old_home = cluster_.roster.Find(homes[id.index]);
  homes.Set(id.index, worker.key);
  if (old_home != nullptr) SendPrefetch(id.round, *old_home);
}

void Shuffles::NoteWin(const AttemptRecord& winner, WorkerKey worker) {
  const TaskId id = winner.task;
  if (tasks_.MakesRuns(id)) Of(id.round).AddRuns(winner, worker);
  if (id.stage < StageKind::kMap || graph_[id.round].reads_input()) return;
  const Round& round = graph_[id.round];
  if (homes_.contains(id.round)) homes_.at(id.round).Set(id.index, kNoWorker);
  if (round.tasks.IsComplete()) homes_.erase(id.round);
  if (graph_.HasOneRound()) Of(0).NoteReduced(round.tasks);

  for (const uint32_t source : round.spec.sources()) {
    Shuffle* kept = graph_[source].spec.is_kept() ? Find(source) : nullptr;
    if (kept == nullptr || winner.result->is_restored()) continue;
    kept->SetKeeper(id.index, worker);
    for (auto& [reader, homes] : homes_) {
      if (std::ranges::count(graph_[reader].spec.sources(), source) != 0 &&
          graph_[reader].tasks.fresh().contains(id.index)) {
        homes.Move(id.index, worker);
      }
    }
  }
}

void Shuffles::Announce(bool at_once) {
  for (auto& [round, shuffle] : shuffles_) shuffle.Announce(at_once);
  const std::optional<StageId> current = graph_.CurrentStage();
  if (!current) return;
  for (const uint32_t round : std::set{current->round, graph_.frontier(), graph_.frontier() + 1}) {
    if (round < graph_.size()) EvenOut(round);
  }
}

// Homes are chosen once there is something to fetch.
void Shuffles::EvenOut(uint32_t round) {
  const auto has_runs = [&](uint32_t source) {
    return Find(source) != nullptr && Find(source)->HasAnnounced();
  };
  const Round& reader = graph_[round];
  if (!reader.tasks.HasWaiting() || std::ranges::none_of(reader.spec.sources(), has_runs)) return;
  // The frontier's runs are soon to come, and its readers' homes must hear of them.
  if (std::ranges::count(reader.spec.sources(), graph_.frontier()) != 0) Of(graph_.frontier());
  for (const WorkerKey key : HomesOf(round).EvenOut(cluster_.roster)) {
    SendPrefetch(round, cluster_.roster[key]);
  }
}

void Shuffles::SendPrefetch(uint32_t round, const Worker& worker) {
  for (const uint32_t source : graph_[round].spec.sources()) {
    if (Shuffle* shuffle = Find(source))
      shuffle->SendPrefetch(worker, homes_.at(round).On(worker.key));
  }
}

void Shuffles::KeepOnly(const std::vector<bool>& kept) {
  const auto is_dropped = [&](const auto& entry) {
    return entry.first >= kept.size() || !kept[entry.first];
  };
  std::erase_if(homes_, is_dropped);
  for (auto& entry : shuffles_) {
    if (is_dropped(entry)) entry.second.LoseAllMaps();
  }
  if (std::erase_if(shuffles_, is_dropped) == 0) return;
  workers_.ForEach([&](const Worker& worker) { SendKept(worker); });
}

void Shuffles::SendKept(const Worker& worker) {
  proto::KeepShuffles& keep = *cluster_.Send(worker).mutable_keep_shuffles();
  keep.set_job_id(workers_.job_id());
  for (const auto& [round, shuffle] : shuffles_) keep.add_shuffles(shuffle.number());
}

void Shuffles::Reconcile(const Worker& worker, const std::set<std::string>& held) {
  SendKept(worker);
  for (auto& [round, shuffle] : shuffles_) shuffle.Reconcile(worker, held);
  for (const auto& [round, homes] : homes_) {
    if (!homes.On(worker.key).empty()) SendPrefetch(round, worker);
  }
}

void Shuffles::ForgetWorker(WorkerKey key) {
  for (auto& [round, shuffle] : shuffles_) shuffle.ForgetWorker(key);
  for (auto& [round, homes] : homes_) homes.Vacate(key);
}

void Shuffles::ForgetAllWorkers() {
  for (auto& [round, shuffle] : shuffles_) shuffle.ForgetAllWorkers();
  homes_.clear();
}

}  // namespace millrace
