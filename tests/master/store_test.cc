#include "common/sha256.h"
#include "master/store/blob_store.h"
#include "master/store/job_store.h"
#include "tests/master/job_shape.h"
#include "tests/master/scratch.h"

namespace millrace {
namespace {

using enum absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

class JobStoreTest : public WithScratch {
 protected:
  void Reopen(Retention retention = {}) {
    store_.reset();
    store_ = JobStore::Open(root_, retention).value();
  }

  void AddJob(const std::string& id) {
    ASSERT_OK(store_->AddJob(*JobShape{.id = id, .maps = 3}.MakeSpec(Time(Duration(7)))));
  }

  void EndJob(const std::string& id) {
    PhaseRecord ended = {Phase::kEnded, {}};
    ended.verdict.set_id(id);
    ended.verdict.set_state(proto::JOB_STATE_FAILED);
    ASSERT_OK(store_->Write({ended}));
  }

  static AttemptRecord MapAttempt(uint32_t map, const std::string& job_id = "job") {
    AttemptRecord record;
    record.job_id = job_id;
    record.id = std::to_string(map);
    record.task = {StageKind::kMap, map, 7};
    record.slot = 5;
    record.started = Time(Duration(10));
    return record;
  }

  std::vector<LoggedAttempt> History() {
    std::vector<LoggedAttempt> all;
    for (int64_t cursor = 0;;) {
      const auto page = store_->NextAttempts({.job_id = "job", .with_logs = true}, cursor).value();
      if (page.empty()) return all;
      all.insert(all.end(), page.begin(), page.end());
    }
  }

  std::unique_ptr<JobStore> store_ = JobStore::Open(root_, {}).value();
};

TEST_F(JobStoreTest, GivesBackWhatWasWrittenInTheOrderOfTheLastWriting) {
  AddJob("job");
  AttemptRecord won = MapAttempt(0);
  won.outcome = Outcome::kWon;
  won.ended = Time(Duration(20));
  const auto result = std::make_shared<proto::Result>();
  result->set_digest(UINT64_MAX);
  won.result = result;
  WorkerRecord stays;
  stays.hello.set_worker_id("stays");
  WorkerRecord goes;
  goes.hello.set_worker_id("goes");
  ASSERT_OK(store_->Write({stays, goes, MapAttempt(0), MapAttempt(1)}));
  ASSERT_OK(store_->Write({won, PartitionRecord{"job", {1, 2}}, WorkerRecord{goes.hello, true}}));

  Reopen();
  EXPECT_EQ(store_->incarnation(), 2);
  EXPECT_EQ(store_->FindRequest("job").value(), "job");
  const SavedState state = store_->Load().value();
  ASSERT_EQ(state.workers.size(), 1);
  EXPECT_EQ(state.workers[0].worker_id(), "stays");
  const SavedJob& job = state.jobs.at(0);
  EXPECT_EQ(job.spec->submitted, Time(Duration(7)));
  EXPECT_EQ(job.spec->input.input_bytes(), 300);
  EXPECT_THAT(job.partition_bytes, ElementsAre(1, 2));
  ASSERT_EQ(job.attempts.size(), 2);
  EXPECT_EQ(job.attempts[0].task, (TaskId{StageKind::kMap, 1, 7}));
  EXPECT_EQ(job.attempts[0].outcome, Outcome::kRunning);
  EXPECT_EQ(job.attempts[1].ended, won.ended);
  EXPECT_EQ(job.attempts[1].result->digest(), UINT64_MAX);
}

TEST_F(JobStoreTest, AnEndedJobIsHistoryAndNoLongerLoaded) {
  AddJob("job");
  std::vector<Record> records = {PartitionRecord{"job", {9}}};
  for (uint32_t map = 0; map < 300; ++map) records.emplace_back(MapAttempt(map));
  ASSERT_OK(store_->Write(records));
  EndJob("job");
  const std::string text("\0\xff", 2);
  ASSERT_OK(store_->Write({ReportRecord{"job", "299", {text}}}));

  Reopen();
  EXPECT_THAT(store_->Load()->jobs, IsEmpty());
  EXPECT_EQ(store_->FindEnded("job").value()->state(), proto::JOB_STATE_FAILED);
  EXPECT_THAT(store_->PartitionBytes("job").value(), ElementsAre(9));
  const std::vector<LoggedAttempt> history = History();
  ASSERT_EQ(history.size(), 300);
  EXPECT_EQ(history.back().attempt.slot, 5);
  EXPECT_EQ(history.back().attempt.started, Time(Duration(10)));
  EXPECT_EQ(history.back().log.text, text);
}

TEST_F(JobStoreTest, TheOldestEndedJobsAreForgotten) {
  Reopen({.ended_jobs = 2, .ended_attempts = 1});
  for (const char* id : {"live", "a", "b", "c", "large"}) AddJob(id);
  for (const char* id : {"b", "a", "c"}) EndJob(id);
  EXPECT_THAT(store_->JobIds().value(), ElementsAre("live", "a", "c", "large"));
  ASSERT_OK(store_->Write({MapAttempt(0, "large"), MapAttempt(1, "large")}));
  EndJob("large");
  EXPECT_THAT(store_->JobIds().value(), ElementsAre("live", "large"));
}

TEST_F(JobStoreTest, AJobsUsageCountsEachAttemptOnce) {
  AddJob("job");
  const auto report = [](const char* attempt, uint64_t amount) {
    ReportRecord record = {"job", attempt, {}};
    record.usage.set_cpu_micros(amount);
    record.usage.set_peak_memory_bytes(amount);
    return record;
  };
  ASSERT_OK(store_->Write({MapAttempt(0), MapAttempt(1), report("0", 5), report("1", 3)}));
  ASSERT_OK(store_->Write({report("0", 5)}));
  EXPECT_EQ(store_->UsageOf("job")->cpu_micros(), 8);
  EXPECT_EQ(store_->UsageOf("job")->peak_memory_bytes(), 5);
  EXPECT_EQ(store_->FindAttempt("job", "1")->usage.cpu_micros(), 3);
}

TEST_F(JobStoreTest, OnlyTheLatestLostWorkersAreKept) {
  Reopen({.lost_workers = 2});
  for (const int when : {1, 2, 3}) {
    ASSERT_OK(store_->Write({LostWorker{{}, {Time(Duration(when)), std::to_string(when)}}}));
  }
  EXPECT_EQ(store_->LostWorkers(Time())->front().loss.why, "2");
  EXPECT_EQ(store_->LostWorkers(Time(Duration(3)))->size(), 1);
}

TEST_F(JobStoreTest, TheOldestLogsAreForgotten) {
  Reopen({.log_bytes = 10});
  AddJob("job");
  for (uint32_t map = 0; map < 3; ++map) {
    ASSERT_OK(
        store_->Write({MapAttempt(map), ReportRecord{"job", std::to_string(map), {"12345"}}}));
  }
  std::vector<std::string> logs;
  for (const LoggedAttempt& attempt : History()) logs.push_back(attempt.log.text);
  EXPECT_THAT(logs, ElementsAre("", "12345", "12345"));
}

TEST_F(JobStoreTest, ASecondMasterIsRefused) {
  EXPECT_THAT(JobStore::Open(root_, {}).status(),
              IsError(kFailedPrecondition, "another mr-master is using " + root_.native()));
}

TEST_F(JobStoreTest, ALaterSchemaAndAnotherKindOfFileAreRefused) {
  store_.reset();
  ASSERT_OK(Database::Open(root_ / "jobs.sqlite").value()->RunScript("PRAGMA user_version = 99"));
  EXPECT_THAT(JobStore::Open(root_, {}).status(), IsError(kFailedPrecondition, "version 99"));
  Write("jobs.sqlite", std::string(4096, 'x'));
  EXPECT_THAT(JobStore::Open(root_, {}).status(), IsError(kInternal, "jobs.sqlite"));
}

class BlobStoreTest : public WithScratch {
 protected:
  static proto::Blob BlobOf(std::string_view content) {
    Sha256 hash;
    hash.Add(content);
    proto::Blob blob;
    blob.set_sha256(hash.Finish());
    blob.set_size_bytes(content.size());
    return blob;
  }

