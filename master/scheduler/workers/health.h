// Decides which workers rest, from what has gone wrong on them.
#pragma once

#include <map>
#include <optional>

#include "master/scheduler/cluster.h"

namespace millrace {

class Health {
 public:
  explicit Health(Cluster& cluster) : cluster_(cluster) {}

  void NoteWin(const Worker& worker);
  // Another worker has finished a task that failed on this one.
  void Strike(WorkerKey key);
  void Forget(const Worker& worker) { standings_.erase(worker.key); }
  // Ends the rests that are over.
  void Review();

 private:
  struct Standing {
    uint32_t strikes = 0;  // Less one for each of its own wins since.
    std::optional<Time> rests_until;
  };

  Cluster& cluster_;
  std::map<WorkerKey, Standing> standings_;  // Only of workers on which something went wrong.
};

}  // namespace millrace
