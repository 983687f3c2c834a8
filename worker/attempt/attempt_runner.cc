#include "worker/attempt/attempt_runner.h"

#include <set>

#include "common/system/crash_point.h"
#include "common/system/pause.h"
#include "common/text/s3_url.h"
#include "common/text/task_name.h"
#include "worker/attempt/judge.h"
#include "worker/objects/object_server.h"

namespace millrace {
namespace {

std::string NameOf(const proto::Task& task) {
  const auto* work = proto::Task::descriptor()->FindFieldByNumber(task.work_case());
  return TaskName(work == nullptr ? "task" : work->name(), task.index(), task.round());
}

// Not a symbolic link, since interpreters look for a script's neighbours beside its target.
absl::Status LinkOrCopy(const Path& from, const Path& to) {
  std::error_code error;
  if (link(from.c_str(), to.c_str()) == 0 || copy_file(from, to, error)) return absl::OkStatus();
  return ErrnoError("make", to.native(), error.value());
}

void AddSource(proto::ReduceWork& work, int place, uint32_t map, const Path& path,
               const IndexedRun& run) {
  proto::ReduceWork::Source& source = *work.add_sources();
  source.set_round(place);
  source.set_map(map);
  source.set_path(path.native());
  run.CopyTo(*source.mutable_run());
}

std::vector<std::string> SharedPathsOf(const proto::Task& task) {
  constexpr size_t kMostFolders = 8;
  std::vector<std::string> paths;
  std::set<std::string_view> folders;
  for (const auto* pieces : {&task.plan().files(), &task.sample().pieces(), &task.map().pieces()}) {
    for (const proto::Piece& piece : *pieces) {
      if (folders.size() == kMostFolders) break;
      const std::string_view path = piece.path();
      if (IsS3Url(path)) continue;
      if (folders.insert(path.substr(0, path.rfind('/'))).second) paths.emplace_back(path);
    }
  }
  if (!task.output_dir().empty()) paths.push_back(Path(task.output_dir()).parent_path());
  if (!task.map().restore_path().empty()) paths.push_back(task.map().restore_path());
  if (!task.map().save_path().empty()) paths.push_back(task.map().save_path());
  std::erase_if(paths, IsS3Url);
  return paths;
}

}  // namespace

AttemptRunner::AttemptRunner(const WorkerServices& services, std::shared_ptr<const OpenedJob> job,
                             proto::StartAttempt order)
    : services_(services),
      job_(std::move(job)),
      order_(std::move(order)),
      task_(*order_.mutable_task()),
      news_(!order_.sources().empty()),
      shared_paths_(SharedPathsOf(task_)) {
  // Now, since the next order may be to drop the shuffle, and must then find it.
  if (task_.has_map() && task_.reducers() > 0)
    made_runs_ = services.runs.Open(ShuffleId::In(order_));
  launch_.supervisor = services.supervisor;
  launch_.memory_bytes = services.task_bytes;
  launch_.timeout = std::chrono::milliseconds(job_->order.task_timeout_ms());
}

AttemptRunner::Ending AttemptRunner::Run(const std::stop_token& stop) {
  const absl::Status status = Perform(stop);
  ending_.task = NameOf(task_);
  proto::AttemptEnded& ended = ending_.ended;
  if (stop.stop_requested()) {
    ended.set_abandoned("it was stopped");
  } else if (absl::IsAborted(status)) {
    ended.set_abandoned(Message(status));
  } else if (!status.ok()) {
    ended.clear_failure();
    ended.mutable_failure()->set_kind(proto::Failure::KIND_MACHINE);
    ended.mutable_failure()->set_message(Message(status));
  }
  ended.mutable_usage()->set_shuffled_bytes(shuffled_bytes_);
  ended.set_crashed(ended.crashed() && ended.has_failure());
  ended.set_job_id(job_id());
  ended.set_attempt_id(task_.attempt_id());

  if (fetch_memory_ != nullptr) services_.fetch_memories.Put(std::move(fetch_memory_));
  in_use_.clear();
  own_runs_.clear();
  made_runs_.reset();
  runs_file_.reset();
  job_.reset();
  return std::move(ending_);
}

absl::Status AttemptRunner::Perform(const std::stop_token& stop) {
  fetch_memory_ = services_.fetch_memories.Take();
  if (!ReadsFromS3(task_)) fetch_memory_.reset();
  RETURN_IF_ERROR(PrepareFolder(stop));
  for (int place = 0; place < order_.sources_size(); ++place) {
    RETURN_IF_ERROR(GatherSource(place, stop));
  }
  if (!order_.sources().empty()) news_.NoteFetched();
  if (made_runs_ != nullptr) {
    runs_file_ = services_.folder.NewScratch("runs");
    task_.mutable_map()->set_runs_path(runs_file_->path());
  }
  *task_.mutable_settings() = job_->order.settings();
  task_.set_unpacker(services_.unpacker);

  Staging staging({launch_.task_file.parent_path(), S3Budget(services_.task_bytes).calls,
                   services_.begin_uploads, std::bind_front(&AttemptNews::NoteMoved, &news_),
                   stop});
  RETURN_IF_ERROR(staging.Prepare(task_));
  RETURN_IF_ERROR(RunTask(stop));
  if (ending_.ended.has_result()) RETURN_IF_ERROR(Deliver(staging));
  return Settle();
}

absl::Status AttemptRunner::RunTask(const std::stop_token& stop) {
  std::unique_ptr<ObjectServer> objects;
  if (ReadsFromS3(task_)) {
    const S3Budget budget(services_.task_bytes);
    if (fetch_memory_ == nullptr) {
      ASSIGN_OR_RETURN(fetch_memory_, FetchMemory::Make(budget.fetch_bytes));
    }
    ASSIGN_OR_RETURN(objects,
                     ObjectServer::Start(task_, launch_.task_file.parent_path() / "objects",
                                         *fetch_memory_, budget.calls));
    launch_.memory_bytes =
        std::max(kMinTaskMemoryBytes, launch_.memory_bytes - budget.total_bytes());
  }
  task_.set_memory_bytes(launch_.memory_bytes);
  RETURN_IF_ERROR(WriteFile(launch_.task_file, task_.SerializeAsString()));
  if (!services_.held_task.empty() && services_.held_task == NameOf(task_)) return Hold(stop);
  for (const auto& source : reading().sources()) shuffled_bytes_ += source.run().length();
  proto::ReduceWork().Swap(&reading());  // Frees its memory.

  const TaskListener listener = {std::bind_front(&AttemptNews::NoteProgress, &news_),
                                 std::bind_front(&AttemptNews::NoteOutput, &news_)};
  ASSIGN_OR_RETURN(TaskExit exit, RunTaskProcess(launch_, listener, stop));
  ending_.ended = Judge(launch_, std::move(exit));
  return absl::OkStatus();
}

absl::Status AttemptRunner::Deliver(const Staging& staging) {
  absl::Status delivered = staging.Deliver(task_, *ending_.ended.mutable_result());
  if (!absl::IsInvalidArgument(delivered)) return delivered;
  proto::Failure& failure = *ending_.ended.mutable_failure();
  failure.set_kind(proto::Failure::KIND_JOB);
  failure.set_message(Message(delivered));
  return absl::OkStatus();
}

absl::Status AttemptRunner::PrepareFolder(const std::stop_token& stop) {
  const Path top = in_use_.emplace_back(services_.folder.NewScratch("attempt"))->path();
  launch_.task_file = top / "task";
  launch_.folder = top / "work";
  task_.set_scratch_dir(top / "scratch");
  for (const Path& folder : {top, launch_.folder, Path(task_.scratch_dir())}) {
    RETURN_IF_ERROR(MakeFolders(folder));
  }

  ASSIGN_OR_RETURN(const auto executable,
                   services_.blobs.Get(job_->executable, BlobCache::Use::kRun, stop));
  launch_.executable = top / "mr-task";  // The name that `top` and `ps` show.
  RETURN_IF_ERROR(LinkOrCopy(executable->path(), launch_.executable));
  if (access(launch_.executable.c_str(), X_OK) != 0) {
    return WithContext("--work-dir must not be mounted noexec",
                       ErrnoError("run", launch_.executable.native()));
  }
  for (int i = 0; i < job_->order.files_size(); ++i) {
    const std::string& name = job_->order.files(i).name();
    if (!IsSafeName(name)) {
      return absl::InvalidArgumentError(fmt::format("'{}' cannot be a side file's name", name));
    }
    ASSIGN_OR_RETURN(const auto file,
                     services_.blobs.Get(job_->files[i], BlobCache::Use::kRead, stop));
    RETURN_IF_ERROR(LinkOrCopy(file->path(), launch_.folder / name));
  }
  return absl::OkStatus();
}

proto::ReduceWork& AttemptRunner::reading() {
  return task_.has_reduce() ? *task_.mutable_reduce() : *task_.mutable_read();
}

absl::Status AttemptRunner::GatherSource(int place, const std::stop_token& stop) {
  const uint32_t partition = order_.partition();
  const ShuffleId shuffle = ShuffleAt(place);
  if (order_.sources(place).is_read_again()) services_.fetcher.Retain(shuffle, partition);
  Gathered gathered =
      services_.fetcher.Gather(shuffle, partition, order_.sources(place).maps(), stop);
  if (const auto* error = std::get_if<absl::Status>(&gathered)) return *error;
  if (auto* lost = std::get_if<proto::RunsLost>(&gathered)) {
    return absl::AbortedError(ending_.lost.emplace(std::move(*lost)).why());
  }

  const auto& input = std::get<ReduceInput>(gathered);
  const uint32_t first_map = origins_.size();
  for (const MapLog::Position origin : input.origins) origins_.emplace_back(place, origin);
  in_use_.push_back(input.file);
  for (const auto& [map, run] : input.fetched) {
    if (run.link != nullptr) in_use_.push_back(run.link);
    AddSource(reading(), place, first_map + map, (run.link ? run.link : input.file)->path(),
              {partition, run.largest_block_bytes, run.offset, run.length});
  }
  ShuffleRuns::Reader& reader = own_runs_.emplace_back(services_.runs.Find(shuffle));
  std::vector<IndexedRun> runs;
  for (const auto& [map, attempt_id] : input.own) {
    const absl::StatusOr<const Path*> path = reader.Find(attempt_id, {&partition, 1}, runs);
    if (!path.ok()) return MarkLost(first_map + map, Message(path.status()));
    for (const IndexedRun& run : runs) AddSource(reading(), place, first_map + map, **path, run);
  }
  return absl::OkStatus();
}

absl::Status AttemptRunner::Settle() {
  proto::AttemptEnded& ended = ending_.ended;
  if (ended.failure().kind() == proto::Failure::KIND_DAMAGED_RUN) {
    return MarkLost(ended.failure().map(), ended.failure().message());
  }
  if (!ended.has_result()) return absl::OkStatus();
  if (runs_file_ != nullptr) {
    ASSIGN_OR_RETURN(
        const std::vector<uint64_t> bytes,
        made_runs_->Add(task_.attempt_id(), runs_file_, task_.reducers(), ended.result()));
    ended.mutable_partition_bytes()->Add(bytes.begin(), bytes.end());
    CrashPoint("map-before-ended");
  }
  for (int place = 0; place < order_.sources_size(); ++place) {
    if (order_.sources(place).is_read_again()) continue;
    services_.fetcher.Forget(ShuffleAt(place), order_.partition());
  }
  if (task_.has_reduce()) CrashPoint("reduce-before-ended");
  ended.mutable_result()->clear_runs();
  return absl::OkStatus();
}

absl::Status AttemptRunner::MarkLost(uint32_t map, const std::string& why) {
  if (map >= origins_.size()) return absl::InternalError(why);
  const auto [place, origin] = origins_[map];
  ending_.lost = services_.fetcher.MarkLost(ShuffleAt(place), origin, why);
  return absl::AbortedError(why);
}

absl::Status AttemptRunner::Hold(const std::stop_token& stop) const {
  std::string notice = "holding ";
  for (const Path& path : {launch_.executable, launch_.task_file, launch_.folder}) {
    notice += path.native() + '\0';
  }
  if (!WriteAll(STDOUT_FILENO, notice)) return ErrnoError("write to", "standard output");
  while (Pause(std::chrono::hours(1), stop)) {
  }
  return absl::OkStatus();
}

}  // namespace millrace
