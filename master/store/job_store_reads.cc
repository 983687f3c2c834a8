#include <cstring>

#include "master/store/job_store.h"

namespace millrace {
namespace {

bool Parse(std::string_view bytes, google::protobuf::MessageLite& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

// The row starts with the columns of `attempts`.
constexpr int kAttemptColumns = 21;

AttemptRecord ReadAttempt(const Row& row) {
  AttemptRecord record;
  record.job_id = row.Bytes(1);
  record.id = row.Bytes(2);
  record.task = {static_cast<StageKind>(row.Number(3)), static_cast<uint32_t>(row.Number(4)),
                 static_cast<uint32_t>(row.Number(20))};
  record.number = row.Number(5);
  record.worker_id = row.Bytes(6);
  record.address = row.Bytes(7);
  record.slot = row.Number(8);
  record.backup = row.Number(9) != 0;
  record.started = Time(Duration(row.Number(10)));
  record.ended = Time(Duration(row.Number(11)));
  record.outcome = static_cast<Outcome>(row.Number(12));
  record.why = row.Bytes(13);
  record.blames_worker = row.Number(14) != 0;
  return record;
}

proto::Usage ReadUsage(const Row& row, int first_column) {
  proto::Usage usage;
  usage.set_cpu_micros(row.Number(first_column));
  usage.set_peak_memory_bytes(row.Number(first_column + 1));
  usage.set_spilled_bytes(row.Number(first_column + 2));
  usage.set_shuffled_bytes(row.Number(first_column + 3));
  return usage;
}

// After those columns, the row has the log's text and whether there is one.
LoggedAttempt ReadLoggedAttempt(const Row& row) {
  return {ReadAttempt(row),
          ReadUsage(row, 16),
          {row.Text(kAttemptColumns), static_cast<uint64_t>(row.Number(15))},
          row.Number(kAttemptColumns + 1) != 0};
}

}  // namespace

absl::StatusOr<SavedState> JobStore::Load() const {
  const std::lock_guard lock(mutex_);
  SavedState state;
  bool whole = true;
  RETURN_IF_ERROR(database_->Run(
      "SELECT hello FROM workers ORDER BY rowid", {},
      [&](const Row& row) { whole &= Parse(row.Bytes(0), state.workers.emplace_back()); }));
  const auto read_job = [&](const Row& row) {
    const auto spec = std::make_shared<JobSpec>();
    spec->id = row.Bytes(0);
    spec->submitted = Time(Duration(row.Number(1)));
    spec->output = row.Bytes(2);
    spec->attempts_dir = row.Bytes(3);
    SavedJob& job = state.jobs.emplace_back();
    job.spec = spec;
    job.phase.phase = static_cast<Phase>(row.Number(6));
    whole &= Parse(row.Bytes(4), spec->submission) && Parse(row.Bytes(5), spec->input) &&
             Parse(row.Bytes(7), job.phase.verdict);
  };
  RETURN_IF_ERROR(database_->Run(
      "SELECT specs.*, phase, verdict FROM specs JOIN jobs ON id = job ORDER BY position", {},
      read_job));
  if (!whole) return Damaged();
  for (SavedJob& job : state.jobs) RETURN_IF_ERROR(LoadWork(job));
  return state;
}

absl::Status JobStore::LoadWork(SavedJob& job) const {
  bool whole = true;
  const auto read_attempt = [&](const Row& row) {
    AttemptRecord& record = job.attempts.emplace_back(ReadAttempt(row));
    if (record.outcome != Outcome::kWon) return;
    const auto result = std::make_shared<proto::Result>();
    whole &= Parse(row.Bytes(kAttemptColumns), *result);
    record.result = result;
  };
  RETURN_IF_ERROR(database_->Run(
      "SELECT attempts.*, result FROM journal JOIN attempts ON attempts.job = ?1 AND id = attempt "
      "WHERE journal.job = ?1 ORDER BY journal.position",
      {job.spec->id}, read_attempt));
  ASSIGN_OR_RETURN(job.partition_bytes, ReadPartitionBytes(job.spec->id));
  return whole ? absl::OkStatus() : Damaged();
}

absl::StatusOr<std::vector<ClaimIntent>> JobStore::Intents() const {
  const std::lock_guard lock(mutex_);
  std::vector<ClaimIntent> intents;
  const auto read = [&](const Row& row) { intents.push_back({row.Text(0), row.Text(1)}); };
  RETURN_IF_ERROR(database_->Run("SELECT job, output FROM intents", {}, read));
  return intents;
}

absl::StatusOr<std::vector<StoredUpload>> JobStore::Uploads(const std::string& job_id) const {
  const std::lock_guard lock(mutex_);
  std::vector<StoredUpload> uploads;
  const auto read = [&](const Row& row) { uploads.push_back({row.Text(0), row.Text(1)}); };
  RETURN_IF_ERROR(database_->Run("SELECT url, id FROM uploads WHERE job = ?", {job_id}, read));
  return uploads;
}

absl::StatusOr<std::vector<std::string>> JobStore::JobIds() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> ids;
  RETURN_IF_ERROR(database_->Run("SELECT id FROM jobs ORDER BY position", {},
                                 [&](const Row& row) { ids.push_back(row.Text(0)); }));
  return ids;
}

absl::StatusOr<std::optional<std::string>> JobStore::FindRequest(
    const std::string& request_id) const {
  const std::lock_guard lock(mutex_);
  std::optional<std::string> id;
  RETURN_IF_ERROR(database_->Run("SELECT id FROM jobs WHERE request = ?", {request_id},
                                 [&](const Row& row) { id = row.Text(0); }));
  return id;
}

absl::StatusOr<std::optional<proto::JobStatus>> JobStore::FindEnded(
    const std::string& job_id) const {
  const std::lock_guard lock(mutex_);
  std::optional<proto::JobStatus> status;
  bool whole = true;
  RETURN_IF_ERROR(
      database_->Run("SELECT verdict FROM jobs WHERE id = ? AND phase = ?",
                     {job_id, static_cast<int64_t>(Phase::kEnded)},
                     [&](const Row& row) { whole = Parse(row.Bytes(0), status.emplace()); }));
  if (!whole) return Damaged();
  return status;
}

absl::StatusOr<std::vector<uint64_t>> JobStore::PartitionBytes(const std::string& job_id) const {
  const std::lock_guard lock(mutex_);
  return ReadPartitionBytes(job_id);
}

absl::StatusOr<std::vector<uint64_t>> JobStore::ReadPartitionBytes(
    const std::string& job_id) const {
  std::vector<uint64_t> sizes;
  const auto read = [&](const Row& row) {
    const std::string_view bytes = row.Bytes(0);
    sizes.resize(bytes.size() / sizeof(uint64_t));
    if (!sizes.empty()) std::memcpy(sizes.data(), bytes.data(), sizes.size() * sizeof(uint64_t));
  };
  RETURN_IF_ERROR(database_->Run("SELECT bytes FROM partitions WHERE job = ?", {job_id}, read));
  return sizes;
}

// A page at a time, so that a long history never keeps the scheduler's writes waiting.
absl::StatusOr<std::vector<LoggedAttempt>> JobStore::NextAttempts(const AttemptQuery& query,
                                                                  int64_t& cursor) const {
  const std::lock_guard lock(mutex_);
  std::vector<LoggedAttempt> page;
  const auto read = [&](const Row& row) {
    cursor = row.Number(0);
    page.push_back(ReadLoggedAttempt(row));
  };
  RETURN_IF_ERROR(database_->Run(
      "SELECT *, (SELECT text FROM logs WHERE ?3 AND job = ?1 AND attempt = attempts.id), "
      "EXISTS (SELECT 1 FROM logs WHERE job = ?1 AND attempt = attempts.id) FROM attempts "
      "WHERE job = ?1 AND position > ?2 AND (outcome = 0 OR NOT ?4) ORDER BY position LIMIT ?5",
      {query.job_id, cursor, int64_t{query.with_logs}, int64_t{query.only_running},
       int64_t{kAttemptsPerPage}},
      read));
  return page;
}

absl::StatusOr<LoggedAttempt> JobStore::FindAttempt(const std::string& job_id,
                                                    const std::string& attempt_id) const {
  const std::lock_guard lock(mutex_);
  absl::StatusOr<LoggedAttempt> found =
      absl::NotFoundError(fmt::format("job {} has no attempt {}", job_id, attempt_id));
  RETURN_IF_ERROR(database_->Run(
      "SELECT attempts.*, text, text NOT NULL FROM attempts LEFT JOIN logs "
      "ON logs.job = ?1 AND attempt = ?2 WHERE attempts.job = ?1 AND id = ?2",
      {job_id, attempt_id}, [&](const Row& row) { found = ReadLoggedAttempt(row); }));
  return found;
}

absl::StatusOr<proto::Usage> JobStore::UsageOf(const std::string& job_id) const {
  const std::lock_guard lock(mutex_);
  proto::Usage usage;
  RETURN_IF_ERROR(database_->Run(
      "SELECT cpu_micros, peak_bytes, spilled_bytes, shuffled_bytes FROM jobs WHERE id = ?",
      {job_id}, [&](const Row& row) { usage = ReadUsage(row, 0); }));
  return usage;
}

absl::StatusOr<std::vector<LostWorker>> JobStore::LostWorkers(Time since) const {
  const std::lock_guard lock(mutex_);
  std::vector<LostWorker> workers;
  bool whole = true;
  const auto read = [&](const Row& row) {
    whole &= Parse(row.Bytes(0), workers.emplace_back().hello);
    workers.back().loss = {Time(Duration(row.Number(1))), row.Text(2)};
  };
  RETURN_IF_ERROR(
      database_->Run("SELECT hello, time, why FROM lost_workers WHERE time >= ? ORDER BY position",
                     {since.time_since_epoch().count()}, read));
  if (!whole) return Damaged();
  return workers;
}

absl::Status JobStore::Damaged() const {
  return absl::DataLossError(fmt::format(
      "the job store {} is damaged; restore it, or give another --state-dir", database_->path()));
}

}  // namespace millrace
