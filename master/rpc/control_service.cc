// What clients call.
#include "master/rpc/attempt_views.h"
#include "master/rpc/services.h"
#include "proto/control.grpc.pb.h"
#include "proto/job_state.h"

namespace millrace {
namespace {

using grpc::ServerContext;
using grpc::ServerWriter;

constexpr auto kWatchPeriod = std::chrono::milliseconds(100);

template <class Message>
absl::Status Send(ServerWriter<Message>& writer, const Message& message) {
  return writer.Write(message) ? absl::OkStatus() : absl::CancelledError("the client has gone");
}

// Gives the data of `chunk`, which has been read, and then of each later one.
template <class Chunk>
auto DataOf(grpc::ServerReader<Chunk>& reader, Chunk& chunk) {
  return [&reader, &chunk, is_first = true]() mutable -> std::optional<std::string_view> {
    if (!std::exchange(is_first, false) && !reader.Read(&chunk)) return std::nullopt;
    return chunk.data();
  };
}

// Whether `job` tells more than `shown` did. The passing of time is news once a second.
bool IsNews(proto::JobStatus job, const proto::JobStatus& shown) {
  if (job.seconds() - shown.seconds() >= 1) return true;
  job.set_seconds(shown.seconds());
  return job.SerializeAsString() != shown.SerializeAsString();
}

absl::Status SendPart(const Path& path, ServerWriter<proto::ScratchChunk>& writer) {
  constexpr size_t kChunkBytes = 256 * kKiB;
  proto::ScratchChunk chunk;
  chunk.set_name(path.filename());
  return Storage::Of(path).Read(path, [&](std::string_view bytes) {
    for (size_t sent = 0; sent < bytes.size(); sent += kChunkBytes) {
      chunk.mutable_data()->assign(bytes.substr(sent, kChunkBytes));
      RETURN_IF_ERROR(Send(writer, chunk));
      chunk.clear_name();
    }
    return absl::OkStatus();
  });
}

class ControlService final : public proto::Control::Service {
 public:
  ControlService(Master& master, const Credentials& credentials, const proto::Page* page)
      : master_(master), credentials_(credentials), page_(page) {}

  grpc::Status FindMissingBlobs(ServerContext* context, const proto::BlobList* wanted,
                                proto::BlobList* missing) override {
    return Serve(context, [&] {
      for (const proto::Blob& blob : wanted->blobs()) {
        if (!master_.blobs().Has(blob)) *missing->add_blobs() = blob;
      }
      return absl::OkStatus();
    });
  }

  grpc::Status Upload(ServerContext* context, grpc::ServerReader<proto::UploadChunk>* reader,
                      proto::Blob* stored) override {
    return Serve(context, [&] {
      proto::UploadChunk chunk;
      if (!reader->Read(&chunk)) return absl::InvalidArgumentError("the upload is empty");
      *stored = chunk.blob();
      return master_.blobs().Add(*stored, DataOf(*reader, chunk));
    });
  }

  grpc::Status Submit(ServerContext* context, const proto::Submission* submission,
                      proto::JobStatus* job) override {
    return Serve(context, [&] {
      ASSIGN_OR_RETURN(*job, master_.Submit(*submission));
      if (submission->scratch().empty()) return absl::OkStatus();
      const absl::Status noted = master_.scratch().NoteJob(submission->scratch(), job->id());
      if (!noted.ok()) master_.Cancel(job->id());  // Its folder would be swept while it ran.
      return noted;
    });
  }

  grpc::Status GetJob(ServerContext* context, const proto::JobRef* ref,
                      proto::JobStatus* job) override {
    return Serve(context, [&] {
      ASSIGN_OR_RETURN(const std::string id, master_.CompleteId(ref->id()));
      ASSIGN_OR_RETURN(*job, master_.Status(id));
      return absl::OkStatus();
    });
  }

  grpc::Status Watch(ServerContext* context, const proto::JobRef* ref,
                     ServerWriter<proto::JobStatus>* writer) override {
    return Serve(context, [&] {
      ASSIGN_OR_RETURN(proto::JobStatus shown, master_.Status(ref->id()));
      RETURN_IF_ERROR(Send(*writer, shown));
      while (!HasEnded(shown)) {
        ASSIGN_OR_RETURN(const proto::JobStatus job, master_.Status(ref->id(), kWatchPeriod));
        if (IsNews(job, shown)) RETURN_IF_ERROR(Send(*writer, shown = job));
      }
      return absl::OkStatus();
    });
  }

  grpc::Status Cancel(ServerContext* context, const proto::JobRef* ref,
                      proto::JobStatus* job) override {
    return Serve(context, [&] {
      master_.Cancel(ref->id());
      while (!HasEnded(*job) && !context->IsCancelled()) {
        ASSIGN_OR_RETURN(*job, master_.Status(ref->id(), kWatchPeriod));
      }
      return absl::OkStatus();
    });
  }

