// One attempt at a task on this worker: gets what it needs, runs it, and keeps what it made.
#pragma once

#include <optional>
#include <vector>

#include "proto/orders.pb.h"
#include "worker/attempt/attempt_news.h"
#include "worker/attempt/task_process.h"
#include "worker/disk/blob_cache.h"
#include "worker/objects/fetch_memory.h"
#include "worker/objects/staging.h"
#include "worker/shuffle/fetcher.h"
#include "worker/shuffle/run_store.h"

namespace millrace {

// What all of a worker's attempts share.
struct WorkerServices {
  WorkFolder& folder;
  BlobCache& blobs;
  RunStore& runs;
  Fetcher& fetcher;
  SpareMemories& fetch_memories;
  BeginUploads begin_uploads;
  Path supervisor;
  Path unpacker;
  uint64_t task_bytes = 0;
  std::string held_task;  // As --hold names it, or empty.
};

// What a job's attempts share.
struct OpenedJob {
  proto::OpenJob order;
  BlobCache::Pin executable;
  std::vector<BlobCache::Pin> files;  // Parallel to the order's.
};

class AttemptRunner {
 public:
  struct Ending {
    std::optional<proto::RunsLost> lost;  // The master must hear this first.
    proto::AttemptEnded ended;
    std::string task;  // Its name, for the log.
  };

  AttemptRunner(const WorkerServices& services, std::shared_ptr<const OpenedJob> job,
                proto::StartAttempt order);

  // Once. Blocks until none of the task's processes is alive.
  Ending Run(const std::stop_token& stop);

  // Any thread may call these.
  AttemptNews& news() { return news_; }
  // A path in each of the first few mounted folders where the task reads its input or writes its
  // output.
  const std::vector<std::string>& shared_paths() const { return shared_paths_; }

 private:
  // An error that is ABORTED is nobody's fault, and any other is this machine's.
  absl::Status Perform(const std::stop_token& stop);
  absl::Status PrepareFolder(const std::stop_token& stop);
  absl::Status RunTask(const std::stop_token& stop);
  absl::Status GatherSource(int place, const std::stop_token& stop);
  proto::ReduceWork& reading();
  ShuffleId ShuffleAt(int place) const { return {job_id(), order_.sources(place).shuffle()}; }
  absl::Status Deliver(const Staging& staging);
  absl::Status Settle();
  absl::Status MarkLost(uint32_t map, const std::string& why);
  absl::Status Hold(const std::stop_token& stop) const;
  const std::string& job_id() const { return job_->order.job_id(); }

  const WorkerServices& services_;
  std::shared_ptr<const OpenedJob> job_;
  proto::StartAttempt order_;
  proto::Task& task_;  // The order's.
  TaskLaunch launch_;
  std::unique_ptr<FetchMemory> fetch_memory_;  // Only if the task reads from S3.
  std::vector<std::shared_ptr<Scratch>> in_use_;
  std::vector<ShuffleRuns::Reader> own_runs_;  // They keep the files that the task reads in place.
  std::shared_ptr<ShuffleRuns> made_runs_;     // Where a map's runs go.
  std::shared_ptr<Scratch> runs_file_;
  // For each map of each source in turn: that source's place, and whom to blame for damage.
  std::vector<std::pair<int, MapLog::Position>> origins_;
  uint64_t shuffled_bytes_ = 0;
  Ending ending_;
  AttemptNews news_;
  const std::vector<std::string> shared_paths_;
};

}  // namespace millrace
