// What only AWS itself could show, held against its API reference. Nothing here makes a call.
#include <gmock/gmock.h>

#include "common/limits.h"
#include "common/text/s3_url.h"
#include "s3/errors.h"
#include "s3/transfer.h"

namespace millrace::s3 {
namespace {

using testing::HasSubstr;

TEST(S3Rules, AUrlHasABucketAndAKey) {
  EXPECT_EQ(BucketOf("S3A://b//x/"), "b");
  EXPECT_EQ(KeyOf("S3A://b//x/"), "/x/");
  EXPECT_EQ(KeyOf("s3://bucket"), "");
  EXPECT_EQ(WithKey("s3n://bucket/old", "new"), "s3n://bucket/new");
  EXPECT_FALSE(IsS3Url("s3:/b/k") || IsS3Url("s3") || IsS3Url("./s3://b"));
}

TEST(S3Rules, ABucketIsAHostWhereACertificateCanCoverIt) {
  const auto url = [](const char* region, const char* bucket) {
    return Settings{.region = region}.BucketUrl(bucket);
  };
  EXPECT_EQ(url("eu-west-1", "logs-1"), "https://logs-1.s3.eu-west-1.amazonaws.com");
  EXPECT_EQ(url("cn-north-1", "logs"), "https://logs.s3.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(url("us-east-1", "a.b"), "https://s3.us-east-1.amazonaws.com/a.b");
  EXPECT_EQ(url("us-east-1", "Old_Name"), "https://s3.us-east-1.amazonaws.com/Old_Name");
}

TEST(S3Rules, PartsKeepToTheLimitsAtAnySize) {
  for (const uint64_t size : {uint64_t{1}, 5 * kGiB + 1, 160'000 * kMiB + 1, 5 * kKiB * kGiB}) {
    const uint64_t part = PartBytes(size);
    EXPECT_TRUE(part >= 5 * kMiB && part <= 5 * kGiB && part * 10'000 >= size) << size;
  }
}

Verdict JudgeAnswer(long status, const std::string& code, const std::string& region_header = "") {
  Response response;
  response.http.status = status;
  if (!region_header.empty()) response.http.headers["x-amz-bucket-region"] = region_header;
  if (!code.empty())
    response.xml = {"Error", "", {{"Code", code, {}}, {"Message", "for AKIA1", {}}}};
  const Settings settings = {.region = "us-east-1", .keys = {"AKIA1", "secret", "", "somewhere"}};
  return Judge({"read", code.empty() ? "HEAD" : "GET", "s3://b/k"}, response, settings);
}

TEST(S3Rules, OnlyWhatMayPassIsTriedAgain) {
  const std::tuple<long, const char*, bool, const char*> answers[] = {
      {400, "RequestTimeout", true, ""},
      {409, "OperationAborted", true, ""},
      {500, "InternalError", true, ""},
      {503, "SlowDown", true, ""},
      {400, "EntityTooSmall", false, "EntityTooSmall"},
      {400, "ExpiredToken", false, "renew the session token"},
      {403, "AccessDenied", false, "grant that right"},
      {403, "InvalidObjectState", false, "restore"},
      {403, "RequestTimeTooSkewed", false, "clock"},
      {501, "NotImplemented", false, "NotImplemented"},
  };
  for (const auto& [status, code, may_pass, remedy] : answers) {
    const Verdict verdict = JudgeAnswer(status, code, "us-east-1");
    EXPECT_EQ(verdict.may_pass, may_pass) << code;
    EXPECT_THAT(Message(verdict.status),
                testing::AllOf(HasSubstr(remedy), Not(HasSubstr("AKIA1"))));
  }
}

TEST(S3Rules, AWrongRegionIsNamedInEachOfItsForms) {
  for (const auto& [status, code] : {std::pair(301, "PermanentRedirect"),
                                     {301, ""},
                                     {400, ""},
                                     {400, "AuthorizationHeaderMalformed"},
                                     {400, "IllegalLocationConstraintException"}}) {
    EXPECT_THAT(Message(JudgeAnswer(status, code, "eu-west-1").status),
                HasSubstr("set AWS_REGION=eu-west-1"));
  }
}

}  // namespace
}  // namespace millrace::s3
