// A worker as proto/orders.proto describes it, with its end of the network. It checks that the
// orders it gets keep to that contract.
#pragma once

#include <map>
#include <set>

#include "absl/container/btree_map.h"
#include "tests/master/simulator/fake_master.h"

namespace millrace::simulator {

class FakeWorker {
 public:
  using SharedMessage = std::shared_ptr<const proto::MasterMessage>;

  FakeWorker(World& world, FakeMaster& master, uint32_t slots);

  // fake_worker.cc: its life and its stream.
  void Boot();
  void Beat();
  void Deliver(const StreamRef& stream, SharedMessage letter);  // Null ends the stream.
  bool Uses(const StreamRef& stream) const { return stream == stream_; }
  const std::string& address() const { return hello_.address(); }
  bool IsIdle() const { return jobs_.empty() && attempts_.empty(); }

  // Faults. A worker that ends is started again.
  void Crash();
  void Drain();
  void Reconnect();
  void CutOff(Duration span) { cut_off_until_ = world_.timeline.now() + span; }
  void Sicken(Duration span) { sick_until_ = world_.timeline.now() + span; }
  void SlowDown() { slowness_ = 10; }
  void LoseRun();
  void Afflict(Ailment ailment, Duration span);  // It outlasts a restart.

 private:
  using Entry = proto::FinishedMaps::Entry;
  using Key = std::pair<std::string, std::string>;  // Job and attempt.

  struct HeldRuns {
    uint64_t content = 0;
    uint32_t first_partition = 0;  // That it still has.
  };
  struct Fetched {
    uint64_t digest = 0;
    uint64_t content = 0;
  };
  struct OpenShuffle {
    absl::btree_map<std::string, HeldRuns> runs;  // By map attempt.
    size_t entries_read = 0;
    std::vector<const Entry*> log;                             // The latest for each map.
    std::vector<uint32_t> expected;                            // Partitions.
    std::map<std::pair<uint32_t, uint32_t>, Fetched> fetched;  // By partition and map.
  };
  struct OpenJob {
    bool opened_on_this_stream = false;
    std::optional<uint32_t> cut_shuffle;  // Whose cut points it has.
    std::vector<SharedMessage> pages;     // They own what the logs point to.
    std::map<uint32_t, OpenShuffle> shuffles;
  };

  // One map's runs, as the log had them when an attempt started.
  struct Source {
    size_t place = 0;  // Of its shuffle, among the attempt's.
    uint32_t shuffle = 0;
    const Entry* entry = nullptr;
  };
  struct Running {
    TaskId task;
    SharedMessage order;
    Time started;
    Duration takes{};
    std::vector<Source> sources;
    Time fetched;  // A reducer's, over a slow link.
    const FakeWorker* slow_source = nullptr;
    bool hangs = false;
    bool stopped = false;
    std::optional<proto::WorkerMessage> ended;  // Until it is acknowledged.
  };

  void Connect();
  void HangUp();
  void Forget();
  void Obey(const SharedMessage& letter);
  void Say(proto::WorkerMessage message);
  Time Arrival(Time& last_arrival);
  bool IsReachable() const { return alive_ && world_.timeline.now() >= cut_off_until_; }
  bool Suffers(Ailment ailment) const {
    return ailment == ailment_ && world_.timeline.now() < ails_until_;
  }
  bool Reaches(const FakeWorker& source) const;
  bool IsSlowFrom(const FakeWorker& source) const;
  const FakeWorker& WorkerAt(const std::string& address) const;
  void ReportLink(const std::string& worker_id, bool is_slow, proto::WorkerHeartbeat& heartbeat);
  // Drops the action if the worker dies or takes a new identity before it is due.
  template <class Action>
  void InThisLife(Duration delay, Action action) {
    world_.timeline.After(delay, [this, life = life_, action = std::move(action)] {
      if (life == life_) action();
    });
  }

  // fake_attempts.cc: what it does for jobs.
  OpenJob& Opened(const std::string& job_id);
  void ReadPage(const SharedMessage& page);
  void Prefetch(const std::string& job_id, uint32_t shuffle);
  // The content of the map's runs, if they can be had.
  std::optional<uint64_t> Fetch(const std::string& job_id, uint32_t shuffle, uint32_t partition,
                                const Entry& entry);
  void Start(const SharedMessage& order);
  void CheckOrder(const proto::StartAttempt& start, OpenJob& job);
  Duration DrawTaskTime(const std::string& job_id, TaskId task);
  void AwaitRuns(const std::string& job_id, Running& attempt);
  void Stop(const Key& key, Running& attempt);
  void End(const Key& key);
  void Work(const Key& key, const Running& attempt, proto::AttemptEnded& ended);
  // What stands for all that the attempt reads. If it cannot be had, the master is told so.
  std::optional<uint64_t> Read(const Key& key, const Running& attempt);
  void Map(const Key& key, const Running& attempt, uint64_t read, proto::AttemptEnded& ended);
  void Restore(const Key& key, const Running& attempt, proto::AttemptEnded& ended);
  void HoldRuns(const Running& attempt, uint64_t content, proto::AttemptEnded& ended);

  World& world_;
  FakeMaster& master_;
  proto::Hello hello_;
  uint32_t life_ = 0;
  bool alive_ = false;
  bool draining_ = false;
  bool welcomed_ = false;
  int slowness_ = 1;
  Time cut_off_until_;
  Time sick_until_;  // Until then, it fails every attempt.
  Ailment ailment_ = Ailment::kBlind;
  Time ails_until_;
  std::optional<Time> hung_since_;  // When a task first met its hung mount.
  proto::ProbePeers probed_;
  StreamRef stream_;
  std::map<std::string, OpenJob> jobs_;
  std::map<Key, Running> attempts_;
};

}  // namespace millrace::simulator
