#include "common/system/spawn.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <atomic>
#include <thread>

#include "common/system/files.h"
#include "common/system/random.h"

namespace millrace {
namespace {

TEST(Spawn, RunsAFileJustWrittenWhileOtherThreadsStartChildren) {
  const Path folder = Path(testing::TempDir()) / ("millrace-spawn-" + RandomHex(16));
  ASSERT_TRUE(MakeFolders(folder).ok());
  std::atomic<int> failures = 0;
  {
    std::vector<std::jthread> threads;
    while (threads.size() < 16) {
      threads.emplace_back([&] {
        for (int i = 0; i < 100; ++i) {
          const Path script = folder / RandomHex(16);
          pid_t pid = 0;
          int status = -1;
          if (WriteFile(script, "#!/bin/true\n", 0700).ok() && Spawn({{script}}, pid) == 0) {
            waitpid(pid, &status, 0);
          }
          failures += status == 0 ? 0 : 1;
        }
      });
    }
  }
  EXPECT_EQ(failures, 0);
  EXPECT_TRUE(RemoveTree(folder).ok());
}

}  // namespace
}  // namespace millrace
