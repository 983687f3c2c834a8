// The scheduler's shell: it gives it events and the time, stores what it decides, and then acts.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "master/admission.h"
#include "master/outbox.h"
#include "master/scheduler/scheduler.h"
#include "master/scratch.h"
#include "master/totals.h"

namespace millrace {

// The time of day, but it never jumps when the machine's clock is set.
Time Now();

struct MasterOptions {
  Path state_dir;
  Path blob_dir;
  Path scratch_dir;  // Empty if there is none.
  std::chrono::milliseconds worker_timeout = std::chrono::seconds(10);
  uint32_t private_workers = 0;  // If not 0, it serves one `mrctl run`, which starts this many.

  bool is_private() const { return private_workers > 0; }
};

// Any thread may call. Nothing that waits for a file or a socket is done under its lock.
//
// It is never destroyed. To stop it, end the process: the store makes that safe at any moment, and
// a thread that waits on a hung file system cannot then hold the exit up.
class Master {
 public:
  // Loads the state. Nothing is acted on before Start.
  static absl::StatusOr<Master*> Open(const MasterOptions& options);
  void Start();
  // For a private master: refuses new jobs, cancels the rest, waits for their claims to be
  // released, and removes the state folder.
  void Dissolve();

  // For clients. An id that is not known gives NOT_FOUND.
  absl::StatusOr<proto::JobStatus> Submit(const proto::Submission& submission);
  // Waits up to `patience` for the job to end. An end is told only once it is stored.
  absl::StatusOr<proto::JobStatus> Status(const std::string& job_id,
                                          std::chrono::milliseconds patience = {});
  // The same, but it leaves out the usage, and so never waits for the store while the job is live.
  absl::StatusOr<proto::JobStatus> StatusWithoutUsage(const std::string& job_id,
                                                      std::chrono::milliseconds patience = {});
  // The id of the one job that is, starts with or ends with `typed`.
  absl::StatusOr<std::string> CompleteId(const std::string& typed) const;
  void Cancel(const std::string& job_id);
  std::vector<WorkerView> ListWorkers();
  // The same, and then those that were lost in the last day.
  absl::StatusOr<std::vector<WorkerView>> ListWorkersWithLost();
  // Nothing unless the attempt still holds its slot.
  std::optional<LiveReport> FindLiveReport(const AttemptRecord& attempt);
  std::vector<std::string> LiveJobIds();  // Of those that have not ended, sorted.
  Totals ReadTotals();
  const JobStore& store() const { return *store_; }  // Has attempts, logs and partition sizes.
  BlobStore& blobs() { return *blobs_; }
  ScratchFolders& scratch() { return scratch_; }

  // For workers. Attach gives nothing if the worker was given up.
  std::optional<LinkId> Attach(const Greeting& greeting, std::shared_ptr<Outbox> outbox);
  void Hear(LinkId link, proto::WorkerMessage message);
  void Detach(LinkId link);
  // As Dispatch.BeginUploads.
  absl::StatusOr<std::vector<std::string>> BeginUploads(const std::string& job_id,
                                                        std::span<const std::string> urls);
  // Fails the jobs that need a blob which cannot be read.
  void LoseBlob(const std::string& sha256, const absl::Status& why);
  std::chrono::milliseconds heartbeat() const { return scheduler_.heartbeat(); }

 private:
  struct LiveJob {
    AdmittedJob admitted;
    proto::JobStatus last_status;  // Stands in from the job's end until that is stored.
    // Held by whatever changes the job's claim, so that two removals never meet there.
    std::shared_ptr<std::mutex> claim_mutex = std::make_shared<std::mutex>();
  };

  Master(const MasterOptions& options, std::unique_ptr<JobStore> store,
         std::unique_ptr<BlobStore> blobs, const SavedState& saved);

  absl::StatusOr<std::string> FindOrAdmit(const proto::Submission& submission);
  void WakeIfNeeded();
  [[noreturn]] void Run();
  [[noreturn]] void SweepScratch();
  void Store(const std::vector<Record>& records);
  void Act(Effects& effects);
  void NoteEnd(const proto::JobStatus& verdict);
  void DoCommitStep(const CommitStep& step, const std::shared_ptr<Output>& output,
                    const std::shared_ptr<std::mutex>& claim_mutex);

  const MasterOptions options_;
  const Claimant claimant_;
  const std::unique_ptr<JobStore> store_;
  const std::unique_ptr<BlobStore> blobs_;
  ScratchFolders scratch_;

  std::mutex mutex_;
  std::condition_variable has_effects_;
  std::condition_variable jobs_changed_;  // One was admitted, refused or ended.
  Scheduler scheduler_;
  std::map<std::string, LiveJob> live_jobs_;
  std::set<std::string> requests_;  // Of the submissions under way.
  std::map<LinkId, std::shared_ptr<Outbox>> outboxes_;
  LinkId last_link_ = 0;
  absl::Status store_health_;
  Totals totals_;
  bool dissolving_ = false;
};

}  // namespace millrace
