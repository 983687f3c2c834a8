#include "client/request/describe.h"

#include <fcntl.h>

#include "client/process/child.h"
#include "client/request/places.h"
#include "common/frame.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace millrace {
namespace {

using std::chrono::milliseconds;

constexpr int kReportFd = 3;
constexpr size_t kPrintedBytesShown = 1000;

struct Answer {
  std::optional<proto::Report> outcome;
  std::string printed;  // The end of its standard output and error.
  bool timed_out = false;
};

milliseconds Patience(const JobRequest& request) {
  constexpr uint64_t kMostMs = 10'000;
  const uint64_t task_timeout_ms = request.submission.task_timeout_ms();
  return milliseconds(task_timeout_ms == 0 ? kMostMs : std::min(kMostMs, task_timeout_ms));
}

absl::Status WriteTask(const Path& file, const JobRequest& request, Checks checks) {
  proto::Task task;
  task.set_protocol(kTaskProtocol);
  *task.mutable_settings() = request.submission.settings();
  task.mutable_describe()->set_skip_checks(checks == Checks::kSkip);
  return WriteFile(file, task.SerializeAsString());
}

absl::Status LinkSideFiles(const Path& folder, const std::vector<LocalFile>& files) {
  RETURN_IF_ERROR(MakeFolders(folder));
  for (const LocalFile& file : files) {
    const Path link = folder / file.name;
    if (symlink(std::filesystem::absolute(file.path).c_str(), link.c_str()) != 0) {
      return ErrnoError("make", link.native());
    }
  }
  return absl::OkStatus();
}

// Takes the whole frames off `bytes`.
std::optional<proto::Report> TakeOutcome(std::string& bytes) {
  std::string_view rest = bytes;
  while (const std::optional<std::string_view> frame = TakeFrame(rest)) {
    proto::Report report;
    if (!report.ParseFromString(std::string(*frame))) continue;
    if (report.has_result() || report.has_failure()) return report;
  }
  bytes.erase(0, bytes.size() - rest.size());
  return std::nullopt;
}

Answer Listen(int reports, int printed, Deadline deadline, const std::stop_token& stop) {
  Pipe stopped;
  const std::stop_callback on_stop(stop, [&] { stopped.write_end.Reset(); });
  Answer answer;
  std::string frames;
  while (!answer.outcome && frames.size() <= kMaxMessageBytes && (reports >= 0 || printed >= 0)) {
    const auto ready = AwaitReadable({stopped.read_end.get(), reports, printed}, deadline);
    answer.timed_out = !ready;
    if (!ready || ready == 0) break;
    if (ready == 1) {
      if (!ReadSome(reports, frames)) reports = -1;
      answer.outcome = TakeOutcome(frames);
    } else {
      if (!ReadSome(printed, answer.printed)) printed = -1;
      answer.printed.erase(
          0, std::max(answer.printed.size(), kPrintedBytesShown) - kPrintedBytesShown);
    }
  }
  return answer;
}

absl::Status NoAnswerError(const JobRequest& request, const Answer& answer, int wait_status) {
  const std::string ending = answer.timed_out
                                 ? "gave no answer within " + FormatDuration(Patience(request))
                                 : DescribeEnd(wait_status);
  std::string message = fmt::format(
      "{} is not a Millrace job, or fails before its tasks start: asked for its parameters, it {}",
      request.job, ending);
  if (const std::string_view printed = Trimmed(answer.printed); !printed.empty()) {
    message += fmt::format(". It printed:\n{}", printed);
  }
  return absl::InvalidArgumentError(message);
}

}  // namespace

absl::StatusOr<proto::Description> DescribeJob(const Path& executable, const JobRequest& request,
                                               Checks checks, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Make());
  const Path task_file = scratch.path() / "task";
  const Path folder = scratch.path() / "files";
  RETURN_IF_ERROR(WriteTask(task_file, request, checks));
  RETURN_IF_ERROR(LinkSideFiles(folder, request.files));

  ASSIGN_OR_RETURN(const UniqueFd nothing, OpenFile("/dev/null", O_RDONLY));
  Pipe reports;
  Pipe printed;
  const Launch launch = {
      .command = {executable, "--task", task_file, "--report-fd", std::to_string(kReportFd)},
      .folder = folder,
      .descriptors = {{STDIN_FILENO, nothing.get()},
                      {STDOUT_FILENO, printed.write_end.get()},
                      {STDERR_FILENO, printed.write_end.get()},
                      {kReportFd, reports.write_end.get()}}};
  ASSIGN_OR_RETURN(Child child, Child::Start(launch));
  reports.write_end.Reset();
  printed.write_end.Reset();

  const Answer answer =
      Listen(reports.read_end.get(), printed.read_end.get(), After(Patience(request)), stop);
  const int wait_status = child.KillAndWait();
  if (stop.stop_requested()) return absl::CancelledError("interrupted");
  if (!answer.outcome) return NoAnswerError(request, answer, wait_status);
  if (answer.outcome->has_failure()) {
    return absl::InvalidArgumentError(answer.outcome->failure().message());
  }
  return answer.outcome->result().description();
}

}  // namespace millrace
