// A real master and real workers on loopback, which live as long as one command.
#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "client/process/child.h"
#include "client/request/places.h"
#include "common/rpc/address.h"
#include "common/rpc/credentials.h"
#include "common/system/machine.h"

namespace millrace {

struct WorkerShare {
  uint32_t slots = 1;
  uint64_t memory_bytes = 0;

  bool operator==(const WorkerShare&) const = default;
};

// Deals the machine's cores out to the workers, and its memory too if `memory_bytes` is 0. Each
// gets at least one slot, and no more than its memory can feed.
std::vector<WorkerShare> ShareOut(const Machine& machine, uint32_t workers, uint64_t memory_bytes);

// An attempt that a worker has made ready and will not start.
struct HeldAttempt {
  Path folder;
  Path executable;
  Path task_file;
};

// The servers read a pipe from this process and stop at its end, so they outlive no kind of exit.
// A worker that is killed is replaced, a few times.
class PrivateCluster {
 public:
  // Returns once the master listens. `alarm` is stopped as soon as health() or held() has news.
  // `hold` is a task's name, or "".
  static absl::StatusOr<std::unique_ptr<PrivateCluster>> Start(
      const std::vector<WorkerShare>& workers, const std::string& hold, std::stop_source alarm);

  // Returns once the servers have ended and their files are gone.
  ~PrivateCluster();

  const Address& address() const { return address_; }
  const Credentials& credentials() const { return credentials_; }
  const Path& folder() const { return scratch_.path(); }

  // Hands the servers a file that was hashed as `sha256` no earlier than `hashed_at`, which saves
  // an upload. Does nothing if the file may have changed since, or cannot be copied.
  void Stock(const std::string& sha256, const Path& source,
             std::chrono::system_clock::time_point hashed_at) const;

  absl::Status health() const;  // Why the cluster can no longer run a job.
  std::optional<HeldAttempt> held() const;

 private:
  struct Server {
    std::vector<std::string> command;
    Child process;
    UniqueFd output;  // Its end is how we learn of the server's.
    std::string printed;
  };

  PrivateCluster(ScratchFolder scratch, std::stop_source alarm);

  absl::Status StartServer(std::vector<std::string> command);
  absl::Status StartMaster(size_t workers);
  void Supervise();
  void OnOutput(const Server& server);
  absl::Status OnEnd(std::list<Server>::iterator server);

  const ScratchFolder scratch_;
  const Credentials credentials_;
  std::stop_source alarm_;
  Address address_;
  Pipe lifeline_;
  Pipe closing_;               // Ends before the lifeline does, and with it the supervision.
  std::list<Server> servers_;  // The supervisor's while it runs. The master is first.
  int replacements_left_ = 3;
  std::thread supervisor_;

  mutable std::mutex mutex_;
  absl::Status health_;
  std::optional<HeldAttempt> held_;
};

}  // namespace millrace
