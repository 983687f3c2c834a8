// What reads and writes real files: the helpers, the stored token and a container's limits.
#include "common/system/files.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "common/limits.h"
#include "common/rpc/token.h"
#include "common/system/machine.h"
#include "common/system/random.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

class InAFolder : public testing::Test {
 protected:
  InAFolder() {
    fs::create_directory(root_);
    setenv("XDG_STATE_HOME", root_.c_str(), 1);
    unsetenv(kTokenVariable);
  }
  ~InAFolder() override { EXPECT_TRUE(RemoveTree(root_).ok()); }

  Path Write(const Path& name, std::string_view text) {
    fs::create_directories((root_ / name).parent_path());
    EXPECT_TRUE(WriteFile(root_ / name, text).ok());
    return root_ / name;
  }

  const Path root_ = fs::temp_directory_path() / ("millrace-test-" + RandomHex(16));
};

using Files = InAFolder;

TEST_F(Files, ComeBackWholeAtAnySize) {
  for (const size_t size : {0, 1, 16'383, 16'384, 16'385, 100'000}) {
    const std::string text(size, 'x');
    EXPECT_EQ(ReadFile(Write("a", text)).value(), text);
  }
}

TEST_F(Files, AnErrorNamesItsPath) {
  EXPECT_EQ(ReadFile(root_ / "a").status(),
            absl::NotFoundError("cannot open " + root_.native() + "/a: No such file or directory"));
}

TEST_F(Files, PublishingLeavesNoDraft) {
  ASSERT_TRUE(PublishFile(Write("a", "old"), "new").ok());
  EXPECT_EQ(ReadFile(root_ / "a").value(), "new");
  EXPECT_FALSE(PublishFile(Write("folder/b", "").parent_path(), "new").ok());
  EXPECT_EQ(std::distance(fs::directory_iterator(root_), {}), 2);
}

TEST_F(Files, RemovalPassesLockedFoldersAndFollowsNoLink) {
  const Path kept = Write("outside/kept", "");
  fs::permissions(Write("tree/closed/a", "").parent_path(), fs::perms::none);
  fs::create_directory_symlink(kept.parent_path(), root_ / "tree/link");
  ASSERT_TRUE(RemoveTree(root_ / "tree").ok());
  EXPECT_FALSE(fs::exists(root_ / "tree"));
  EXPECT_TRUE(fs::exists(kept));
  EXPECT_TRUE(RemoveTree(root_ / "tree").ok());
}

TEST_F(Files, ALockHasOneHolder) {
  UniqueFd held = LockFile(root_ / "lock").value();
  EXPECT_TRUE(absl::IsUnavailable(LockFile(root_ / "lock").status()));
  held.Reset();
  EXPECT_TRUE(LockFile(root_ / "lock").ok());
}

TEST_F(Files, ASafeNameStaysInItsFolder) {
  EXPECT_TRUE(IsSafeName("..a b"));
  for (const std::string& name :
       std::vector<std::string>{"", ".", "..", "a/b", {'a', '\0'}, std::string(256, 'a')}) {
    EXPECT_FALSE(IsSafeName(name)) << name;
  }
}

using Token = InAFolder;

TEST_F(Token, IsMadeOnceForItsUserAlone) {
  EXPECT_TRUE(absl::IsNotFound(FindToken("", IfNoToken::kFail).status()));
  EXPECT_EQ(FindToken("", IfNoToken::kLeaveEmpty).value(), "");
  const std::string made = FindToken("", IfNoToken::kMake).value();
  EXPECT_EQ(made.size(), 64U);
  EXPECT_EQ(FindToken("", IfNoToken::kMake).value(), made);
  EXPECT_EQ(fs::status(root_ / "millrace/token").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Token, AFileComesBeforeTheVariableAndThatBeforeTheStoredOne) {
  Write("millrace/token", "stored");
  setenv(kTokenVariable, "variable", 1);
  EXPECT_EQ(FindToken(Write("given", "\xEF\xBB\xBF given\r\n"), IfNoToken::kFail).value(), "given");
  EXPECT_EQ(FindToken("", IfNoToken::kFail).value(), "variable");
}

TEST_F(Token, IsNotQuotedWhenMalformed) {
  const absl::Status error = FindToken(Write("a", "hidden\nwords"), IfNoToken::kMake).status();
  EXPECT_TRUE(absl::IsInvalidArgument(error));
  EXPECT_EQ(Message(error).find("hidden"), std::string::npos);
}

TEST_F(Token, MatchesOnlyItself) {
  EXPECT_TRUE(TokensMatch("abc", "abc"));
  EXPECT_FALSE(TokensMatch("ab", "abc"));
  EXPECT_FALSE(TokensMatch("", ""));
}

class Cgroups : public InAFolder {
 protected:
  std::pair<uint32_t, uint64_t> CoresAndMemory() const {
    const Machine machine = WithinCgroupLimits({8, 16 * kGiB}, root_);
    return {machine.cores, machine.memory_bytes};
  }
};

TEST_F(Cgroups, TheTightestAncestorBinds) {
  Write("proc/self/cgroup", "0::/pod/box\n");
  Write("sys/fs/cgroup/pod/memory.max", "1073741824\n");
  Write("sys/fs/cgroup/pod/cpu.max", "max 100000\n");
  Write("sys/fs/cgroup/pod/box/memory.max", "max\n");
  Write("sys/fs/cgroup/pod/box/cpu.max", "150000 100000\n");
  EXPECT_EQ(CoresAndMemory(), std::pair(2U, kGiB));
}

TEST_F(Cgroups, TheLowerOfTheThrottleAndTheHardLimitBinds) {
  Write("proc/self/cgroup", "0::/unit\n");
  Write("sys/fs/cgroup/unit/memory.max", "2147483648\n");
  for (const auto& [high, bytes] :
       {std::pair("1073741824\n", kGiB), {"4294967296\n", 2 * kGiB}, {"max\n", 2 * kGiB}}) {
    Write("sys/fs/cgroup/unit/memory.high", high);
    EXPECT_EQ(CoresAndMemory(), std::pair(8U, bytes)) << high;
  }
}

TEST_F(Cgroups, VersionOneIsReadFromInsideAContainer) {
  Write("proc/self/cgroup", "4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f\n");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "268435456\n");
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "10000\n");
  Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(CoresAndMemory(), std::pair(1U, 256 * kMiB));
}

TEST_F(Cgroups, WithNoneTheMachineIsTheLimit) {
  EXPECT_EQ(CoresAndMemory(), std::pair(8U, 16 * kGiB));
}

}  // namespace
}  // namespace millrace
