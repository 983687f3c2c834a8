// The real scheduler, in a shell that stores and then acts as master/master.cc does, and that can
// die between any two of those steps.
#pragma once

#include <map>
#include <optional>

#include "tests/master/simulator/world.h"

namespace millrace::simulator {

class FakeMaster {
 public:
  explicit FakeMaster(World& world) : world_(world) { Start(); }

  // These wait for the master to be up.
  void Submit(const JobShape& shape);
  void Cancel(const std::string& job_id);

  // What arrives from workers.
  void Greet(const StreamRef& stream, const Greeting& greeting);
  void Hear(const Stream& stream, proto::WorkerMessage message);
  void NoteHangUp(Stream& stream);

  void Tick();
  void Crash();  // It starts again by itself.
  bool IsIdle() const;

  Time last_job_end() const { return last_job_end_; }
  // Of the workers that it has ever listed as troubled or lost.
  const std::set<std::string>& named_addresses() const { return named_addresses_; }

 private:
  void Start();
  void NoteEvent();
  void FlushSoon();
  void Flush();
  void Send(const Order& order);
  void Close(const StreamRef& stream);
  void BeginCommitStep(const CommitStep& step);
  bool ReportLostParts(const CommitStep& step);  // False if the gather finds none.
  // Drops the action if the master dies before it is due.
  template <class Action>
  void InThisLife(Duration delay, Action action) {
    world_.timeline.After(delay, [this, life = incarnation_, action = std::move(action)] {
      if (scheduler_ && life == incarnation_) action();
    });
  }
  Time now() const { return world_.timeline.now(); }

  World& world_;
  std::optional<Scheduler> scheduler_;
  uint32_t incarnation_ = 0;
  bool will_flush_ = false;
  LinkId last_link_ = 0;
  std::map<LinkId, StreamRef> streams_;
  std::vector<std::string> doubted_;  // Workers, since the last write.
  Time last_job_end_;
  std::set<std::string> named_addresses_;
};

}  // namespace millrace::simulator
