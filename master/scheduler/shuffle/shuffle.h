// The runs of one round: where they are, and which workers have been told.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "master/scheduler/job/graph.h"
#include "master/scheduler/job/job_workers.h"
#include "master/scheduler/shuffle/map_log.h"
#include "master/scheduler/shuffle/spent_runs.h"

namespace millrace {

// Of the round's tasks it changes one thing only: it reopens a map whose runs are lost.
class Shuffle {
 public:
  // REQUIRES: the round is, or has been, the frontier.
  Shuffle(Round& round, JobWorkers& workers, Cluster& cluster);

  uint32_t number() const { return number_; }

  // For each partition, from the first winner of each map.
  const std::vector<uint64_t>& partition_bytes() const { return partition_bytes_; }
  void AddPartitionBytes(std::span<const uint64_t> bytes);
  bool TakePartitionBytesChanged() { return std::exchange(partition_bytes_changed_, false); }

  bool HasHadRunsOf(uint32_t map) const { return outputs_[map].has_had_runs; }
  // `holder` is kNoWorker for a stored winner whose worker is gone. REQUIRES: its task has taken it
  // in.
  void AddRuns(const AttemptRecord& winner, WorkerKey holder);
  WorkerKey HolderOf(uint32_t map) const { return outputs_[map].holder; }
  bool HasRunsOn(WorkerKey key) const { return maps_held_.contains(key); }
  std::vector<uint32_t> MapsOn(WorkerKey key) const;

  // Each reopens the maps concerned.
  void LoseMap(uint32_t map);
  void LoseAllMaps();

  // Tells the log's readers of the maps that have finished. Unless `at_once`, it may wait for more.
  void Announce(bool at_once);
  bool HasAnnounced() const { return !log_.pages().empty(); }
  // Brings the worker up to date with the whole log, and keeps it so from now on.
  void AddReader(const Worker& worker);
  void SendPrefetch(const Worker& worker, const std::set<uint32_t>& partitions);

  // For a kept round: the worker that last read the partition, and so has fetched it.
  WorkerKey KeeperOf(uint32_t partition) const { return keepers_[partition]; }
  void SetKeeper(uint32_t partition, WorkerKey keeper);

  // Only a job of one round frees runs as they are reduced. In any other, what their readers make
  // can be lost, and they are then needed again.
  void NoteReduced(const Stage& reduces) { spent_.Advance(reduces, partition_bytes_); }
  void DiscardSpentRuns();
  // Call it after reopening reducers. They need runs that may have been discarded.
  void NoteReducersReopened();
  // The same for a restarted master, which learns from the workers what they still hold.
  void ForgetSpentRuns();

  // A worker has attached again, and holds these attempts' runs.
  void Reconcile(const Worker& worker, const std::set<std::string>& held);
  void ForgetWorker(WorkerKey key);
  // The workers have been told to close the job, so no run and no page of the log is left on them.
  void ForgetAllWorkers();

 private:
  struct MapOutput {
    WorkerKey holder = kNoWorker;
    bool has_had_runs = false;
  };

  void SendLog(const Worker& worker);

  const uint32_t number_;
  Stage& maps_;
  JobWorkers& workers_;
  Cluster& cluster_;

  std::vector<MapOutput> outputs_;
  std::map<WorkerKey, absl::btree_set<uint32_t>> maps_held_;
  std::vector<WorkerKey> keepers_;

  MapLog log_;
  std::map<WorkerKey, size_t> pages_sent_;  // Has an entry for each worker that reads the log.
  size_t pages_announced_ = 0;

  std::vector<uint64_t> partition_bytes_;
  bool partition_bytes_changed_ = false;
  SpentRuns spent_;
  uint32_t partitions_discarded_ = 0;  // As far as workers have been told.
};

}  // namespace millrace
