// What a master remembers across its own death, and the history of jobs that have ended.
// docs/design-master.md describes the format.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/system/files.h"
#include "master/limits.h"
#include "master/scheduler/records.h"
#include "master/store/database.h"

namespace millrace {

// An output that a job was about to claim.
struct ClaimIntent {
  std::string job_id;
  std::string output;
};

// A multipart upload to S3.
struct StoredUpload {
  std::string url;
  std::string id;  // Empty if one may have been begun whose id is not known.
};

struct LoggedAttempt {
  AttemptRecord attempt;  // Without its result.
  proto::Usage usage;
  LogText log;
  bool has_log = false;  // Even if it was not read.
};

// Which of a job's attempts to read.
struct AttemptQuery {
  std::string job_id;
  bool with_logs = false;
  bool only_running = false;
};

// Any thread may call. A write is atomic, and durable when it returns.
class JobStore {
 public:
  static constexpr size_t kAttemptsPerPage = 128;

  // Refuses a folder that another master has open, or that a later release wrote.
  static absl::StatusOr<std::unique_ptr<JobStore>> Open(const Path& folder, Retention retention);
  static absl::StatusOr<std::unique_ptr<JobStore>> OpenInMemory(Retention retention);

  // How many times the store has been opened.
  uint32_t incarnation() const { return incarnation_; }

  // job_store.cc: writing.
  // False if the id is in use. The intent stays until AddJob or DropIntent.
  absl::StatusOr<bool> AddIntent(const ClaimIntent& intent);
  absl::Status DropIntent(const std::string& job_id);
  absl::Status AddJob(const JobSpec& job);
  absl::Status Write(const std::vector<Record>& records);
  // Returns a number for each, and drops the earlier ones numbered in `replaced`. The rest stay
  // until the job ends.
  absl::StatusOr<std::vector<int64_t>> AddUploads(const std::string& job_id,
                                                  const std::vector<StoredUpload>& uploads,
                                                  const std::vector<int64_t>& replaced = {});

  // job_store_reads.cc
  absl::StatusOr<SavedState> Load() const;
  absl::StatusOr<std::vector<ClaimIntent>> Intents() const;
  absl::StatusOr<std::vector<StoredUpload>> Uploads(const std::string& job_id) const;
  absl::StatusOr<std::vector<std::string>> JobIds() const;  // Oldest first.
  absl::StatusOr<std::optional<std::string>> FindRequest(const std::string& request_id) const;
  absl::StatusOr<std::optional<proto::JobStatus>> FindEnded(const std::string& job_id) const;
  absl::StatusOr<std::vector<uint64_t>> PartitionBytes(const std::string& job_id) const;
  // The next few of a job's attempts, in the order they started, or none at the end. `cursor`
  // starts at 0.
  absl::StatusOr<std::vector<LoggedAttempt>> NextAttempts(const AttemptQuery& query,
                                                          int64_t& cursor) const;
  // With its log. NOT_FOUND if there is no such attempt.
  absl::StatusOr<LoggedAttempt> FindAttempt(const std::string& job_id,
                                            const std::string& attempt_id) const;
  // Of all the job's attempts that have reported it.
  absl::StatusOr<proto::Usage> UsageOf(const std::string& job_id) const;
  absl::StatusOr<std::vector<LostWorker>> LostWorkers(Time since) const;  // Oldest first.

 private:
  JobStore(UniqueFd lock, std::unique_ptr<Database> database, Retention retention);
  absl::Status Prepare();

  absl::Status Put(const AttemptRecord& record);
  absl::Status Put(const ReportRecord& record);
  absl::Status Put(const LostWorker& record);
  absl::Status Put(const PartitionRecord& record);
  absl::Status Put(const PhaseRecord& record);
  absl::Status Put(const WorkerRecord& record);
  absl::Status TrimHistory();
  absl::Status TrimLogs();

  absl::Status LoadWork(SavedJob& job) const;
  absl::StatusOr<std::vector<uint64_t>> ReadPartitionBytes(const std::string& job_id) const;
  absl::Status Damaged() const;

  const UniqueFd lock_;
  const Retention retention_;
  uint32_t incarnation_ = 0;

  mutable std::mutex mutex_;
  const std::unique_ptr<Database> database_;
};

}  // namespace millrace
