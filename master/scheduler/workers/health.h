// Decides which workers rest, from what has gone wrong on them, and keeps the reason.
#pragma once

#include <map>
#include <optional>

#include "master/scheduler/workers/network.h"

namespace millrace {

class Health {
 public:
  explicit Health(Cluster& cluster) : cluster_(cluster), network_(cluster) {}

  Network& network() { return network_; }
  std::optional<Trouble> LastTrouble(WorkerKey key) const;
  bool IsHung(WorkerKey key) const;

  void NoteHeartbeat(const Worker& worker, const proto::WorkerHeartbeat& heartbeat);
  void NoteWin(const Worker& worker);
  // It is not yet known whether the fault is this worker's or the file's.
  void NoteMachineFailure(const Worker& worker);
  // Another worker has finished a task that went wrong on this one. A failure that was the
  // machine's rests it at once, and any other is one strike.
  void Blame(WorkerKey key, bool was_the_machine, const std::string& why);
  void Forget(const Worker& worker);

  // Begins and ends rests. Call it at every tick.
  void Review();

 private:
  struct Standing {
    uint32_t strikes = 0;  // Less one for each of its own wins since.
    std::optional<Time> rests_until;
    std::optional<Time> machine_failure;  // The last.
    std::string hung_path;
    std::optional<Trouble> trouble;
  };

  Time RecentMachineFailure(WorkerKey key) const;
  template <class Test>
  bool AnyWorkerIsLeft(const Test& is_fit) const;

  Cluster& cluster_;
  Network network_;
  std::map<WorkerKey, Standing> standings_;  // Only of workers on which something went wrong.
};

}  // namespace millrace
