// A job's runs: the shuffle of each round that has any, and the homes of the tasks that read them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "master/scheduler/job/tasks.h"
#include "master/scheduler/shuffle/homes.h"
#include "master/scheduler/shuffle/shuffle.h"

namespace millrace {

class Shuffles {
 public:
  Shuffles(JobTasks& tasks, JobWorkers& workers, Cluster& cluster)
      : tasks_(tasks), graph_(tasks.graph()), workers_(workers), cluster_(cluster) {}

  // Opens it, if the round has none.
  Shuffle& Of(uint32_t round);
  Shuffle* Find(uint32_t round);
  // Of the round's own tasks. REQUIRES: it has sources.
  Homes& HomesOf(uint32_t round);
  // How much the task reads of them.
  uint64_t BytesFor(TaskId id) const;

  // The map whose runs are at present taken from this attempt, if there is one.
  std::optional<TaskId> FindMapWonBy(std::string_view attempt_id) const;
  bool HasRunsOn(WorkerKey key) const;
  std::vector<TaskId> MapsOn(WorkerKey key) const;
  void LoseAllMaps();

  // Sends the worker what an attempt at the task needs, and unless that is a backup, makes it the
  // task's home.
  void Prepare(TaskId id, const Worker& worker, bool is_backup);
  // REQUIRES: its task has taken it in.
  void NoteWin(const AttemptRecord& winner, WorkerKey worker);
  // Tells workers of the maps that have finished, and of the partitions that are meant for them.
  // Unless `at_once`, it may wait for more to tell.
  void Announce(bool at_once);

  // Has workers drop the runs of the rounds that are not `kept`, and reopens their maps.
  // REQUIRES: no attempt at those rounds runs.
  void KeepOnly(const std::vector<bool>& kept);

  // As in Shuffle.
  void Reconcile(const Worker& worker, const std::set<std::string>& held);
  void ForgetWorker(WorkerKey key);
  void ForgetAllWorkers();

 private:
  void EvenOut(uint32_t round);
  void SendPrefetch(uint32_t round, const Worker& worker);
  void SendKept(const Worker& worker);

  JobTasks& tasks_;
  Graph& graph_;
  JobWorkers& workers_;
  Cluster& cluster_;
  // Both by round.
  std::map<uint32_t, Shuffle> shuffles_;
  std::map<uint32_t, Homes> homes_;
};

}  // namespace millrace
