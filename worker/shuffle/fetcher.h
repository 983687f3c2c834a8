// Brings other workers' runs to this one's disk, on threads of its own, as each shuffle's FetchPlan
// directs. Any thread may use it. Calls about a shuffle that is not open do nothing.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "worker/shuffle/fetch_pace.h"
#include "worker/shuffle/fetch_plan.h"
#include "worker/shuffle/run_links.h"
#include "worker/shuffle/run_sender.h"

namespace millrace {

class Fetcher {
 public:
  using Transport = std::function<absl::Status(const Peer&, const proto::FetchRequest&,
                                               const ChunkSink&, std::stop_token)>;

  // What becomes of the runs of workers that share this one's disk.
  enum class Nearby : uint8_t { kLink, kCopy };

  Fetcher(WorkFolder& folder, uint32_t calls_at_once, Nearby nearby, Transport transport);

  void Open(const ShuffleId& id, const std::string& own_worker_id);  // Unless it is open.
  void CloseIf(const ShuffleFilter& is_unwanted);
  void AddMaps(const proto::FinishedMaps& page);
  void Expect(const proto::Prefetch& prefetch);

  // Waits until the partition's runs of all `maps` are here, or cannot be had.
  Gathered Gather(const ShuffleId& id, uint32_t partition, uint32_t maps,
                  const std::stop_token& stop);
  // As in FetchPlan.
  void Forget(const ShuffleId& id, uint32_t partition);
  void Retain(const ShuffleId& id, uint32_t partition);
  proto::RunsLost MarkLost(const ShuffleId& id, MapLog::Position origin, const std::string& why);

  // Gives up the calls that have brought nothing for this long, as from a frozen worker.
  void EndSilentCalls(std::chrono::milliseconds silence);
  // Tells of the calls to other machines that crawl.
  void AddSlowCalls(proto::WorkerHeartbeat& heartbeat);

 private:
  using Clock = std::chrono::steady_clock;

  struct Fetch {
    std::shared_ptr<FetchPlan> plan;
    FetchCall call;
    std::stop_source cancel = {};
    bool is_outdated = false;  // It was cancelled since its maps have run again.
    FetchPace pace{call.request, Clock::now()};
  };

  std::shared_ptr<FetchPlan> PlanOf(const ShuffleId& id) const;
  bool StartFetch();
  FetchOutcome RunFetch(Fetch& fetch, const std::stop_token& stop);
  void Work(const std::stop_token& stop);
  void NoteChange();

  WorkFolder& folder_;
  const std::string disk_id_;
  const Transport transport_;
  RunLinks links_{folder_};

  std::mutex mutex_;
  std::condition_variable_any may_call_;
  std::condition_variable_any may_gather_;
  std::map<ShuffleId, std::shared_ptr<FetchPlan>> plans_;
  std::list<Fetch> fetches_;
  UsualPace usual_pace_;
  LinkCredits credits_;
  std::vector<std::jthread> threads_;
};

}  // namespace millrace
