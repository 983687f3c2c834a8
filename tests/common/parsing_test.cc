// What people type on a command line.
#include <gtest/gtest.h>

#include <cstdlib>

#include "common/flags.h"
#include "common/limits.h"
#include "common/rpc/address.h"
#include "common/text/task_name.h"
#include "common/text/units.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

TEST(Size, IsReadInEachSpelling) {
  const std::pair<const char*, uint64_t> cases[] = {
      {"0", 0},          {"512", 512},          {"64KiB", 65'536},       {"64k", 65'536},
      {"2 G", 2 * kGiB}, {"256M", 268'435'456}, {"1.5GiB", 1536 * kMiB}, {"1TiB", 1024 * kGiB}};
  for (const auto& [text, bytes] : cases) EXPECT_EQ(ParseSize(text).value(), bytes) << text;
}

TEST(Size, IsNeverGuessed) {
  for (const char* text : {"", "M", "-1", "1.5", "64MB", "1e3", "1..2K", "1,5G", "99999999T"}) {
    EXPECT_FALSE(ParseSize(text).ok()) << text;
  }
}

TEST(Size, IsWrittenAsItIsRead) {
  for (const char* text : {"512", "64KiB", "1.5GiB", "2048TiB"}) {
    EXPECT_EQ(FormatSize(ParseSize(text).value()), text);
  }
}

TEST(Duration, NeedsAUnitAndNeverRoundsToNothing) {
  EXPECT_EQ(ParseDuration("0").value(), 0ms);
  EXPECT_EQ(ParseDuration("1h30m").value(), 90min);
  EXPECT_EQ(ParseDuration("1us").value(), 1ms);
  for (const char* text : {"", "10", "-1s", "inf", "soon", "9999999h"}) {
    EXPECT_FALSE(ParseDuration(text).ok()) << text;
  }
}

TEST(Address, IsWrittenAsItIsRead) {
  for (const char* text : {"127.0.0.1:7070", "[::1]:0", "master-1.example:65535"}) {
    EXPECT_EQ(ParseAddress(text).value().ToString(), text);
  }
  for (const char* text : {"", "host", ":1", "host:", "host:65536", "::1:80", "http://host:80"}) {
    EXPECT_FALSE(ParseAddress(text).ok()) << text;
  }
}

TEST(Address, KnowsLoopbackWithoutLookingUp) {
  for (const char* host : {"127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1", "LocalHost"}) {
    EXPECT_TRUE(Address{host}.IsLoopback()) << host;
  }
  for (const char* host : {"127.example", "0.0.0.0", "::", "192.0.2.1"}) {
    EXPECT_FALSE(Address{host}.IsLoopback()) << host;
  }
}

TEST(TaskName, HasOneSpelling) {
  EXPECT_TRUE(CheckTaskName(TaskName("reduce", 12)).ok());
  EXPECT_EQ(ParseTaskName("sample12-3").value().round, 11);
  for (const char* name : {"map0-3", "map1-3", "map02-3", "reduce2-3", "mapx-3"}) {
    EXPECT_FALSE(ParseTaskName(name)) << name;
  }
  for (const char* name : {"", "map", "map-", "map-03", "map--1", "sort-0", "3"}) {
    EXPECT_FALSE(CheckTaskName(name).ok()) << name;
  }
}

class FlagsTest : public testing::Test {
 protected:
  FlagsTest() {
    flags_.AddNumber("--slots", slots_, 1, 8, "").Env("MILLRACE_TEST_SLOTS");
    const auto add_input = [this](const std::string& path) {
      inputs_.push_back(path);
      return absl::OkStatus();
    };
    flags_.Add("--input", "PATH", add_input, "").TakesMany();
  }
  ~FlagsTest() override { unsetenv("MILLRACE_TEST_SLOTS"); }

  std::string Complaint(const std::vector<std::string>& arguments) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(flags_.Parse(arguments), kUsageExitStatus);
    return testing::internal::GetCapturedStderr();
  }

  uint32_t slots_ = 2;
  std::vector<std::string> inputs_;
  Flags flags_{"tool", ""};
};

TEST_F(FlagsTest, ValuesArriveAsTyped) {
  ASSERT_EQ(flags_.Parse({"--input", "[a,b]", "c d", "--input=e"}), std::nullopt);
  EXPECT_EQ(inputs_, (std::vector<std::string>{"[a,b]", "c d", "e"}));
  EXPECT_EQ(slots_, 2U);
}

TEST_F(FlagsTest, AVariableStandsInOnlyForAnAbsentFlag) {
  setenv("MILLRACE_TEST_SLOTS", "5", 1);
  ASSERT_EQ(flags_.Parse({}), std::nullopt);
  EXPECT_EQ(slots_, 5U);
  ASSERT_EQ(flags_.Parse({"--slots", "3"}), std::nullopt);
  EXPECT_EQ(slots_, 3U);
}

TEST_F(FlagsTest, AMistakeGetsOneLine) {
  EXPECT_EQ(Complaint({"--slots", "9"}),
            "tool: --slots: '9' is not a whole number from 1 to 8 (see tool --help)\n");
  EXPECT_EQ(Complaint({"--slot", "1"}), "tool: unexpected argument '--slot' (see tool --help)\n");
}

}  // namespace
}  // namespace millrace
