#include "client/report/job_report.h"

#include <absl/time/time.h>

#include <algorithm>
#include <map>

#include "client/report/console.h"
#include "common/text/text.h"
#include "proto/job_state.h"

namespace millrace {
namespace {

double Fraction(const proto::TaskCount& tasks) {
  return tasks.fraction() > 0 ? std::min(tasks.fraction(), 1.0) : 0;
}

std::string StageProgress(std::string_view stage, const proto::TaskCount& tasks) {
  return fmt::format("{} {}% ({}/{})", stage, PercentDone(tasks), tasks.done(), tasks.total());
}

// The round that runs, or else the last. A loop may yet add more. REQUIRES: the job lists rounds.
const proto::RoundStatus& CurrentRound(const proto::JobStatus& job) {
  const auto running = std::ranges::find_if(job.rounds(), [](const proto::RoundStatus& round) {
    return round.state() == "running" || round.state() == "redoing";
  });
  return running != job.rounds().end() ? *running : *job.rounds().rbegin();
}

std::string Progress(const proto::JobStatus& job) {
  if (!job.rounds().empty()) {
    const proto::RoundStatus& round = CurrentRound(job);
    return fmt::format("{}round {} of {}{}: {}", round.state() == "redoing" ? "redoing " : "",
                       round.number(), job.rounds().rbegin()->number(),
                       job.more_rounds_follow() ? " or more" : "",
                       StageProgress(Printable(round.name()), round.tasks()));
  }
  if (job.maps().total() == 0 && job.reduces().total() == 0) return StateName(job.state());
  const std::string maps = StageProgress("map", job.maps());
  return job.reduces().total() == 0 ? maps : maps + "  " + StageProgress("reduce", job.reduces());
}

std::string ProgressBar(const proto::JobStatus& job) {
  constexpr int kWidth = 24;
  const double maps = Fraction(job.maps());
  double whole = job.reduces().total() == 0 ? maps : (maps + Fraction(job.reduces())) / 2;
  if (!job.rounds().empty()) {
    const proto::RoundStatus& round = CurrentRound(job);
    whole = (round.number() - 1 + Fraction(round.tasks())) / job.rounds().rbegin()->number();
  }
  return fmt::format("[{:<{}}]", std::string(static_cast<size_t>(whole * kWidth), '='), kWidth);
}

int64_t CounterValue(const proto::JobStatus& job, std::string_view name) {
  const auto found = std::ranges::find(job.counters(), name, &proto::Counter::name);
  return found == job.counters().end() ? 0 : found->value();
}

// A counter named GROUP,NAME is listed under its group, after those that have none.
std::string CounterLines(const proto::JobStatus& job) {
  std::map<std::string, std::string> groups;
  for (const proto::Counter& counter : job.counters()) {
    const std::string name = Printable(counter.name());
    const size_t comma = name.find(',');
    if (comma == std::string::npos) {
      groups[""] += fmt::format("\n{}={}", name, counter.value());
    } else {
      groups["\n" + name.substr(0, comma) + ":"] +=
          fmt::format("\n  {}={}", name.substr(comma + 1), counter.value());
    }
  }
  std::string text;
  for (const auto& [heading, lines] : groups) text += heading + lines;
  return text;
}

}  // namespace

std::string StateName(proto::JobState state) {
  switch (state) {
    case proto::JOB_STATE_QUEUED:
      return "queued";
    case proto::JOB_STATE_RUNNING:
      return "running";
    case proto::JOB_STATE_SUCCEEDED:
      return "succeeded";
    case proto::JOB_STATE_CANCELLED:
      return "cancelled";
    default:
      return "failed";
  }
}

std::string DoneOfTotal(const proto::TaskCount& tasks) {
  return fmt::format("{}/{}", tasks.done(), tasks.total());
}

int PercentDone(const proto::TaskCount& tasks) { return static_cast<int>(100 * Fraction(tasks)); }

std::string ProgressLine(const proto::JobStatus& job) {
  return ProgressBar(job) + " " + Progress(job);
}

std::string FormatUnixMillis(int64_t time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixMillis(time), absl::UTCTimeZone());
}

