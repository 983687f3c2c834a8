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

namespace millrace {

// Numbers the workers in the order they came. Unlike a pointer, it may outlive its worker.
using WorkerKey = uint32_t;
inline constexpr WorkerKey kNoWorker = 0;

// What a worker's heartbeats have told of an attempt.
struct LiveReport {
  proto::Progress progress;
  BoundedLog log;
  uint64_t printed_bytes = 0;

  void Add(proto::WorkerHeartbeat::Running& news);
  LogText text() const { return {log.Text(), printed_bytes}; }
};

// An attempt holds its slot until its worker says that it has ended, wanted or not.
struct Slot {
  std::string job_id;
  std::string attempt_id;
  std::optional<TaskId> task;  // Absent if the attempt was already unwanted when we learnt of it.
  std::optional<Time> alone_until = {};  // Nothing else starts on its worker meanwhile.
  Time last_heard = {};                  // When it was started, or last named in a heartbeat.
  LiveReport report = {};

  bool HasReducer() const { return task && task->stage == StageKind::kReduce; }
};

// Why Health keeps tasks from a worker.
enum class Rest {
  kNone,
  kStruck,  // It has failed at what others finished. It may still try what no other can do.
  kUnfit,   // It is cut off from other workers, or it is stuck.
};

struct Worker {
  WorkerKey key = kNoWorker;
  proto::Hello hello;
  std::string machine;  // Its host's name and address, which a restart leaves the same.
  LinkId link = 0;      // 0 from a restart of the master until the worker attaches again.
  Time last_contact;
  proto::WorkerHeartbeat figures;  // Its last, without the lists.

  std::map<uint32_t, Slot> slots;  // The taken ones, by their number.
  bool draining = false;
  bool dismissed = false;
  Rest rest = Rest::kNone;

  bool IsUsable() const { return link != 0 && !draining && rest == Rest::kNone; }
  Duration WithoutOrders() const { return std::chrono::milliseconds(figures.master_silent_ms()); }
  bool IsReserved() const;  // For an attempt that runs alone.
  bool HasFreeSlot() const { return slots.size() < hello.slots() && !IsReserved(); }
  uint32_t FirstFreeSlot() const;
  std::map<uint32_t, Slot>::iterator FindSlot(std::string_view job_id, std::string_view attempt_id);

  // As the roster last indexed it.
  bool counted_usable = false;
  int64_t counted_free_slots = 0;
};

class Roster {
 public:
  Worker& Add(const proto::Hello& hello, Time now);
  void Connect(Worker& worker, LinkId link);
  void Remove(Worker& worker);
  // Call it after changing a worker's slots, or anything that IsUsable depends on.
  void Reindex(Worker& worker);
  void EndReservations(Time now);  // Those that are over.

  Worker& operator[](WorkerKey key) { return workers_.at(key); }
  Worker* Find(WorkerKey key);
  Worker* FindById(const std::string& id);
  Worker* FindByLink(LinkId link);
  bool WasRemoved(const std::string& id) const;  // Lately.

  std::map<WorkerKey, Worker>& all() { return workers_; }
  const std::map<WorkerKey, Worker>& all() const { return workers_; }
  size_t attached() const { return by_link_.size(); }
  size_t usable() const { return usable_; }
  // Changes whenever the set of usable workers does.
  uint64_t version() const { return version_; }

  // Of the usable workers with a free slot, the first that `suits`; or null. The most idle come
  // first, then the oldest: work spreads out, and a lone task stays where the one before it ran.
  template <class Suits>
  Worker* FindFree(const Suits& suits) const {
    for (const auto& [rank, worker] : free_) {
      if (suits(*worker)) return worker;
    }
    return nullptr;
  }
  Worker* Idlest() const { return free_.empty() ? nullptr : free_.begin()->second; }

 private:
  std::map<WorkerKey, Worker> workers_;
  std::unordered_map<std::string, Worker*> by_id_;
  std::unordered_map<LinkId, Worker*> by_link_;
  std::deque<std::string> removed_ids_;
  std::map<std::pair<int64_t, WorkerKey>, Worker*> free_;  // By minus their free slots.
  uint64_t version_ = 0;
  size_t usable_ = 0;
  WorkerKey last_key_ = kNoWorker;
};

}  // namespace millrace
