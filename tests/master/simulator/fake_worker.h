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

  struct OpenJob {
    bool opened_on_this_stream = false;
    bool has_cut_points = false;
    // By map attempt: the first partition that it still has.
    absl::btree_map<std::string, uint32_t> runs;
    std::vector<SharedMessage> pages;  // They own what `log` points to.
    size_t entries_read = 0;
    std::vector<const Entry*> log;                              // The latest for each map.
    std::vector<uint32_t> expected;                             // Partitions.
    std::map<std::pair<uint32_t, uint32_t>, uint64_t> fetched;  // Digests by partition and map.
  };

  struct Running {
    TaskId task;
    Time started;
    Duration takes{};
    std::vector<const Entry*> sources;  // The log as it was at the start.
    Time fetched;                       // A reducer's, over a slow link.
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
  void Prefetch(const std::string& job_id);
  bool Fetch(const std::string& job_id, uint32_t partition, const Entry& entry);
  void Start(const proto::StartAttempt& start);
  Duration DrawTaskTime(const std::string& job_id, TaskId task);
  void AwaitRuns(const std::string& job_id, Running& attempt);
  void Stop(const Key& key, Running& attempt);
  void End(const Key& key);
  void Work(const Key& key, const Running& attempt, proto::AttemptEnded& ended);
  void Map(const Key& key, uint32_t map, proto::AttemptEnded& ended);
  void Reduce(const Key& key, const Running& attempt, proto::AttemptEnded& ended);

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
