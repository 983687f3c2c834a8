#include "worker/master_link.h"

#include <grpcpp/grpcpp.h>

#include <algorithm>

#include "common/log.h"
#include "common/rpc/paced.h"
#include "common/system/pause.h"
#include "proto/dispatch.grpc.pb.h"
#include "worker/limits.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstPause = 20ms;
constexpr auto kLongestPause = 250ms;

bool IsRefusal(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ||
         absl::IsInvalidArgument(status) || absl::IsFailedPrecondition(status);
}

bool HasDrainedTooLong(const Worker& worker) {
  const auto since = worker.draining_since();
  return since && Worker::Clock::now() - *since > kLongestDrain;
}

}  // namespace

// One Attach stream.
class MasterLink::Session {
 public:
  enum class End { kUnreached, kBroken, kGivenUp, kDismissed };

  Session(MasterLink& link, Worker& worker) : link_(link), worker_(worker) {}

  End Run(const std::stop_token& stop) {
    AddToken(context_, link_.credentials_);
    const std::stop_callback on_stop(stop, [&] { context_.TryCancel(); });
    proto::Dispatch::Stub stub(link_.Reconnect());
    stream_ = stub.Attach(&context_);
    worker_.Greet();
    End end = End::kUnreached;
    {
      const std::jthread speaker([this](const std::stop_token& done) { Speak(done); });
      end = Listen();
      if (end == End::kGivenUp || end == End::kDismissed) context_.TryCancel();
    }
    status_ = FromGrpc(stream_->Finish());
    return end;
  }

  const absl::Status& status() const { return status_; }
  std::string why() const {
    if (fell_silent_) return "it does not answer";
    return status_.ok() ? "it ended the connection" : Message(status_);
  }

 private:
  End Listen() {
    for (proto::MasterMessage order; stream_->Read(&order);) {
      link_.last_heard_ = Clock::now();
      if (order.has_dismiss()) return End::kDismissed;
      if (order.welcome().given_up()) return End::kGivenUp;
      if (order.has_welcome()) {
        link_.heartbeat_ = std::chrono::milliseconds(order.welcome().heartbeat_ms());
        link_.timeout_ = std::chrono::milliseconds(order.welcome().timeout_ms());
        welcomed_ = true;
        LogInfo("attached to the master at {} as worker {}", link_.master_.ToString(),
                worker_.id());
      } else if (!order.has_heartbeat()) {
        worker_.Obey(std::move(order));
      }
    }
    return welcomed_ ? End::kBroken : End::kUnreached;
  }

  void Speak(const std::stop_token& done) {
    const Clock::time_point start = Clock::now();
    Clock::time_point next_beat = start + link_.heartbeat_.load();
    while (!done.stop_requested()) {
      std::optional<proto::WorkerMessage> message = worker_.NextMessage(next_beat, done);
      if (message && !stream_->Write(*message)) return;
      const Clock::time_point now = Clock::now();
      if (now < next_beat) continue;
      next_beat = now + link_.heartbeat_.load();

      const std::chrono::milliseconds timeout = link_.timeout_;
      const Clock::duration silence = now - std::max(start, link_.last_heard_.load());
      fell_silent_ = silence > timeout;
      if (fell_silent_ || HasDrainedTooLong(worker_)) return context_.TryCancel();
      worker_.EndSilentFetches(timeout);
      if (!welcomed_) continue;
      proto::WorkerMessage beat = worker_.Heartbeat();
      beat.mutable_heartbeat()->set_master_silent_ms(std::max<int64_t>(silence / 1ms, 0));
      if (!stream_->Write(beat)) return;
    }
  }

  MasterLink& link_;
  Worker& worker_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<proto::WorkerMessage, proto::MasterMessage>> stream_;
  std::atomic<bool> welcomed_ = false;
  bool fell_silent_ = false;
  absl::Status status_;
};

MasterLink::MasterLink(Address master, const Credentials& credentials)
    : master_(std::move(master)), credentials_(credentials) {}

absl::Status MasterLink::Serve(Worker& worker, const std::stop_token& stop) {
  std::chrono::milliseconds pause = kFirstPause;
  bool has_complained = false;
  do {
    Session session(*this, worker);
    const Session::End end = session.Run(stop);
    if (end == Session::End::kDismissed || stop.stop_requested()) break;
    if (IsRefusal(session.status())) {
      return WithContext(fmt::format("the master at {} refused this worker", master_.ToString()),
                         session.status());
    }
    if (end == Session::End::kGivenUp) {
      LogWarning("the master has given this worker up; dropping its work and starting afresh");
      worker.StartAfresh();
    } else if (end == Session::End::kBroken || !has_complained) {
      LogWarning("cannot reach the master at {}: {}; trying until it answers", master_.ToString(),
                 session.why());
      has_complained = true;
    }
    pause = end == Session::End::kUnreached ? std::min(2 * pause, kLongestPause) : kFirstPause;
  } while (!HasDrained(worker) && Pause(pause, stop));
  return absl::OkStatus();
}

absl::Status MasterLink::Download(const proto::Blob& blob, const BlobCache::Sink& sink,
                                  const std::stop_token& stop) {
  proto::Dispatch::Stub stub(channel());
  grpc::ClientContext context;
  AddToken(context, credentials_);
  const std::stop_callback on_stop(stop, [&] { context.TryCancel(); });

  absl::Status written;
  proto::DownloadChunk chunk;
  absl::Status status = ReadPaced(context, *stub.Download(&context), blob, chunk, [&](const auto&) {
    written = sink(chunk.data());
    return written.ok();
  });
  RETURN_IF_ERROR(written);
  if (absl::IsUnavailable(status) || absl::IsCancelled(status)) {
    status = absl::AbortedError(status.message());
  }
  return WithContext("cannot download the job's files from the master", status);
}

absl::StatusOr<std::vector<std::string>> MasterLink::BeginUploads(
    const std::string& job_id, const std::vector<std::string>& urls, const std::stop_token& stop) {
  proto::UploadsWanted wanted;
  wanted.set_job_id(job_id);
  wanted.mutable_urls()->Add(urls.begin(), urls.end());
  do {
    grpc::ClientContext context;
    AddToken(context, credentials_);
    const std::stop_callback on_stop(stop, [&] { context.TryCancel(); });
    proto::UploadsBegun begun;
    const absl::Status status =
        FromGrpc(proto::Dispatch::Stub(channel()).BeginUploads(&context, wanted, &begun));
    if (status.ok()) return std::vector(begun.upload_ids().begin(), begun.upload_ids().end());
    if (!absl::IsUnavailable(status) && !absl::IsCancelled(status)) return status;
  } while (Pause(kLongestPause, stop));
  return absl::AbortedError("it was stopped");
}

std::shared_ptr<grpc::Channel> MasterLink::channel() {
  const std::lock_guard lock(mutex_);
  return channel_;
}

// A new channel looks the master's name up again, and has no back-off to sit out.
std::shared_ptr<grpc::Channel> MasterLink::Reconnect() {
  const std::lock_guard lock(mutex_);
  return channel_ = MakeChannel(master_, credentials_);
}

// While no master is there to dismiss it. One that restarts in time still finds its runs.
bool MasterLink::HasDrained(const Worker& worker) const {
  if (!worker.draining_since()) return false;
  return !worker.has_jobs() || Clock::now() - last_heard_.load() > timeout_.load() ||
         HasDrainedTooLong(worker);
}

}  // namespace millrace
