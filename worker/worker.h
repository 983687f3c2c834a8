// A worker's jobs and attempts: obeys the master's orders and has answers for it, whether or not
// the master is in reach just now. Any thread may use it, but only one may give orders.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <thread>

#include "proto/orders.pb.h"
#include "worker/attempt/attempt_runner.h"
#include "worker/mount_watch.h"
#include "worker/shuffle/prober.h"

namespace millrace {

class Worker {
 public:
  using Clock = std::chrono::steady_clock;

  // Gives `hello` a new identity. `services` must outlive it.
  Worker(const WorkerServices& services, proto::Hello hello, Prober::Probe probe);
  ~Worker();

  // Replaces what waits to be sent by all that a new stream must start with.
  void Greet();
  // The next message for the master; nothing at the deadline or on `stop`.
  std::optional<proto::WorkerMessage> NextMessage(Clock::time_point deadline,
                                                  const std::stop_token& stop);
  proto::WorkerMessage Heartbeat();  // For one thread at a time.

  // Never blocks. Leaves Welcome, Dismiss and heartbeats to the caller.
  void Obey(proto::MasterMessage order);
  // Drops every attempt and job, and takes a new identity.
  void StartAfresh();
  void Drain();
  void EndSilentFetches(std::chrono::milliseconds silence);

  std::string id() const;
  bool has_jobs() const;
  std::optional<Clock::time_point> draining_since() const;

 private:
  using AttemptKey = std::pair<std::string, std::string>;  // The job's id and its own.

  struct Job {
    std::shared_ptr<const OpenedJob> opened;
    proto::SetCutPoints cut_points;
  };
  // Lasts until the master acknowledges the attempt's end.
  struct Slot {
    std::unique_ptr<AttemptRunner> attempt;
    std::optional<proto::AttemptEnded> ended;
    std::jthread thread;
  };

  // These need the lock.
  proto::WorkerMessage& Post();
  void PostHoldings(const std::string& job_id);
  void OpenJob(proto::OpenJob order);
  void CloseJob(const std::string& job_id);
  void FreeSpares();
  void CloseShuffles(const std::string& job_id, std::span<const uint32_t> kept);
  void OpenToFetch(const ShuffleId& id);
  void Start(proto::StartAttempt order);

  void OnEnded(AttemptRunner::Ending ending);

  const WorkerServices& services_;
  Prober prober_;
  MountWatch mounts_;
  mutable std::mutex mutex_;
  proto::Hello hello_;
  std::optional<Clock::time_point> draining_since_;
  std::map<std::string, Job> jobs_;
  std::map<AttemptKey, Slot> slots_;
  std::deque<proto::WorkerMessage> outbox_;
  std::condition_variable_any posted_;
};

}  // namespace millrace
