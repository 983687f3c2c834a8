#include "worker/shuffle/prober.h"

#include "common/system/pause.h"

namespace millrace {
namespace {

constexpr std::chrono::milliseconds kProbePeriod(1000);
constexpr std::chrono::milliseconds kFailedProbePeriod(250);

}  // namespace

void Prober::Follow(const proto::ProbePeers& order) {
  std::map<std::string, std::jthread> earlier = std::exchange(threads_, {});
  for (const proto::ProbePeers::Peer& peer : order.peers()) {
    if (auto kept = earlier.extract(peer.worker_id())) {
      threads_.insert(std::move(kept));
    } else {
      threads_[peer.worker_id()] = std::jthread(std::bind_front(&Prober::Watch, this),
                                                Peer{peer.worker_id(), peer.address()});
    }
  }
}

void Prober::AddTroubles(proto::WorkerHeartbeat& heartbeat) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [worker_id, why] : failures_) {
    proto::WorkerHeartbeat::LinkTrouble& trouble = *heartbeat.add_link_troubles();
    trouble.set_worker_id(worker_id);
    trouble.set_why(why);
  }
}

void Prober::Watch(const std::stop_token& stop, const Peer& peer) {
  absl::Status status;
  do {
    status = probe_(peer, stop);
    const std::lock_guard lock(mutex_);
    failures_.erase(peer.worker_id);
    if (!status.ok() && !stop.stop_requested()) failures_.emplace(peer.worker_id, status.message());
  } while (Pause(status.ok() ? kProbePeriod : kFailedProbePeriod, stop));
  const std::lock_guard lock(mutex_);
  failures_.erase(peer.worker_id);
}

}  // namespace millrace
