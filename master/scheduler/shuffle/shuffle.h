// The runs between one stage of maps and one of reducers: where they are, and where they are going.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "master/scheduler/job/job_workers.h"
#include "master/scheduler/job/stage.h"
#include "master/scheduler/shuffle/homes.h"
#include "master/scheduler/shuffle/map_log.h"
#include "master/scheduler/shuffle/spent_runs.h"

namespace millrace {

// Of the two stages' tasks it changes one thing only: it reopens a map whose runs are lost.
class Shuffle {
 public:
  // REQUIRES: both stages have their tasks, and there is a reducer.
  Shuffle(Stage& maps, const Stage& reduces, JobWorkers& workers, Cluster& cluster);

  // For each partition, from the first winner of each map.
  const std::vector<uint64_t>& partition_bytes() const { return partition_bytes_; }
  void AddPartitionBytes(std::span<const uint64_t> bytes);
  bool TakePartitionBytesChanged() { return std::exchange(partition_bytes_changed_, false); }

  // Whether this winner's runs differ from those that its map made before.
  bool Differs(const AttemptRecord& winner) const;
  // `holder` is kNoWorker for a stored winner whose worker is gone.
  void AddRuns(const AttemptRecord& winner, WorkerKey holder);
  // The map whose runs are at present taken from this attempt, if there is one.
  std::optional<uint32_t> FindMapWonBy(std::string_view attempt_id) const;
  WorkerKey HolderOf(uint32_t map) const { return outputs_[map].holder; }
  bool HasRunsOn(WorkerKey key) const { return maps_held_.contains(key); }
  std::vector<uint32_t> MapsOn(WorkerKey key) const;

  // Each reopens the maps concerned.
  void LoseMap(uint32_t map);
  void LoseAllMaps();

  const Homes& homes() const { return homes_; }
  // Sends the worker what an attempt at the partition needs, and unless that is a backup, makes it
  // the partition's home.
  void PrepareReducer(uint32_t partition, const Worker& worker, bool is_backup);
  void NoteReduced(uint32_t partition);
  // Call it after reopening reducers. They need runs that may have been discarded.
  void NoteReducersReopened();
  // The same for a restarted master, which learns from the workers what they still hold.
  void ForgetSpentRuns();

  // Tells workers of the maps that have finished, and of the partitions that are meant for them.
  // Unless `at_once`, it may wait for more to tell.
  void Announce(bool at_once);
  void DiscardSpentRuns();

  // A worker has attached again, and holds these attempts' runs.
  void Reconcile(const Worker& worker, const std::set<std::string>& held);
  void ForgetWorker(WorkerKey key);
  // The workers have been told to close the job, so no run and no page of the log is left on them.
  void ForgetAllWorkers();

 private:
  struct MapOutput {
    WorkerKey holder = kNoWorker;
    std::optional<uint64_t> digest;  // Of the last winner, even once its runs are lost.
  };

  void SendLog(const Worker& worker);
  void SendPrefetch(const Worker& worker);

  Stage& maps_;
  const Stage& reduces_;
  JobWorkers& workers_;
  Cluster& cluster_;

  std::vector<MapOutput> outputs_;
  std::map<WorkerKey, absl::btree_set<uint32_t>> maps_held_;

  MapLog log_;
  std::map<WorkerKey, size_t> pages_sent_;  // Has an entry for each worker that reads the log.
  size_t pages_announced_ = 0;

  Homes homes_;
  std::vector<uint64_t> partition_bytes_;
  bool partition_bytes_changed_ = false;
  SpentRuns spent_;
  uint32_t partitions_discarded_ = 0;  // As far as workers have been told.
};

}  // namespace millrace
