#include "worker/attempt/task_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <vector>

#include "common/frame.h"
#include "common/rpc/token.h"
#include "common/system/aws_keys.h"
#include "common/system/spawn.h"
#include "worker/limits.h"

namespace millrace {
namespace {

using Clock = std::chrono::steady_clock;

// Two connected descriptors. The child's is above those that it will be moved to.
struct Conduit {
  UniqueFd ours;
  UniqueFd childs;
};

absl::StatusOr<Conduit> MakeConduit(bool two_way) {
  std::array<int, 2> ends = {-1, -1};
  const int made = two_way ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                           : pipe2(ends.data(), O_CLOEXEC);
  Conduit conduit = {UniqueFd(ends[0]), UniqueFd(ends[1])};
  if (made == 0 && ends[1] <= kLifelineFd) {
    conduit.childs.Reset(fcntl(ends[1], F_DUPFD_CLOEXEC, kLifelineFd + 1));
  }
  if (!conduit.childs) return ErrnoError("make", "a pipe for the task");
  fcntl(conduit.ours.get(), F_SETFL, O_NONBLOCK);
  return conduit;
}

std::vector<std::string> TaskEnvironment() {
  std::vector<std::string> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    const bool is_secret =
        name == kTokenVariable || name.starts_with("MR_TLS_") || IsWithheldAwsKey(name);
    if (!is_secret && name != "PWD" && name != "GRPC_EXPERIMENTS" && name != "GRPC_DNS_RESOLVER")
      kept.emplace_back(text);
  }
  return kept;
}

// In a session of its own, so that whatever kills the worker's group leaves it to clean up.
absl::StatusOr<pid_t> SpawnSupervisor(const TaskLaunch& launch, int log, int report, int lifeline) {
  ASSIGN_OR_RETURN(const UniqueFd nothing, OpenFile("/dev/null", O_RDONLY));
  pid_t pid = 0;
  const int error = Spawn({.command = {launch.supervisor, std::to_string(launch.memory_bytes),
                                       launch.folder, launch.executable, "--task", launch.task_file,
                                       "--report-fd", std::to_string(kReportFd)},
                           .environment = TaskEnvironment(),
                           .descriptors = {{STDIN_FILENO, nothing.get()},
                                           {STDOUT_FILENO, log},
                                           {STDERR_FILENO, log},
                                           {kReportFd, report},
                                           {kLifelineFd, lifeline}},
                           .group = SpawnOptions::Group::kOwnSession},
                          pid);
  if (error != 0) return ErrnoError("start", launch.supervisor.native(), error);
  return pid;
}

// Listens to a task and its supervisor.
class TaskWatch {
 public:
  TaskWatch(int log, int report, int lifeline, std::chrono::milliseconds timeout,
            const TaskListener& listener)
      : sources_{{{log, POLLIN, 0}, {report, POLLIN, 0}, {lifeline, POLLIN, 0}}},
        lifeline_(lifeline),
        timeout_(timeout),
        listener_(listener) {}

  void Kill() const { shutdown(lifeline_, SHUT_WR); }  // Any thread may call it.

  TaskExit UntilEnd() {
    while (sources_[kLifeline].fd >= 0 && told_.size() < sizeof(pid_t) + sizeof(Verdict)) {
      ReadReady(MillisecondsLeft());
      if (MillisecondsLeft() == 0) {
        exit_.timed_out = true;
        Kill();
      }
    }
    TakeVerdict();
    // The pipes hold only so much, unless a process has escaped its killed supervisor.
    constexpr int kMostReads = 64;
    for (int reads = 0; reads < kMostReads && ReadReady(0);) ++reads;
    return std::move(exit_);
  }

 private:
  enum Source { kLog, kReport, kLifeline };

  int MillisecondsLeft() const {
    if (timeout_.count() == 0 || exit_.timed_out) return -1;
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(last_report_ + timeout_ - Clock::now());
    return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT32_MAX));
  }

  bool ReadReady(int wait_ms) {
    if (poll(sources_.data(), sources_.size(), wait_ms) <= 0) return false;
    const std::string_view printed = Read(kLog);
    exit_.log.Append(printed);
    listener_.on_output(printed);
    TakeReports(Read(kReport));
    told_ += Read(kLifeline);
    return true;
  }

  std::string_view Read(Source source) {
    if (sources_[source].revents == 0) return {};
    const ssize_t size = read(sources_[source].fd, buffer_.data(), buffer_.size());
    if (size > 0) return {buffer_.data(), static_cast<size_t>(size)};
    if (size == 0 || (errno != EINTR && errno != EAGAIN)) sources_[source].fd = -1;
    return {};
  }

  void TakeReports(std::string_view bytes) {
    if (bytes.empty() || exit_.garbled) return;
    reports_ += bytes;
    std::string_view rest = reports_;
    while (const std::optional<std::string_view> frame = TakeFrame(rest)) {
      proto::Report report;
      exit_.garbled = !report.ParseFromArray(frame->data(), static_cast<int>(frame->size()));
      if (exit_.garbled) return Kill();
      last_report_ = Clock::now();
      if (report.has_progress()) listener_.on_progress(report.progress());
      if (report.has_result() || report.has_failure()) exit_.outcome = std::move(report);
    }
    reports_.erase(0, reports_.size() - rest.size());

    uint32_t next_bytes = 0;
    if (reports_.size() >= sizeof next_bytes) {
      std::memcpy(&next_bytes, reports_.data(), sizeof next_bytes);
    }
    exit_.garbled = next_bytes > kMaxReportBytes;
    if (exit_.garbled) Kill();
  }

  void TakeVerdict() {
    pid_t task = 0;
    if (told_.size() >= sizeof task + sizeof(Verdict)) {
      told_.copy(reinterpret_cast<char*>(&exit_.verdict.emplace()), sizeof(Verdict), sizeof task);
    } else if (told_.copy(reinterpret_cast<char*>(&task), sizeof task) == sizeof task && task > 1) {
      kill(-task, SIGKILL);
    }
  }

  std::array<pollfd, 3> sources_;
  const int lifeline_;
  const std::chrono::milliseconds timeout_;
  const TaskListener& listener_;

  std::array<char, 32 * kKiB> buffer_;
  std::string reports_;  // The start of one that has yet to arrive whole.
  std::string told_;     // By the supervisor.
  Clock::time_point last_report_ = Clock::now();
  TaskExit exit_;
};

}  // namespace

absl::StatusOr<TaskExit> RunTaskProcess(const TaskLaunch& launch, const TaskListener& listener,
                                        const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Conduit log, MakeConduit(/*two_way=*/false));
  ASSIGN_OR_RETURN(Conduit report, MakeConduit(/*two_way=*/false));
  ASSIGN_OR_RETURN(Conduit lifeline, MakeConduit(/*two_way=*/true));
  ASSIGN_OR_RETURN(
      const pid_t supervisor,
      SpawnSupervisor(launch, log.childs.get(), report.childs.get(), lifeline.childs.get()));
  for (Conduit* conduit : {&log, &report, &lifeline}) conduit->childs.Reset();

  TaskWatch watch(log.ours.get(), report.ours.get(), lifeline.ours.get(), launch.timeout, listener);
  const std::stop_callback on_stop(stop, [&] { watch.Kill(); });
  TaskExit exit = watch.UntilEnd();
  waitpid(supervisor, nullptr, 0);
  return exit;
}

}  // namespace millrace
