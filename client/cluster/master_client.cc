#include "client/cluster/master_client.h"

#include <fcntl.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <thread>

#include "client/report/console.h"
#include "common/limits.h"
#include "common/rpc/rpc.h"
#include "proto/control.grpc.pb.h"
#include "proto/job_state.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Stub = proto::Control::Stub;
using Clock = std::chrono::steady_clock;
using Limit = std::optional<std::chrono::seconds>;

constexpr Limit kQuickCall = 10s;  // How long a frozen or unroutable master keeps the user waiting.
constexpr Limit kCancelCall = 30s;
constexpr Limit kLongCall = std::nullopt;  // The channel's pings notice a silent master.
constexpr auto kLongestOutage = 5min;
constexpr auto kReconnectPause = 100ms;
constexpr size_t kUploadChunkBytes = 256 * kKiB;

// A call that stops when `stop` does.
class Call {
 public:
  Call(const Credentials& credentials, Limit limit, const std::stop_token& stop)
      : on_stop_(stop, [this] { context_.TryCancel(); }) {
    AddToken(context_, credentials);
    if (limit) context_.set_deadline(std::chrono::system_clock::now() + *limit);
  }

  grpc::ClientContext* context() { return &context_; }

 private:
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> on_stop_;
};

absl::StatusOr<proto::JobRef> RefTo(const std::string& id) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  if (id.empty() || !std::ranges::all_of(id, is_allowed)) {
    return absl::NotFoundError(fmt::format("'{}' is not a job's id; mrctl jobs lists them", id));
  }
  proto::JobRef ref;
  ref.set_id(id);
  return ref;
}

proto::Scratch ScratchAt(const std::string& folder) {
  proto::Scratch scratch;
  scratch.set_path(folder);
  return scratch;
}

proto::BlobList BlobsOf(const proto::Submission& submission) {
  proto::BlobList list;
  *list.add_blobs() = submission.executable();
  for (const proto::SideFile& file : submission.files()) *list.add_blobs() = file.blob();
  return list;
}

// Stops early, with no error, if the master ends the call: its status then says why.
absl::Status SendFile(const proto::Blob& blob, const Path& path,
                      grpc::ClientWriter<proto::UploadChunk>& writer) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY));
  proto::UploadChunk chunk;
  *chunk.mutable_blob() = blob;
  std::string& data = *chunk.mutable_data();
  data.resize(kUploadChunkBytes);
  while (data.size() == kUploadChunkBytes) {
    const ssize_t size = ReadFully(file.get(), data.data(), data.size());
    if (size < 0) return ErrnoError("read", path.native());
    data.resize(static_cast<size_t>(size));
    if (!writer.Write(chunk)) break;
    chunk.clear_blob();
  }
  writer.WritesDone();
  return absl::OkStatus();
}

}  // namespace

class MasterClient::Connection {
 public:
  Connection(Address address, Credentials credentials)
      : address_(std::move(address)), credentials_(std::move(credentials)) {
    Reconnect();
  }

  const std::string& token() const { return credentials_.token; }