  absl::Status Upload(const proto::Blob& blob, std::optional<std::string_view> content) {
    return blobs_->Add(blob, [&] { return std::exchange(content, std::nullopt); });
  }
  absl::Status Upload(std::string_view content) { return Upload(BlobOf(content), content); }

  absl::StatusOr<std::string> Download(const proto::Blob& blob) {
    std::string content;
    RETURN_IF_ERROR(blobs_->Read(blob, [&](std::string_view bytes) {
      content += bytes;
      return true;
    }));
    return content;
  }

  // There is room for two small blobs.
  const BlobOptions options_ = {.capacity_bytes = 128 * kKiB, .grace = {}};
  std::unique_ptr<BlobStore> blobs_ = BlobStore::Open(root_, options_).value();
};

TEST_F(BlobStoreTest, BlobsOutliveARestartAndHalfUploadsDoNot) {
  ASSERT_OK(Upload("a"));
  Write("upload-1");
  blobs_ = BlobStore::Open(root_, options_).value();
  EXPECT_TRUE(blobs_->Has(BlobOf("a")));
  EXPECT_EQ(Download(BlobOf("a")).value(), "a");
  EXPECT_THAT(List(), ElementsAre(BlobOf("a").sha256()));
}

TEST_F(BlobStoreTest, OnlyWhatMatchesItsHashAndTheLimitIsKept) {
  proto::Blob blob = BlobOf("a");
  EXPECT_THAT(Upload(blob, "b"), IsError(kInvalidArgument, "changed"));
  blob.set_size_bytes(kMaxUploadBytes + 1);
  EXPECT_THAT(Upload(blob, "a"), IsError(kResourceExhausted, "at most 2GiB"));
  blob.set_sha256("../a");
  EXPECT_THAT(Download(blob).status(), IsError(kInvalidArgument, "malformed"));
  EXPECT_THAT(List(), IsEmpty());
}

TEST_F(BlobStoreTest, ADamagedBlobIsReportedAndDropped) {
  ASSERT_OK(Upload("a"));
  Write(BlobOf("a").sha256(), "b");
  EXPECT_THAT(Download(BlobOf("a")).status(), IsError(kDataLoss, "damaged"));
  EXPECT_FALSE(blobs_->Has(BlobOf("a")));
}

TEST_F(BlobStoreTest, RoomIsMadeOnlyFromBlobsThatNoJobNeeds) {
  const BlobStore::Pin needed = blobs_->Keep({BlobOf("a"), BlobOf("c")});
  for (const char* content : {"a", "b", "c"}) ASSERT_OK(Upload(content));
  EXPECT_TRUE(blobs_->Has(BlobOf("a")));
  EXPECT_FALSE(blobs_->Has(BlobOf("b")));
  EXPECT_THAT(Upload("d"), IsError(kResourceExhausted, "at most 128KiB"));
}

}  // namespace
}  // namespace millrace