std::string Summary(const proto::JobStatus& job) {
  std::string text = fmt::format("job {} ({}) {} after {:.2f} s", job.id(), Printable(job.name()),
                                 StateName(job.state()), job.seconds());
  if (!job.error().empty()) text += fmt::format(": {}", Trimmed(job.error()));
  if (HasEnded(job) && job.state() != proto::JOB_STATE_SUCCEEDED) return text;

  text += "\n" + Progress(job);
  if (!job.waiting_for().empty()) text += "\nwaiting: " + Printable(job.waiting_for());
  text += CounterLines(job);
  if (!job.totals().empty()) text += "\ntotals:";
  for (const proto::Param& total : job.totals()) {
    text += Printable(fmt::format("{}={}", total.name(), total.value())).insert(0, "\n  ");
  }
  return text + "\noutput: " + Printable(job.output());
}

std::vector<std::string> Remarks(const proto::JobStatus& job, int first) {
  std::vector<std::string> lines;
  for (int i = first; i < job.warnings_size(); ++i) {
    lines.push_back("warning: " + Printable(job.warnings(i)));
  }
  if (!HasEnded(job) || job.bad_records().empty()) return lines;
  for (const proto::BadRecord& record : job.bad_records()) {
    lines.push_back(Printable(fmt::format("bad record: {}, line {}: {}: {}", record.path(),
                                          record.line(), record.why(), record.text())));
  }
  const int64_t unshown = CounterValue(job, "bad_records") - job.bad_records_size();
  if (unshown > 0) lines.push_back(fmt::format("bad records not shown: {}", unshown));
  return lines;
}

std::string LogHeading(const proto::AttemptLog& log) {
  const std::string_view outcome = log.outcome();
  return fmt::format("==> {}, attempt {} on worker {}: {}", log.task(), log.attempt_id(),
                     log.worker_id(), outcome.substr(0, outcome.find('\n')));
}

std::string FormatAttemptLog(const proto::AttemptLog& log) {
  return LogHeading(log) + "\n" + log.text();
}

JobReporter::JobReporter(bool quiet, std::string replay_arguments)
    : quiet_(quiet), replay_arguments_(std::move(replay_arguments)) {}

void JobReporter::Update(const proto::JobStatus& job) {
  if (HasEnded(job)) return;
  PrintRemarks(job);
  if (quiet_) return;
  if (job.waiting_for() != std::exchange(waiting_for_, job.waiting_for()) &&
      !waiting_for_.empty()) {
    PrintNote("waiting: " + Printable(waiting_for_));
  }
  PrintProgress(job);
}

void JobReporter::Finish(const proto::JobStatus& job, bool output_follows) {
  PrintRemarks(job);
  if (output_follows && !quiet_ && HasLiveLine()) DrawLiveLine("");
  if ((!quiet_ && !output_follows) || job.state() != proto::JOB_STATE_SUCCEEDED)
    PrintNote(Summary(job));
  if (!job.crashed_task().empty() && !replay_arguments_.empty()) {
    PrintNote(fmt::format("To run that task under a debugger:\n  mrctl replay {} {}",
                          job.crashed_task(), replay_arguments_));
  }
}

void JobReporter::PrintRemarks(const proto::JobStatus& job) {
  for (const std::string& line : Remarks(job, warnings_shown_)) PrintNote(line);
  warnings_shown_ = std::max(warnings_shown_, job.warnings_size());
}

void JobReporter::PrintProgress(const proto::JobStatus& job) {
  if (HasLiveLine()) return DrawLiveLine(ProgressLine(job));
  const std::string progress = Progress(job);
  const auto now = std::chrono::steady_clock::now();
  if (job.maps().total() == 0 || progress == progress_ || now < next_plain_line_) return;
  PrintNote(progress_ = progress);
  next_plain_line_ = now + std::chrono::seconds(1);
}

}  // namespace millrace