  template <class Request, class Reply>
  absl::StatusOr<Reply> Ask(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                         Reply*),
                            const Request& request, Limit limit, const std::stop_token& stop = {}) {
    Call call(credentials_, limit, stop);
    Reply reply;
    RETURN_IF_ERROR(Conclude((*stub_.*method)(call.context(), request, &reply), stop));
    return reply;
  }

  template <class Method, class Request, class Reply>
  absl::Status Read(Method method, const Request& request, const Each<Reply>& each, Limit limit,
                    const std::stop_token& stop = {}) {
    Call call(credentials_, limit, stop);
    const auto reader = (*stub_.*method)(call.context(), request);
    for (Reply reply; reader->Read(&reply);) {
      NoteAnswer();
      each(reply);
    }
    return Conclude(reader->Finish(), stop);
  }

  template <class Reply, class Method, class Request>
  absl::StatusOr<std::vector<Reply>> List(Method method, const Request& request, Limit limit) {
    std::vector<Reply> replies;
    const Each<Reply> keep = [&](const Reply& reply) { replies.push_back(reply); };
    RETURN_IF_ERROR(Read(method, request, keep, limit));
    return replies;
  }

  absl::Status Upload(const proto::Blob& blob, const Path& path, const std::stop_token& stop) {
    Call call(credentials_, kLongCall, stop);
    proto::Blob stored;
    const auto writer = stub_->Upload(call.context(), &stored);
    const absl::Status sent = SendFile(blob, path, *writer);
    if (!sent.ok()) call.context()->TryCancel();
    const grpc::Status finished = writer->Finish();
    RETURN_IF_ERROR(sent);
    return WithContext("uploading " + path.native(), Conclude(finished, stop));
  }

  absl::Status WriteScratch(proto::ScratchChunk chunk,
                            const std::function<absl::Status(std::string&)>& next,
                            const std::stop_token& stop) {
    Call call(credentials_, kLongCall, stop);
    proto::Scratch written;
    const auto writer = stub_->WriteScratch(call.context(), &written);
    absl::Status read;
    // The first chunk goes at once, with no bytes, so that the master keeps the folder.
    while (writer->Write(chunk)) {
      chunk.Clear();
      read = next(*chunk.mutable_data());
      if (!read.ok() || chunk.data().empty()) break;
    }
    if (!read.ok()) call.context()->TryCancel();
    writer->WritesDone();
    const grpc::Status finished = writer->Finish();
    RETURN_IF_ERROR(read);
    return Conclude(finished, stop);
  }

  // Repeats `step` for as long as it fails because a master that was there is away.
  template <class Step>
  absl::StatusOr<proto::JobStatus> Persist(const std::stop_token& stop, Step step) {
    while (true) {
      absl::StatusOr<proto::JobStatus> result = step();
      if (!absl::IsUnavailable(result.status()) || !has_answered_) return result;
      std::this_thread::sleep_for(kReconnectPause);
      if (stop.stop_requested()) return result;
      if (!away_since_) {
        away_since_ = Clock::now();
        PrintNote(fmt::format("lost the master at {}; reconnecting", address_.ToString()));
      }
      if (Clock::now() - *away_since_ > kLongestOutage) return result;
      Reconnect();
    }
  }

  const Address& address() const { return address_; }

 private:
  // A new channel connects at once, where an old one would wait out its back-off.
  void Reconnect() { stub_ = proto::Control::NewStub(MakeChannel(address_, credentials_)); }

  void NoteAnswer() {
    has_answered_ = true;
    away_since_.reset();
  }

  absl::Status Conclude(const grpc::Status& status, const std::stop_token& stop) {
    if (!status.ok() && stop.stop_requested()) return absl::CancelledError("interrupted");
    switch (status.error_code()) {
      case grpc::CANCELLED:  // By a master that is shutting down.
      case grpc::DEADLINE_EXCEEDED:
      case grpc::UNAVAILABLE:
        return Unreachable(status);
      case grpc::UNAUTHENTICATED:
        return absl::UnauthenticatedError(
            fmt::format("{} token for the master at {}; give its token in MR_TOKEN or --token-file",
                        credentials_.token.empty() ? "no" : "wrong", address_.ToString()));
      default:
        NoteAnswer();
        return FromGrpc(status);
    }
  }

  absl::Status Unreachable(const grpc::Status& status) const {
    const std::string detail = status.error_message();
    if (detail.find("Connection refused") != std::string::npos) {
      return absl::UnavailableError(
          fmt::format("no master at {}; start mr-master, name another with --master, or use "
                      "mrctl run, which needs none",
                      address_.ToString()));
    }
    return absl::UnavailableError(
        fmt::format("no answer from a master at {}; start one, or check --master and --tls-ca ({})",
                    address_.ToString(), detail));
  }

  const Address address_;
  const Credentials credentials_;
  std::unique_ptr<Stub> stub_;
  bool has_answered_ = false;
  std::optional<Clock::time_point> away_since_;
};

MasterClient::MasterClient(Address address, Credentials credentials)
    : connection_(std::make_unique<Connection>(std::move(address), std::move(credentials))) {}
MasterClient::MasterClient(MasterClient&&) noexcept = default;
MasterClient::~MasterClient() = default;

const std::string& MasterClient::token() const { return connection_->token(); }

absl::Status MasterClient::TryToken() {
  return connection_->Ask(&Stub::FindMissingBlobs, proto::BlobList(), kQuickCall).status();
}

absl::StatusOr<proto::JobStatus> MasterClient::Submit(const JobPackage& package,
                                                      const std::stop_token& stop) {
  return connection_->Persist(stop, [&]() -> absl::StatusOr<proto::JobStatus> {
    ASSIGN_OR_RETURN(
        const proto::BlobList missing,
        connection_->Ask(&Stub::FindMissingBlobs, BlobsOf(package.submission), kQuickCall, stop));
    std::map<std::string, Path> unsent = package.sources;
    for (const proto::Blob& blob : missing.blobs()) {
      if (const auto source = unsent.extract(blob.sha256())) {
        RETURN_IF_ERROR(connection_->Upload(blob, source.mapped(), stop));
      }
    }
    if (stop.stop_requested()) return absl::CancelledError("interrupted");
    return connection_->Ask(&Stub::Submit, package.submission, kLongCall);
  });
}