  grpc::Status ReadLogs(ServerContext* context, const proto::JobRef* ref,
                        ServerWriter<proto::AttemptLog>* writer) override {
    return Serve(context, [&] {
      return SendLogs(
          master_, *ref, [&](const auto& log) { return Send(*writer, log); },
          [&] { return !context->IsCancelled(); });
    });
  }

  grpc::Status ListAttempts(ServerContext* context, const proto::JobRef* ref,
                            ServerWriter<proto::AttemptStatus>* writer) override {
    return Serve(context, [&] {
      return SendAttempts(master_, *ref,
                          [&](const auto& attempt) { return Send(*writer, attempt); });
    });
  }

  grpc::Status ListJobs(ServerContext* context, const proto::ListRequest*,
                        ServerWriter<proto::JobStatus>* writer) override {
    return Serve(context, [&] {
      ASSIGN_OR_RETURN(const std::vector<std::string> ids, master_.store().JobIds());
      for (const std::string& id : ids) {
        const absl::StatusOr<proto::JobStatus> job = master_.Status(id);
        if (absl::IsNotFound(job.status())) continue;  // It is just coming, or has just gone.
        RETURN_IF_ERROR(job.ok() ? Send(*writer, *job) : job.status());
      }
      return absl::OkStatus();
    });
  }

  grpc::Status ListWorkers(ServerContext* context, const proto::ListRequest*,
                           ServerWriter<proto::WorkerStatus>* writer) override {
    return Serve(context, [&] {
      ASSIGN_OR_RETURN(const std::vector<WorkerView> views, master_.ListWorkersWithLost());
      for (const WorkerView& view : views) {
        proto::WorkerStatus worker;
        worker.set_id(view.hello.worker_id());
        worker.set_address(view.hello.address());
        worker.set_slots(view.hello.slots());
        worker.set_running(view.running);
        worker.set_memory_bytes(view.hello.memory_bytes());
        worker.set_state(std::string(view.state));
        worker.set_host_name(view.hello.host_name());
        if (view.trouble) {
          worker.set_trouble(view.trouble->why);
          worker.set_trouble_unix_ms(UnixMillisOf(view.trouble->time));
        }
        RETURN_IF_ERROR(Send(*writer, worker));
      }
      return absl::OkStatus();
    });
  }

  grpc::Status GetPage(ServerContext* context, const proto::ListRequest*,
                       proto::Page* page) override {
    return Serve(context, [&] {
      if (page_ == nullptr) return absl::NotFoundError("this master serves no web page");
      *page = *page_;
      return absl::OkStatus();
    });
  }

  grpc::Status MakeScratch(ServerContext* context, const proto::ListRequest*,
                           proto::Scratch* made) override {
    return Serve(context, [&] {
      ASSIGN_OR_RETURN(*made->mutable_path(), master_.scratch().Make());
      return absl::OkStatus();
    });
  }

  grpc::Status WriteScratch(ServerContext* context, grpc::ServerReader<proto::ScratchChunk>* reader,
                            proto::Scratch*) override {
    return Serve(context, [&] {
      proto::ScratchChunk chunk;
      if (!reader->Read(&chunk) || !IsSafeName(chunk.name())) {
        return absl::InvalidArgumentError("a scratch file needs a name of one path component");
      }
      ASSIGN_OR_RETURN(const auto folder, master_.scratch().Open(chunk.scratch().path()));
      const Path path = *folder / chunk.name();
      return Storage::Of(path).Write(path, DataOf(*reader, chunk));
    });
  }

  grpc::Status ReadScratchOutput(ServerContext* context, const proto::Scratch* scratch,
                                 ServerWriter<proto::ScratchChunk>* writer) override {
    return Serve(context, [&] {
      ASSIGN_OR_RETURN(const auto folder, master_.scratch().Open(scratch->path()));
      const Path output = *folder / kScratchOutput;
      ASSIGN_OR_RETURN(const std::vector<std::string> names, ListParts(output));
      for (const std::string& name : names) RETURN_IF_ERROR(SendPart(output / name, *writer));
      return absl::OkStatus();
    });
  }

  grpc::Status RemoveScratch(ServerContext* context, const proto::Scratch* scratch,
                             proto::Scratch*) override {
    return Serve(context, [&] { return master_.scratch().Remove(scratch->path()); });
  }

 private:
  grpc::Status Serve(const ServerContext* context, const std::function<absl::Status()>& handle) {
    const absl::Status admitted = CheckToken(*context, credentials_);
    return ToGrpc(admitted.ok() ? handle() : admitted);
  }

  Master& master_;
  const Credentials& credentials_;
  const proto::Page* const page_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeControlService(Master& master, const Credentials& credentials,
                                                  const proto::Page* page) {
  return std::make_shared<ControlService>(master, credentials, page);
}

}  // namespace millrace
