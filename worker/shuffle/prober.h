// Calls a few other workers over and over, to learn whether this one reaches them.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "absl/status/status.h"
#include "worker/shuffle/map_log.h"

namespace millrace {

// One thread may call Follow, and any may call AddTroubles.
class Prober {
 public:
  using Probe = std::function<absl::Status(const Peer&, std::stop_token)>;

  explicit Prober(Probe probe) : probe_(std::move(probe)) {}

  void Follow(const proto::ProbePeers& order);
  // One for each peer whose last probe failed.
  void AddTroubles(proto::WorkerHeartbeat& heartbeat) const;

 private:
  void Watch(const std::stop_token& stop, const Peer& peer);

  const Probe probe_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> failures_;  // By worker.
  // One for each peer, so that one that does not answer delays no other's probe.
  std::map<std::string, std::jthread> threads_;
};

}  // namespace millrace