absl::StatusOr<proto::JobStatus> MasterClient::Watch(const std::string& id,
                                                     const Each<proto::JobStatus>& show,
                                                     const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const proto::JobRef ref, RefTo(id));
  proto::JobStatus last;
  const Each<proto::JobStatus> keep = [&](const proto::JobStatus& job) { show(last = job); };
  return connection_->Persist(stop, [&]() -> absl::StatusOr<proto::JobStatus> {
    const absl::Status status = connection_->Read(&Stub::Watch, ref, keep, kLongCall, stop);
    if (HasEnded(last)) return last;
    return status.ok() ? absl::UnavailableError("the master has stopped") : status;
  });
}

absl::StatusOr<proto::JobStatus> MasterClient::GetJob(const std::string& id) {
  ASSIGN_OR_RETURN(const proto::JobRef ref, RefTo(id));
  return connection_->Ask(&Stub::GetJob, ref, kQuickCall);
}

absl::StatusOr<proto::JobStatus> MasterClient::Cancel(const std::string& id) {
  ASSIGN_OR_RETURN(const proto::JobRef ref, RefTo(id));
  return connection_->Ask(&Stub::Cancel, ref, kCancelCall);
}

absl::Status MasterClient::ReadLogs(const std::string& id, const Each<proto::AttemptLog>& each,
                                    const std::string& task, bool follow) {
  ASSIGN_OR_RETURN(proto::JobRef ref, RefTo(id));
  ref.set_task(task);
  ref.set_follow(follow);
  return connection_->Read(&Stub::ReadLogs, ref, each, kLongCall);
}

absl::StatusOr<std::vector<proto::AttemptStatus>> MasterClient::ListAttempts(const std::string& id,
                                                                             bool only_running) {
  ASSIGN_OR_RETURN(proto::JobRef ref, RefTo(id));
  ref.set_only_running(only_running);
  return connection_->List<proto::AttemptStatus>(&Stub::ListAttempts, ref, kLongCall);
}

absl::StatusOr<std::vector<proto::JobStatus>> MasterClient::ListJobs() {
  return connection_->List<proto::JobStatus>(&Stub::ListJobs, proto::ListRequest(), kQuickCall);
}

absl::StatusOr<std::vector<proto::WorkerStatus>> MasterClient::ListWorkers() {
  return connection_->List<proto::WorkerStatus>(&Stub::ListWorkers, proto::ListRequest(),
                                                kQuickCall);
}

absl::StatusOr<proto::Page> MasterClient::GetPage() {
  return connection_->Ask(&Stub::GetPage, proto::ListRequest(), kQuickCall);
}

absl::StatusOr<std::string> MasterClient::MakeScratch() {
  const auto made = connection_->Ask(&Stub::MakeScratch, proto::ListRequest(), kLongCall);
  if (absl::IsUnimplemented(made.status())) {
    return absl::FailedPreconditionError(
        "this master is too old for standard input and output; give files and --output DIR");
  }
  RETURN_IF_ERROR(made.status());
  return made->path();
}

absl::Status MasterClient::WriteScratch(const std::string& folder, const std::string& name,
                                        const std::function<absl::Status(std::string&)>& next,
                                        const std::stop_token& stop) {
  proto::ScratchChunk first;
  *first.mutable_scratch() = ScratchAt(folder);
  first.set_name(name);
  return connection_->WriteScratch(std::move(first), next, stop);
}

absl::Status MasterClient::ReadScratchOutput(
    const std::string& folder, const std::function<absl::Status(const proto::ScratchChunk&)>& each,
    const std::stop_token& stop) {
  std::stop_source ending;
  const std::stop_callback on_stop(stop, [&] { ending.request_stop(); });
  absl::Status taken;
  const Each<proto::ScratchChunk> take = [&](const proto::ScratchChunk& chunk) {
    if (taken.ok()) taken = each(chunk);
    if (!taken.ok()) ending.request_stop();
  };
  const absl::Status read = connection_->Read(&Stub::ReadScratchOutput, ScratchAt(folder), take,
                                              kLongCall, ending.get_token());
  return taken.ok() ? read : taken;
}

absl::Status MasterClient::RemoveScratch(const std::string& folder) {
  return connection_->Ask(&Stub::RemoveScratch, ScratchAt(folder), kCancelCall).status();
}

const Address& MasterClient::address() const { return connection_->address(); }

}  // namespace millrace
