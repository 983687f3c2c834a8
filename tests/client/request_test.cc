// From a command line to a request, and to the private cluster that runs it.
#include <gtest/gtest.h>

#include "client/cluster/private_cluster.h"
#include "client/request/job_flags.h"
#include "common/limits.h"

namespace millrace {
namespace {

JobRequest RequestFrom(const std::vector<std::string>& arguments) {
  JobRequest request;
  Flags flags("mrctl run", "");
  AddTaskFlags(flags, request);
  AddJobFlags(flags, request);
  EXPECT_EQ(ParseJobFlags(flags, arguments, request), std::nullopt);
  return request;
}

TEST(JobFlags, HaveTheDocumentedDefaults) {
  const proto::Submission job = RequestFrom({"sort", "--input", "a", "--output", "b"}).submission;
  EXPECT_EQ(job.max_attempts(), 4U);
  EXPECT_EQ(job.task_timeout_ms(), 600'000U);
  EXPECT_EQ(job.timeout_ms(), 0U);
  EXPECT_FALSE(job.settings().has_reducers());
}

TEST(JobFlags, AParameterIsCutAtItsFirstEqualsSign) {
  const JobRequest request =
      RequestFrom({"-D", "where=3=TMAX", "weather", "-Dempty=", "--input", "a", "--output", "b"});
  const auto& params = request.submission.settings().params();
  ASSERT_EQ(params.size(), 2);
  EXPECT_EQ(params[0].name() + "|" + params[0].value(), "where|3=TMAX");
  EXPECT_EQ(params[1].name() + "|" + params[1].value(), "empty|");
}

TEST(ReplayArguments, HoldWhatDecidesATaskAndNoMore) {
  const JobRequest request =
      RequestFrom({"./my job", "--input", "a", "b*", "--output", "out", "--overwrite", "--reducers",
                   "0", "--split-size", "1K", "--file", "lists/stop", "-D", "k=it's"});
  EXPECT_EQ(ReplayArguments(request),
            R"('./my job' --input a --input 'b*' --file lists/stop -D 'k=it'\''s' )"
            "--reducers 0 --split-size 1024");
}

using Shares = std::vector<WorkerShare>;

TEST(ShareOut, DealsOutEveryCoreAndHalfTheMemory) {
  EXPECT_EQ(ShareOut({5, 8 * kGiB}, 2, 0), (Shares{{3, 2 * kGiB}, {2, 2 * kGiB}}));
}

TEST(ShareOut, GivesEachWorkerASlot) {
  EXPECT_EQ(ShareOut({1, kGiB}, 2, 32 * kMiB), (Shares{{1, 32 * kMiB}, {1, 32 * kMiB}}));
}

TEST(ShareOut, GivesNoMoreSlotsThanMemoryFeeds) {
  EXPECT_EQ(ShareOut({64, 64 * kGiB}, 1, 128 * kMiB), (Shares{{2, 128 * kMiB}}));
}

}  // namespace
}  // namespace millrace
