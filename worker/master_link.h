// The worker's end of dispatch.proto, over gRPC.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <stop_token>

#include "common/rpc/rpc.h"
#include "worker/worker.h"

namespace millrace {

class MasterLink {
 public:
  MasterLink(Address master, const Credentials& credentials);

  // Keeps the worker attached, through any number of the master's restarts. Returns OK on `stop`
  // or once the worker has drained, and an error if the master refuses it.
  absl::Status Serve(Worker& worker, const std::stop_token& stop);

  // A BlobCache::Download. Any thread may call it during Serve.
  absl::Status Download(const proto::Blob& blob, const BlobCache::Sink& sink,
                        const std::stop_token& stop);

  // A millrace::BeginUploads. Any thread may call it during Serve.
  absl::StatusOr<std::vector<std::string>> BeginUploads(const std::string& job_id,
                                                        const std::vector<std::string>& urls,
                                                        const std::stop_token& stop);

 private:
  using Clock = Worker::Clock;
  class Session;

  std::shared_ptr<grpc::Channel> channel();
  std::shared_ptr<grpc::Channel> Reconnect();
  bool HasDrained(const Worker& worker) const;

  const Address master_;
  const Credentials& credentials_;

  std::mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_;

  // As the last Welcome had them.
  std::atomic<std::chrono::milliseconds> heartbeat_ = std::chrono::milliseconds(50);
  std::atomic<std::chrono::milliseconds> timeout_ = std::chrono::milliseconds(10'000);
  std::atomic<Clock::time_point> last_heard_ = Clock::now();
};

}  // namespace millrace
