#include "worker/shuffle/shuffle_rpc.h"

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <atomic>

#include "common/limits.h"
#include "common/rpc/paced.h"
#include "common/system/crash_point.h"
#include "proto/shuffle.grpc.pb.h"
#include "worker/shuffle/packing_sink.h"

namespace millrace {
namespace {

// With many callers chunks shrink, which bounds memory without making any caller wait for another.
constexpr size_t kSmallestChunkBytes = 16 * kKiB;
constexpr size_t kAllChunksBytes = 1 * kMiB;

class ShuffleService final : public proto::Shuffle::Service, public ShuffleServer {
 public:
  ShuffleService(const Credentials& credentials, const RunStore& store, size_t packers)
      : credentials_(credentials), store_(store), packers_(packers) {}
  ~ShuffleService() override {
    if (rpc_.server != nullptr) rpc_.server->Shutdown(std::chrono::system_clock::now());
  }

  absl::Status Listen(const Address& address) {
    ASSIGN_OR_RETURN(rpc_, StartServer(address, credentials_, {this}));
    return absl::OkStatus();
  }

  uint16_t port() const override { return rpc_.address.port; }

  grpc::Status Fetch(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<proto::FetchChunk, proto::FetchRequest>* stream) override {
    if (const absl::Status allowed = CheckToken(*context, credentials_); !allowed.ok()) {
      return ToGrpc(allowed);
    }
    PacedWriter writer(*stream);
    const size_t chunk_bytes =
        std::clamp(kAllChunksBytes / ++callers_, kSmallestChunkBytes, kLargestChunkBytes);
    const auto write = [&](const proto::FetchChunk& chunk) { return writer.Write(chunk); };
    const ThreadClock clock;
    PackingSink sink(writer.request(), packers_, write, [&] { return clock.Now(); });
    SendRuns(store_, writer.request(), chunk_bytes, [&](proto::FetchChunk& chunk) {
      chunk.set_other_callers(callers_ - 1);
      const bool is_heard = sink.Send(chunk);
      CrashPoint("serve");
      return is_heard;
    });
    --callers_;
    return writer.Finish() ? grpc::Status::OK : grpc::Status::CANCELLED;
  }

 private:
  const Credentials& credentials_;
  const RunStore& store_;
  ChunkPackers packers_;
  std::atomic<size_t> callers_ = 0;
  RpcServer rpc_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ShuffleServer>> ShuffleServer::Start(const Address& listen,
                                                                    const Credentials& credentials,
                                                                    const RunStore& store,
                                                                    size_t packers) {
  auto service = std::make_unique<ShuffleService>(credentials, store, packers);
  RETURN_IF_ERROR(service->Listen(listen));
  return service;
}

absl::Status ShuffleClient::Fetch(const Peer& peer, const proto::FetchRequest& request,
                                  const ChunkSink& sink, const std::stop_token& stop) {
  grpc::ClientContext context;
  return Call(context, peer, request, sink, stop);
}

absl::Status ShuffleClient::Probe(const Peer& peer, const std::stop_token& stop) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(1500));
  const absl::Status status = Call(context, peer, {}, [](const auto&) { return true; }, stop);
  return absl::IsDeadlineExceeded(status) ? absl::UnavailableError("there is no answer") : status;
}

absl::Status ShuffleClient::Call(grpc::ClientContext& context, const Peer& peer,
                                 const proto::FetchRequest& request, const ChunkSink& sink,
                                 const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Address address, ParseAddress(peer.address));
  proto::Shuffle::Stub stub(ChannelTo(peer, address));
  AddToken(context, credentials_);
  const std::stop_callback on_stop(stop, [&] { context.TryCancel(); });

  thread_local proto::FetchChunk chunk;  // Keeps its buffers from call to call.
  absl::Status status = ReadPaced(context, *stub.Fetch(&context), request, chunk, sink);
  if (!status.ok()) {
    // A channel that has failed is slow to try again.
    const std::lock_guard lock(mutex_);
    channels_.erase(peer.worker_id);
  }
  return status;
}

std::shared_ptr<grpc::Channel> ShuffleClient::ChannelTo(const Peer& peer, const Address& address) {
  const std::lock_guard lock(mutex_);
  if (const auto found = channels_.find(peer.worker_id); found != channels_.end()) {
    return found->second;
  }
  if (channels_.size() == most_channels_) {
    // Identities are random, so the next one is a random victim.
    const auto next = channels_.upper_bound(peer.worker_id);
    channels_.erase(next == channels_.end() ? channels_.begin() : next);
  }
  return channels_[peer.worker_id] = MakeChannel(address, credentials_);
}

}  // namespace millrace
