// mr-supervisor: runs one task, keeps it within its memory, and leaves none of its processes alive.
// See contract.h. It is a program of its own because it must outlive a worker that is killed.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "common/limits.h"
#include "common/system/fd.h"
#include "worker/supervisor/contract.h"
#include "worker/supervisor/process_tree.h"

namespace millrace {
namespace {

// Memory is looked at again before a task that grows this fast could pass its limit.
constexpr uint64_t kFastestGrowthBytesPerMs = 2 * kMiB;
constexpr uint64_t kShortestPauseMs = 5;
constexpr uint64_t kLongestPauseMs = 200;

[[noreturn]] void Die(const char* action, const char* object) {
  dprintf(STDERR_FILENO, "cannot %s %s: %m\n", action, object);
  _exit(127);
}

// A failure means that the worker is gone, which the lifeline's end also says.
template <class Message>
void Tell(const Message& message) {
  std::ignore = write(kLifelineFd, &message, sizeof message);
}

// When the machine runs out of memory, the kernel should take a task and spare the worker.
void VolunteerForOomKiller() {
  const UniqueFd score(open("/proc/self/oom_score_adj", O_WRONLY));
  std::ignore = WriteAll(score.get(), "1000");
}

[[noreturn]] void BecomeTask(const char* folder, char** command) {
  close(kLifelineFd);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  VolunteerForOomKiller();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (chdir(folder) != 0) Die("enter", folder);
  execv(command[0], command);
  Die("start the job's executable", command[0]);
}

// Collects orphans that have ended. Leaves the task itself a zombie, which keeps its group's id
// from being given to a stranger.
bool HasEnded(pid_t task) {
  while (true) {
    siginfo_t ended = {};
    waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid == 0 || ended.si_pid == task) return ended.si_pid == task;
    waitpid(ended.si_pid, nullptr, 0);
  }
}

uint64_t MemoryInUse(uint64_t limit_bytes) {
  const uint64_t at_most = DescendantsResidentBytes(getpid());
  return at_most <= limit_bytes ? at_most : DescendantsProportionalBytes(getpid());
}

// Until the task has ended, the worker wants it to, or it uses too much memory.
void Watch(pid_t task, int child_signals, uint64_t limit_bytes, Verdict& verdict) {
  std::array<pollfd, 2> events = {{{kLifelineFd, POLLIN, 0}, {child_signals, POLLIN, 0}}};
  for (uint64_t used = 0; used <= limit_bytes;) {
    const uint64_t pause_ms = std::clamp((limit_bytes - used) / kFastestGrowthBytesPerMs,
                                         kShortestPauseMs, kLongestPauseMs);
    poll(events.data(), events.size(), static_cast<int>(pause_ms));
    signalfd_siginfo taken;
    std::ignore = read(child_signals, &taken, sizeof taken);
    if (events[0].revents != 0 || HasEnded(task)) return;
    used = MemoryInUse(limit_bytes);
    if (used > limit_bytes) used = MemoryInUse(limit_bytes);  // A tree that changes can mislead.
    verdict.peak_bytes = std::max(verdict.peak_bytes, used);
  }
  verdict.overrun_bytes = verdict.peak_bytes;
}

// Returns the task's wait status. Descendants that left its group become our children as their
// parents die, so killing children until there are none reaches them all.
int KillAll(pid_t task) {
  kill(-task, SIGKILL);
  kill(task, SIGKILL);
  int status = 0;
  waitpid(task, &status, 0);
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    const std::vector<pid_t> orphans = ChildrenOf(getpid());
    for (const pid_t orphan : orphans) kill(orphan, SIGKILL);
    for (const pid_t orphan : orphans) waitpid(orphan, nullptr, 0);
  }
  return status;
}

// The kernel knows the peak of each process alone, even between two of our looks at them all.
void AddUsage(Verdict& verdict) {
  rusage usage = {};
  getrusage(RUSAGE_CHILDREN, &usage);
  for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
    verdict.cpu_micros += time.tv_sec * 1'000'000 + time.tv_usec;
  }
  verdict.peak_bytes = std::max(verdict.peak_bytes, usage.ru_maxrss * kKiB);
}

void Supervise(uint64_t limit_bytes, const char* folder, char** command) {
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  const UniqueFd child_signals(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!child_signals || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) Die("supervise", command[0]);

  const pid_t task = fork();
  if (task < 0) Die("make a process for", command[0]);
  if (task == 0) BecomeTask(folder, command);
  Tell(task);

  Verdict verdict;
  Watch(task, child_signals.get(), limit_bytes, verdict);
  verdict.wait_status = KillAll(task);
  AddUsage(verdict);
  Tell(verdict);
}

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("mr-supervisor is a part of mr-worker, which starts it\n", stderr);
    return 2;
  }
  millrace::Supervise(std::strtoull(argv[1], nullptr, 10), argv[2], argv + 3);
}
