// What workers call.
#include <algorithm>
#include <thread>

#include "common/log.h"
#include "common/rpc/paced.h"
#include "master/rpc/services.h"
#include "proto/dispatch.grpc.pb.h"

namespace millrace {
namespace {

using WorkerStream = grpc::ServerReaderWriter<proto::MasterMessage, proto::WorkerMessage>;

// `peer` is as gRPC gives it: `ipv4:127.0.0.1:5000` or `ipv6:%5B::1%5D:5000`.
bool IsLoopbackPeer(std::string_view peer) {
  constexpr std::array kStarts = {"ipv4:127.", "ipv6:%5B::1%5D", "ipv6:[::1]"};
  return std::ranges::any_of(kStarts, [&](const char* start) { return peer.starts_with(start); });
}

absl::Status CheckHello(const proto::Hello& hello, std::string_view peer) {
  if (!IsSafeName(hello.worker_id()) || hello.slots() == 0 || hello.slots() > kMaxWorkerSlots) {
    return absl::InvalidArgumentError(
        fmt::format("a worker needs an identity, and from 1 to {} slots", kMaxWorkerSlots));
  }
  ASSIGN_OR_RETURN(const Address address, ParseAddress(hello.address()));
  if (address.IsWildcard() || (address.IsLoopback() && !IsLoopbackPeer(peer))) {
    return absl::FailedPreconditionError(fmt::format(
        "other workers could not reach this one at {}; give --advertise an address that they can",
        hello.address()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Greeting> ReadGreeting(WorkerStream& stream) {
  Greeting greeting;
  proto::WorkerMessage message;
  if (stream.Read(&message) && message.has_hello()) {
    greeting.hello = message.hello();
    while (stream.Read(&message) && message.has_holdings()) {
      greeting.holdings.push_back(std::move(*message.mutable_holdings()));
    }
    if (message.has_ready()) return greeting;
  }
  return absl::InvalidArgumentError("a worker's stream starts with Hello, Holdings and Ready");
}

void WriteOrders(Outbox& outbox, WorkerStream& stream) {
  for (auto messages = outbox.Take(); !messages.empty(); messages = outbox.Take()) {
    for (const Outbox::SharedMessage& message : messages) {
      if (!stream.Write(*message)) return outbox.Close();
    }
  }
}

class DispatchService final : public proto::Dispatch::Service {
 public:
  DispatchService(Master& master, const Credentials& credentials)
      : master_(master), credentials_(credentials) {}

  grpc::Status Attach(grpc::ServerContext* context, WorkerStream* stream) override {
    return ToGrpc(ServeWorker(*context, *stream));
  }

  grpc::Status Download(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<proto::DownloadChunk, proto::Blob>* stream) override {
    if (const absl::Status refusal = CheckToken(*context, credentials_); !refusal.ok()) {
      return ToGrpc(refusal);
    }
    PacedWriter writer(*stream);
    const proto::Blob& blob = writer.request();
    proto::DownloadChunk chunk;
    const absl::Status read = master_.blobs().Read(blob, [&](std::string_view bytes) {
      chunk.mutable_data()->assign(bytes);
      return writer.Write(chunk);
    });
    writer.Finish();
    if (absl::IsNotFound(read) || absl::IsDataLoss(read)) master_.LoseBlob(blob.sha256(), read);
    return ToGrpc(read);
  }

  grpc::Status BeginUploads(grpc::ServerContext* context, const proto::UploadsWanted* wanted,
                            proto::UploadsBegun* begun) override {
    if (const absl::Status refusal = CheckToken(*context, credentials_); !refusal.ok()) {
      return ToGrpc(refusal);
    }
    const std::vector<std::string> urls(wanted->urls().begin(), wanted->urls().end());
    const auto ids = master_.BeginUploads(wanted->job_id(), urls);
    if (ids.ok()) begun->mutable_upload_ids()->Add(ids->begin(), ids->end());
    return ToGrpc(ids.status());
  }

 private:
  absl::Status ServeWorker(grpc::ServerContext& context, WorkerStream& stream) {
    RETURN_IF_ERROR(CheckToken(context, credentials_));
    ASSIGN_OR_RETURN(const Greeting greeting, ReadGreeting(stream));
    const proto::Hello& hello = greeting.hello;
    RETURN_IF_ERROR(CheckHello(hello, context.peer()));

    const auto outbox = std::make_shared<Outbox>(master_.heartbeat(), [&] { context.TryCancel(); });
    const std::optional<LinkId> link = master_.Attach(greeting, outbox);
    if (!link) {
      proto::MasterMessage refusal;
      refusal.mutable_welcome()->set_given_up(true);
      stream.Write(refusal);
      return absl::OkStatus();
    }
    LogInfo("worker {} attached from {} with {} slots", hello.worker_id(), hello.address(),
            hello.slots());
    const std::jthread writer(WriteOrders, std::ref(*outbox), std::ref(stream));
    for (proto::WorkerMessage message; stream.Read(&message);) {
      master_.Hear(*link, std::move(message));
    }
    master_.Detach(*link);
    outbox->Close();
    return absl::OkStatus();
  }

  Master& master_;
  const Credentials& credentials_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeDispatchService(Master& master, const Credentials& credentials) {
  return std::make_shared<DispatchService>(master, credentials);
}

}  // namespace millrace
