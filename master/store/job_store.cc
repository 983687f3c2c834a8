#include "master/store/job_store.h"

#include <fcntl.h>

#include "master/store/schema.h"

namespace millrace {
namespace {

constexpr const char* kDurability = R"(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA journal_size_limit = 67108864;
)";

}  // namespace

absl::StatusOr<std::unique_ptr<JobStore>> JobStore::Open(const Path& folder, Retention retention) {
  RETURN_IF_ERROR(MakeFolders(folder, 0700));
  absl::StatusOr<UniqueFd> lock = LockFile(folder / "lock");
  if (absl::IsUnavailable(lock.status())) {
    return absl::FailedPreconditionError(fmt::format(
        "another mr-master is using {}; stop it, or give another --state-dir", folder.native()));
  }
  RETURN_IF_ERROR(lock.status());
  // Jobs' parameters and logs are for this user alone. SQLite's other files take this one's mode.
  const Path file = folder / "jobs.sqlite";
  RETURN_IF_ERROR(OpenFile(file, O_RDWR | O_CREAT, 0600).status());
  ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Database::Open(file));
  RETURN_IF_ERROR(database->RunScript(kDurability));
  std::unique_ptr<JobStore> store(new JobStore(*std::move(lock), std::move(database), retention));
  RETURN_IF_ERROR(store->Prepare());
  return store;
}

absl::StatusOr<std::unique_ptr<JobStore>> JobStore::OpenInMemory(Retention retention) {
  ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Database::Open(":memory:"));
  std::unique_ptr<JobStore> store(new JobStore(UniqueFd(), std::move(database), retention));
  RETURN_IF_ERROR(store->Prepare());
  return store;
}

JobStore::JobStore(UniqueFd lock, std::unique_ptr<Database> database, Retention retention)
    : lock_(std::move(lock)), retention_(retention), database_(std::move(database)) {}

absl::Status JobStore::Prepare() {
  return database_->Transact([&]() -> absl::Status {
    RETURN_IF_ERROR(Migrate(*database_));
    RETURN_IF_ERROR(database_->Run("UPDATE master SET incarnation = incarnation + 1"));
    ASSIGN_OR_RETURN(incarnation_, database_->Number("SELECT incarnation FROM master"));
    return absl::OkStatus();
  });
}

absl::StatusOr<bool> JobStore::AddIntent(const ClaimIntent& intent) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(
      const int64_t in_use,
      database_->Number(
          "SELECT 1 FROM jobs WHERE id = ?1 UNION SELECT 1 FROM intents WHERE job = ?1",
          {intent.job_id}));
  if (in_use != 0) return false;
  RETURN_IF_ERROR(
      database_->Run("INSERT INTO intents VALUES (?, ?)", {intent.job_id, intent.output}));
  return true;
}

absl::Status JobStore::DropIntent(const std::string& job_id) {
  const std::lock_guard lock(mutex_);
  return database_->Run("DELETE FROM intents WHERE job = ?", {job_id});
}

absl::Status JobStore::AddJob(const JobSpec& job) {
  const std::string submission = job.submission.SerializeAsString();
  const std::string input = job.input.SerializeAsString();
  const std::lock_guard lock(mutex_);
  return database_->Transact([&] {
    RETURN_IF_ERROR(database_->Run("DELETE FROM intents WHERE job = ?", {job.id}));
    RETURN_IF_ERROR(database_->Run("INSERT INTO jobs (id, request, phase) VALUES (?, ?, 0)",
                                   {job.id, job.submission.request_id()}));
    return database_->Run("INSERT INTO specs VALUES (?, ?, ?, ?, ?, ?)",
                          {job.id, job.submitted.time_since_epoch().count(), job.output,
                           job.attempts_dir, submission, input});
  });
}

