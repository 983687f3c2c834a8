// Shell scripts stand in for job executables, under the real supervisor.
#include "worker/attempt/task_process.h"

#include <csignal>

#include "common/frame.h"
#include "common/limits.h"
#include "tests/worker/fixture.h"
#include "worker/attempt/judge.h"

namespace millrace {
namespace {

class TaskProcessTest : public WithWorkFolder {
 protected:
  // The script can send `result` or `progress` by copying that file to descriptor 3. With
  // `stop_at_progress`, it is stopped then.
  proto::AttemptEnded RunScript(const std::string& script, bool stop_at_progress = false) {
    proto::Report report;
    report.mutable_result()->set_digest(7);
    EXPECT_TRUE(WriteFile(work_dir_ / "result", Frame(report.SerializeAsString())).ok());
    report.mutable_progress()->set_fraction(0.5);
    EXPECT_TRUE(WriteFile(work_dir_ / "progress", Frame(report.SerializeAsString())).ok());
    EXPECT_TRUE(WriteFile(launch_.executable, "#!/bin/sh\n" + script, 0755).ok());
    std::stop_source stop;
    const auto on_progress = [&](const proto::Progress&) {
      if (stop_at_progress) stop.request_stop();
    };
    return Judge(launch_,
                 RunTaskProcess(launch_, {on_progress, [](auto) {}}, stop.get_token()).value());
  }

  std::string FailureOf(const std::string& script) { return RunScript(script).failure().message(); }

  TaskLaunch launch_ = {SUPERVISOR, work_dir_ / "job", work_dir_ / "task", work_dir_, 32 * kMiB};
};

TEST_F(TaskProcessTest, AResultComesWithBothOutputStreams) {
  const proto::AttemptEnded ended = RunScript("echo out; echo err >&2; cat result >&3");
  EXPECT_EQ(ended.result().digest(), 7);
  EXPECT_EQ(ended.log(), "out\nerr\n");
}

TEST_F(TaskProcessTest, OnlyAResultAndACleanExitAreSuccess) {
  EXPECT_THAT(FailureOf("true"), HasSubstr("status 0 before it had finished"));
  EXPECT_THAT(FailureOf("cat result >&3; exit 3"), HasSubstr("exited with status 3"));
  EXPECT_THAT(FailureOf("echo prose for descriptor three >&3"), HasSubstr("report is malformed"));
}

TEST_F(TaskProcessTest, ACrashNamesItsSignalAndLastWords) {
  const proto::AttemptEnded ended = RunScript("echo last words; kill -SEGV $$");
  EXPECT_TRUE(ended.crashed());
  EXPECT_THAT(ended.failure().message(), HasSubstr("SIGSEGV"));
  EXPECT_THAT(ended.failure().message(), testing::EndsWith("last words"));
}

TEST_F(TaskProcessTest, PrintingIsNotProgress) {
  launch_.timeout = std::chrono::milliseconds(100);
  EXPECT_THAT(FailureOf("while sleep 0.01; do echo busy; done"), HasSubstr("--task-timeout"));
}

TEST_F(TaskProcessTest, ADescendantsMemoryCounts) {
  EXPECT_THAT(FailureOf("(head -c 100000000 /dev/zero; sleep 600) | tail -n 1"),
              HasSubstr("past its share of 32MiB"));
}

TEST_F(TaskProcessTest, ATaskGetsNeitherTheTokenNorOurDescriptors) {
  const UniqueFd inheritable(dup2(STDERR_FILENO, 77));
  setenv("MR_TOKEN", "the secret", 1);
  const std::string log = RunScript("echo \"[$MR_TOKEN]\"; ls /proc/self/fd").log();
  unsetenv("MR_TOKEN");
  EXPECT_EQ(log, "[]\n0\n1\n2\n3\n4\n");  // The last is the folder that ls reads.
}

TEST_F(TaskProcessTest, NoDescendantOutlivesItsAttempt) {
  const std::string brood =
      "sleep 600 & echo $!; setsid sleep 600 & echo $!; (setsid sleep 600 & echo $!); ";
  for (const char* ending : {"cat result >&3", "kill -KILL $$", "cat progress >&3; wait"}) {
    std::istringstream log(RunScript(brood + ending, /*stop_at_progress=*/true).log());
    int dead = 0;
    for (pid_t pid = 0; log >> pid;) dead += kill(pid, 0) != 0 ? 1 : 0;
    EXPECT_EQ(dead, 3) << ending;
  }
}

TEST_F(TaskProcessTest, AKilledSupervisorFailsTheAttempt) {
  EXPECT_THAT(FailureOf("kill -KILL $PPID; exec sleep 600"), HasSubstr("mr-supervisor was killed"));
}

}  // namespace
}  // namespace millrace
