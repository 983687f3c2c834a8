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
  // Whether its file system does not answer, or it does not.
  bool IsStuck(WorkerKey key) const;

  void NoteHeartbeat(const Worker& worker, const proto::WorkerHeartbeat& heartbeat);
  void NoteWin(const Worker& worker);
  // It is not yet known whether the fault is this worker's or the file's.
  void NoteMachineFailure(const Worker& worker);
  // Another worker has finished a task that went wrong on this one. A failure that was the
  // machine's rests it at once, and any other is one strike.
  void Blame(WorkerKey key, bool was_the_machine, const std::string& why);
  void Forget(const Worker& worker);

  // Finds the workers that have stopped answering, and begins and ends rests.
  void Tick();

 private:
  struct Standing {
    uint32_t strikes = 0;  // Less one for each of its own wins since.
    std::optional<Time> rests_until;
    std::optional<Time> machine_failure;  // The last.
    bool has_hung_mount = false;
    bool is_unheard = false;
    bool is_cut_off = false;
    std::optional<Trouble> trouble;

    bool IsStuck() const { return has_hung_mount || is_unheard; }
  };

  void NoteIfUnheard(const Worker& worker);
  void Review();
  void ReviewLinks();
  Network::Doubts DoubtsAbout(WorkerKey key) const;
  template <class Test>
  bool AnyWorkerIsLeft(const Test& is_fit) const;

  Cluster& cluster_;
  Network network_;
  std::map<WorkerKey, Standing> standings_;  // Only of workers on which something went wrong.
  Time last_tick_;
  Time awake_since_;  // The end of the master's own last stall, before which no silence counts.
};

}  // namespace millrace
