// Both ends of shuffle.proto, over gRPC.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <stop_token>

#include "common/rpc/rpc.h"
#include "worker/shuffle/map_log.h"
#include "worker/shuffle/run_sender.h"

namespace millrace {

// Serves until it is destroyed. The arguments of Start must outlive it. At most `packers` chunks
// are compressed at once.
class ShuffleServer {
 public:
  static absl::StatusOr<std::unique_ptr<ShuffleServer>> Start(const Address& listen,
                                                              const Credentials& credentials,
                                                              const RunStore& store,
                                                              size_t packers);
  virtual ~ShuffleServer() = default;

  virtual uint16_t port() const = 0;
};

// Any thread may use it.
class ShuffleClient {
 public:
  ShuffleClient(const Credentials& credentials, size_t most_channels)
      : credentials_(credentials), most_channels_(most_channels) {}

  absl::Status Fetch(const Peer& peer, const proto::FetchRequest& request, const ChunkSink& sink,
                     const std::stop_token& stop);
  // Asks for nothing, and waits only briefly for the answer.
  absl::Status Probe(const Peer& peer, const std::stop_token& stop);

 private:
  absl::Status Call(grpc::ClientContext& context, const Peer& peer,
                    const proto::FetchRequest& request, const ChunkSink& sink,
                    const std::stop_token& stop);
  std::shared_ptr<grpc::Channel> ChannelTo(const Peer& peer, const Address& address);

  const Credentials& credentials_;
  const size_t most_channels_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<grpc::Channel>> channels_;  // By worker.
};

}  // namespace millrace