absl::Status JobStore::Write(const std::vector<Record>& records) {
  if (records.empty()) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  return database_->Transact([&] {
    for (const Record& record : records) {
      RETURN_IF_ERROR(std::visit([&](const auto& each) { return Put(each); }, record));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<int64_t>> JobStore::AddUploads(const std::string& job_id,
                                                          const std::vector<StoredUpload>& uploads,
                                                          const std::vector<int64_t>& replaced) {
  std::vector<int64_t> numbers;
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(database_->Transact([&]() -> absl::Status {
    for (const int64_t number : replaced) {
      RETURN_IF_ERROR(database_->Run("DELETE FROM uploads WHERE position = ?", {number}));
    }
    for (const auto& [url, id] : uploads) {
      RETURN_IF_ERROR(
          database_->Run("INSERT INTO uploads VALUES (NULL, ?, ?, ?)", {job_id, url, id}));
      ASSIGN_OR_RETURN(numbers.emplace_back(), database_->Number("SELECT last_insert_rowid()"));
    }
    return absl::OkStatus();
  }));
  return numbers;
}

// `attempts` is in the order of starting, for people. `journal` is in the order of the last
// writing, for the replay, and lasts only as long as the job.
absl::Status JobStore::Put(const AttemptRecord& record) {
  RETURN_IF_ERROR(database_->Run(
      "INSERT INTO attempts (job, id, step, task, number, worker, address, lane, backup, started, "
      "ended, outcome, why, blames_worker, round) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?11, ?12, ?13, ?14, ?15) "
      "ON CONFLICT (job, id) DO UPDATE SET ended = ?11, outcome = ?12, why = ?13, "
      "blames_worker = ?14",
      {record.job_id, record.id, static_cast<int64_t>(record.task.stage), record.task.index,
       record.number, record.worker_id, record.address, record.slot, int64_t{record.backup},
       record.started.time_since_epoch().count(), record.ended.time_since_epoch().count(),
       static_cast<int64_t>(record.outcome), record.why, int64_t{record.blames_worker},
       record.task.round}));
  const std::string result = record.result ? record.result->SerializeAsString() : "";
  return database_->Run("REPLACE INTO journal VALUES (NULL, ?, ?, ?)",
                        {record.job_id, record.id, result});
}

absl::Status JobStore::Put(const ReportRecord& record) {
  const auto number = [](uint64_t value) { return static_cast<int64_t>(value); };
  const proto::Usage& usage = record.usage;
  RETURN_IF_ERROR(database_->Run(
      "UPDATE attempts SET printed_bytes = ?, cpu_micros = ?, peak_bytes = ?, spilled_bytes = ?, "
      "shuffled_bytes = ? WHERE job = ? AND id = ?",
      {number(record.log.printed_bytes), number(usage.cpu_micros()),
       number(usage.peak_memory_bytes()), number(usage.spilled_bytes()),
       number(usage.shuffled_bytes()), record.job_id, record.attempt_id}));
  if (record.log.text.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(
      database_->Run("INSERT OR IGNORE INTO logs SELECT NULL, ?1, ?2, ?3 FROM jobs WHERE id = ?1",
                     {record.job_id, record.attempt_id, record.log.text}));
  return TrimLogs();
}

absl::Status JobStore::Put(const PartitionRecord& record) {
  const std::string_view bytes(reinterpret_cast<const char*>(record.bytes.data()),
                               record.bytes.size() * sizeof(uint64_t));
  return database_->Run("REPLACE INTO partitions VALUES (?, ?)", {record.job_id, bytes});
}

absl::Status JobStore::Put(const PhaseRecord& record) {
  const std::string& id = record.verdict.id();
  RETURN_IF_ERROR(
      database_->Run("UPDATE jobs SET phase = ?, verdict = ? WHERE id = ?",
                     {static_cast<int64_t>(record.phase), record.verdict.SerializeAsString(), id}));
  if (record.phase != Phase::kEnded) return absl::OkStatus();
  for (const char* sql :
       {"DELETE FROM specs WHERE job = ?", "DELETE FROM journal WHERE job = ?",
        "DELETE FROM uploads WHERE job = ?",
        "INSERT INTO history SELECT NULL, ?1, count(*) FROM attempts WHERE job = ?1"}) {
    RETURN_IF_ERROR(database_->Run(sql, {id}));
  }
  return TrimHistory();
}

absl::Status JobStore::Put(const WorkerRecord& record) {
  const std::string& id = record.hello.worker_id();
  if (record.gone) return database_->Run("DELETE FROM workers WHERE id = ?", {id});
  return database_->Run("REPLACE INTO workers VALUES (?, ?)",
                        {id, record.hello.SerializeAsString()});
}

absl::Status JobStore::Put(const LostWorker& record) {
  RETURN_IF_ERROR(database_->Run("INSERT INTO lost_workers VALUES (NULL, ?, ?, ?)",
                                 {record.hello.SerializeAsString(),
                                  record.loss.time.time_since_epoch().count(), record.loss.why}));
  return database_->Run("DELETE FROM lost_workers WHERE position <= last_insert_rowid() - ?",
                        {retention_.lost_workers});
}

absl::Status JobStore::TrimHistory() {
  size_t jobs = 0;
  uint64_t attempts = 0;
  std::vector<std::string> excess;
  RETURN_IF_ERROR(database_->Run(
      "SELECT job, attempts FROM history ORDER BY position DESC", {}, [&](const Row& row) {
        attempts += row.Number(1);
        if (++jobs > 1 && (jobs > retention_.ended_jobs || attempts > retention_.ended_attempts)) {
          excess.push_back(row.Text(0));
        }
      }));
  for (const std::string& id : excess) {
    for (const char* sql : {"DELETE FROM jobs WHERE id = ?", "DELETE FROM history WHERE job = ?",
                            "DELETE FROM attempts WHERE job = ?", "DELETE FROM logs WHERE job = ?",
                            "DELETE FROM partitions WHERE job = ?"}) {
      RETURN_IF_ERROR(database_->Run(sql, {id}));
    }
  }
  return absl::OkStatus();
}

absl::Status JobStore::TrimLogs() {
  while (true) {
    ASSIGN_OR_RETURN(
        const int64_t bytes,
        database_->Number("SELECT log_bytes FROM master, (SELECT 1 FROM logs LIMIT 1)"));
    if (std::cmp_less_equal(bytes, retention_.log_bytes)) return absl::OkStatus();
    RETURN_IF_ERROR(
        database_->Run("DELETE FROM logs WHERE position = (SELECT min(position) FROM logs)"));
  }
}

}  // namespace millrace
