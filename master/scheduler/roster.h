// The workers that have not been given up, and which of them can take an attempt.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "master/scheduler/effects.h"
#include "master/scheduler/stage.h"

namespace millrace {

// An attempt holds its slot until its worker says that it has ended, wanted or not.
struct Slot {
  std::string job_id;
  std::string attempt_id;
  std::optional<TaskId> task;  // Absent if the attempt was already unwanted when we learnt of it.
};

struct Worker {
  WorkerKey key = kNoWorker;
  proto::Hello hello;
  LinkId link = 0;  // 0 from a restart of the master until the worker attaches again.
  Time last_contact;
  proto::WorkerHeartbeat figures;  // Its last, without `running`.

  std::map<uint32_t, Slot> slots;  // The taken ones, by lane.
  bool draining = false;
  bool dismissed = false;
  uint32_t strikes = 0;  // Failures at what others finished, less its own wins since.
  std::optional<Time> rests_until;

  bool IsUsable() const { return link != 0 && !draining && !rests_until; }
  uint32_t FirstFreeSlot() const;
  std::map<uint32_t, Slot>::iterator FindSlot(std::string_view job_id, std::string_view attempt_id);

  // As the roster last indexed it.
  bool counted_usable = false;
  int64_t counted_free_slots = 0;
};

class Roster {
 public:
  // The most idle first, then the oldest: work spreads out, and a lone task stays where the one
  // before it ran.
  using FreeWorkers = std::map<std::pair<int64_t, WorkerKey>, Worker*>;

  Worker& Add(const proto::Hello& hello, Time now);
  void Connect(Worker& worker, LinkId link);
  void Remove(Worker& worker);
  // Call it after changing a worker's slots, or anything that IsUsable depends on.
  void Reindex(Worker& worker);

  Worker* Find(WorkerKey key);
  Worker* FindById(const std::string& id);
  Worker* FindByLink(LinkId link);
  bool WasRemoved(const std::string& id) const;  // Lately.

  std::map<WorkerKey, Worker>& all() { return workers_; }
  const std::map<WorkerKey, Worker>& all() const { return workers_; }
  const FreeWorkers& free() const { return free_; }
  size_t attached() const { return by_link_.size(); }
  size_t usable() const { return usable_; }

 private:
  std::map<WorkerKey, Worker> workers_;
  std::unordered_map<std::string, Worker*> by_id_;
  std::unordered_map<LinkId, Worker*> by_link_;
  std::deque<std::string> removed_ids_;
  FreeWorkers free_;
  size_t usable_ = 0;
  WorkerKey last_key_ = kNoWorker;
};

}  // namespace millrace
