// What mrctl says of a job's status.
#include <gtest/gtest.h>

#include "client/report/job_report.h"
#include "client/report/json.h"
#include "client/report/table.h"

namespace millrace {
namespace {

proto::JobStatus HalfMappedJob() {
  proto::JobStatus job;
  job.set_id("20270105-093000-4f1c");
  job.set_name("weather");
  job.set_state(proto::JOB_STATE_RUNNING);
  job.set_output("/data/out");
  job.set_submitted_unix_ms(1'799'141'400'000);
  job.set_seconds(0.04);
  job.mutable_maps()->set_done(3);
  job.mutable_maps()->set_total(8);
  job.mutable_maps()->set_fraction(0.5);
  job.mutable_reduces()->set_total(2);
  proto::Counter& counter = *job.add_counters();
  counter.set_name("bad_records");
  counter.set_value(3);
  return job;
}

template <class Act>
std::string NotesOf(Act act) {
  testing::internal::CaptureStderr();
  act();
  return testing::internal::GetCapturedStderr();
}

TEST(Json, HasTheDocumentedMembers) {
  EXPECT_EQ(
      ToJson(HalfMappedJob()),
      R"({"id": "20270105-093000-4f1c", "name": "weather", "state": "running", )"
      R"("output": "/data/out", "error": "", "submitted": "2027-01-05T09:30:00Z", )"
      R"("seconds": 0.040, "maps": {"done": 3, "total": 8}, )"
      R"("reduces": {"done": 0, "total": 2}, "counters": {"bad_records": 3}, )"
      R"("inputs": [], "input_files": 0, "input_bytes": 0, "parameters": [], "submitter": "", )"
      R"("priority": 0, "usage": {"cpu_seconds": 0.000, "peak_memory_bytes": 0, )"
      R"("spilled_bytes": 0, "shuffled_bytes": 0}, "rounds": [], "totals": {}})");
}

TEST(Summary, OfAFailedJobGivesItsErrorAndNoOutput) {
  proto::JobStatus job = HalfMappedJob();
  job.set_state(proto::JOB_STATE_FAILED);
  job.set_error("no good\n");
  EXPECT_EQ(Summary(job), "job 20270105-093000-4f1c (weather) failed after 0.04 s: no good");
}

TEST(Remarks, SayHowManyBadRecordsAreNotShown) {
  proto::JobStatus job = HalfMappedJob();
  proto::BadRecord& record = *job.add_bad_records();
  record.set_path("a.txt");
  record.set_line(7);
  record.set_why("want a date");
  record.set_text("\x1b[2J");
  EXPECT_TRUE(Remarks(job).empty());
  job.set_state(proto::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(Remarks(job),
            (std::vector<std::string>{R"(bad record: a.txt, line 7: want a date: \x1b[2J)",
                                      "bad records not shown: 2"}));
}

TEST(JobReporter, RepeatsNothing) {
  proto::JobStatus job = HalfMappedJob();
  job.add_warnings("odd");
  job.set_waiting_for("no worker");
  JobReporter reporter(/*quiet=*/false, "");
  EXPECT_EQ(NotesOf([&] { reporter.Update(job); }),
            "warning: odd\nwaiting: no worker\nmap 50% (3/8)  reduce 0% (0/2)\n");
  EXPECT_EQ(NotesOf([&] { reporter.Update(job); }), "");
}

TEST(JobReporter, WhenQuietStillWarns) {
  proto::JobStatus job = HalfMappedJob();
  JobReporter reporter(/*quiet=*/true, "");
  EXPECT_EQ(NotesOf([&] { reporter.Update(job); }), "");
  job.add_warnings("odd");
  job.set_state(proto::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(NotesOf([&] { reporter.Finish(job); }), "warning: odd\n");
}

TEST(FormatTable, KeepsEachRowOnOneLine) {
  EXPECT_EQ(FormatTable({{"ID", "NAME"}, {"1234", "a\nb"}}), "ID    NAME\n1234  a\\nb\n");
}

}  // namespace
}  // namespace millrace
