// mrctl's calls to a master.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "client/request/job_package.h"
#include "common/rpc/address.h"
#include "common/rpc/credentials.h"
#include "proto/control.pb.h"

namespace millrace {

// A master that has never answered gives UNAVAILABLE at once. Once it has, Submit and Watch outlast
// its restart, for up to five minutes. Every error is one line, fit to show. For one thread.
class MasterClient {
 public:
  template <class T>
  using Each = std::function<void(const T&)>;

  MasterClient(Address address, Credentials credentials);
  MasterClient(MasterClient&&) noexcept;
  ~MasterClient();

  const std::string& token() const;

  // UNAUTHENTICATED if the master has another.
  absl::Status TryToken();

  // Uploads what the master lacks, and makes exactly one job. A stop gives CANCELLED unless the
  // submission is already on its way, in which case the caller learns of the job.
  absl::StatusOr<proto::JobStatus> Submit(const JobPackage& package, const std::stop_token& stop);

  // Shows each status, and returns the last once the job has ended. A stop gives CANCELLED.
  absl::StatusOr<proto::JobStatus> Watch(const std::string& id, const Each<proto::JobStatus>& show,
                                         const std::stop_token& stop);

  absl::StatusOr<proto::JobStatus> GetJob(const std::string& id);
  absl::StatusOr<proto::JobStatus> Cancel(const std::string& id);
  // An empty `task` stands for all. With `follow`, it returns once the job has ended.
  absl::Status ReadLogs(const std::string& id, const Each<proto::AttemptLog>& each,
                        const std::string& task = "", bool follow = false);
  absl::StatusOr<std::vector<proto::AttemptStatus>> ListAttempts(const std::string& id,
                                                                 bool only_running);
  absl::StatusOr<std::vector<proto::JobStatus>> ListJobs();
  absl::StatusOr<std::vector<proto::WorkerStatus>> ListWorkers();
  absl::StatusOr<proto::Page> GetPage();

  // See control.proto. `next` fills in the file's next bytes, and leaves none at its end. `each`
  // may end the reading, with its error.
  absl::StatusOr<std::string> MakeScratch();
  absl::Status WriteScratch(const std::string& folder, const std::string& name,
                            const std::function<absl::Status(std::string&)>& next,
                            const std::stop_token& stop);
  absl::Status ReadScratchOutput(
      const std::string& folder,
      const std::function<absl::Status(const proto::ScratchChunk&)>& each,
      const std::stop_token& stop);
  absl::Status RemoveScratch(const std::string& folder);

  const Address& address() const;

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace millrace
