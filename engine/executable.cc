// A job executable's main: see proto/task.proto.
#include <fcntl.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

#include "common/frame.h"
#include "common/system/fd.h"
#include "engine/run_task.h"

namespace millrace {
namespace {

constexpr std::chrono::milliseconds kProgressPeriod(100);
constexpr int kPeriodsBetweenCounters = 10;

bool Send(int fd, const proto::Report& report) {
  return WriteAll(fd, Frame(report.SerializeAsString()));
}

void AddCountersIfChanged(const Progress& progress, std::map<std::string, int64_t>& sent,
                          proto::Report& report) {
  if (std::exchange(sent, progress.counters()) == sent) return;
  for (const auto& [name, value] : sent) {
    proto::Counter& counter = *report.mutable_progress()->add_counters();
    counter.set_name(name);
    counter.set_value(value);
  }
}

// A report is a sign of life, so none is sent for a task that has not moved. A counter's last
// change is still reported if the task then falls silent, up to a second later.
void SendProgressUntil(const std::stop_token& stop, int fd, const Progress& progress) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopping;
  std::map<std::string, int64_t> sent_counters;
  bool moved_since_counters = false;
  int periods = 0;
  while (!stopping.wait_for(lock, stop, kProgressPeriod, [&] { return stop.stop_requested(); })) {
    const bool moved = mr::internal::pulse.exchange(false, std::memory_order_relaxed);
    moved_since_counters |= moved;
    proto::Report report;
    if (++periods % kPeriodsBetweenCounters == 0 && std::exchange(moved_since_counters, false)) {
      AddCountersIfChanged(progress, sent_counters, report);
    }
    if (!moved && !report.has_progress()) continue;
    report.mutable_progress()->set_fraction(progress.fraction());
    report.mutable_progress()->set_status(progress.status());
    if (!Send(fd, report)) return;
  }
}

int RunAndReport(const proto::Task& task, const mr::internal::Define& define, int fd) {
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  Progress progress;
  proto::Report outcome;
  {
    const std::jthread reporter(SendProgressUntil, fd, std::cref(progress));
    outcome = RunTask(task, define, progress);
  }
  std::fflush(nullptr);  // What job code printed belongs in the log before the attempt ends.
  return Send(fd, outcome) && outcome.has_result() ? 0 : 1;
}

int RunAndPrint(const proto::Task& task, const mr::internal::Define& define) {
  Progress progress;
  const proto::Report outcome = RunTaskUnguarded(task, define, progress);
  if (outcome.has_failure()) {
    std::fprintf(stderr, "the attempt failed: %s\n", outcome.failure().message().c_str());
    return 1;
  }
  std::fprintf(stderr, "the attempt succeeded\n");
  for (const proto::Counter& counter : outcome.result().counters()) {
    std::fprintf(stderr, "  %s %s\n", counter.name().c_str(),
                 std::to_string(counter.value()).c_str());
  }
  return 0;
}

}  // namespace
}  // namespace millrace

int mr::internal::RunExecutable(int argc, char** argv, const Define& define) {
  const auto has = [&](int place, std::string_view flag) { return argv[place] == flag; };
  if ((argc != 3 && argc != 5) || !has(1, "--task") || (argc == 5 && !has(3, "--report-fd"))) {
    std::fprintf(stderr,
                 "This is a Millrace job. Run it with\n  mrctl run %s --input PATH --output DIR\n",
                 argv[0]);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Or a crash would lose what job code has printed.
  millrace::proto::Task task;
  if (const millrace::UniqueFd file(open(argv[2], O_RDONLY | O_CLOEXEC));
      !file || !task.ParseFromFileDescriptor(file.get())) {
    std::fprintf(stderr, "cannot read a task from %s\n", argv[2]);
    return 2;
  }
  return argc == 5 ? millrace::RunAndReport(task, define, std::atoi(argv[4]))
                   : millrace::RunAndPrint(task, define);
}
