#include "client/report/job_details.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "client/report/job_report.h"
#include "client/report/table.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "proto/usage_json.h"

namespace millrace {
namespace {

constexpr size_t kRunningAttemptsShown = 10;
constexpr size_t kLogLinesShown = 3;

// Any process has a peak, so without one nothing has been reported.
bool IsKnown(const proto::Usage& usage) { return usage.peak_memory_bytes() > 0; }

// CPU seconds, peak memory, spilled and shuffled.
TableRow UsageCells(const proto::Usage& usage) {
  if (!IsKnown(usage)) return {"-", "-", "-", "-"};
  return {fmt::format("{:.2f}", CpuSeconds(usage)), FormatSize(usage.peak_memory_bytes()),
          FormatSize(usage.spilled_bytes()), FormatSize(usage.shuffled_bytes())};
}

void AddRunningAttempt(const proto::AttemptStatus& attempt, std::vector<std::string>& lines) {
  const proto::Progress& progress = attempt.progress();
  lines.push_back(
      Printable(fmt::format("running: {} on {} for {:.1f} s, {:.0f}%{}{}", attempt.id(),
                            attempt.address(), attempt.seconds(), 100 * progress.fraction(),
                            progress.status().empty() ? "" : ": ", progress.status())));
  for (const proto::Counter& counter : progress.counters()) {
    lines.push_back(fmt::format("  {}: {}", Printable(counter.name()), counter.value()));
  }
  const std::vector<std::string> printed = absl::StrSplit(attempt.log(), '\n', absl::SkipEmpty());
  for (size_t i = printed.size() - std::min(printed.size(), kLogLinesShown); i < printed.size();
       ++i) {
    lines.push_back("  | " + Printable(printed[i]));
  }
}

}  // namespace

std::vector<std::string> JobDetails(const proto::JobStatus& job) {
  std::vector<std::string> lines;
  for (const std::string& input : job.inputs()) lines.push_back("input: " + Printable(input));
  if (!job.inputs().empty()) {
    lines.push_back(fmt::format("input size: {} in {} file{}", FormatSize(job.input_bytes()),
                                job.input_files(), job.input_files() == 1 ? "" : "s"));
  }
  for (const proto::Param& param : job.params()) {
    lines.push_back(Printable(fmt::format("parameter {}: {}", param.name(), param.value())));
  }
  lines.push_back(fmt::format(
      "submitted: {}{}{}, with priority {}", FormatUnixMillis(job.submitted_unix_ms()),
      job.submitter().empty() ? "" : " by ", Printable(job.submitter()), job.priority()));
  if (IsKnown(job.usage())) {
    const TableRow used = UsageCells(job.usage());
    lines.push_back(fmt::format("used: {} CPU s, {} at an attempt's peak, {} spilled, {} shuffled",
                                used[0], used[1], used[2], used[3]));
  }
  return lines;
}

std::vector<std::string> RunningAttemptLines(const std::vector<proto::AttemptStatus>& attempts) {
  std::vector<std::string> lines;
  size_t running = 0;
  for (const proto::AttemptStatus& attempt : attempts) {
    if (attempt.outcome() == "running" && ++running <= kRunningAttemptsShown) {
      AddRunningAttempt(attempt, lines);
    }
  }
  if (running > kRunningAttemptsShown) {
    lines.push_back(
        fmt::format("running: {} more, which --json shows", running - kRunningAttemptsShown));
  }
  return lines;
}

std::string RoundTable(const proto::JobStatus& job) {
  constexpr int kFirstShown = 20, kShownBefore = 20, kShownAfter = 10;
  const auto& rounds = job.rounds();
  const auto is_done = [](const proto::RoundStatus& round) { return round.state() == "done"; };
  const auto done = std::ranges::count_if(rounds, is_done);
  std::vector<TableRow> rows = {
      {"ROUND", "STATE", "TASKS", "SECONDS", "RECORDS", "SIZE", "READS", "NAME"}};
  for (int i = 0; i < rounds.size(); ++i) {
    const proto::RoundStatus& round = rounds[i];
    if (i >= kFirstShown && (i < done - kShownBefore || i > done + kShownAfter)) {
      if (rows.back()[0] != "...") rows.push_back({"..."});
      continue;
    }
    std::string reads = absl::StrJoin(round.sources(), ",");
    if (reads.empty())
      reads = round.inputs().empty() ? "input" : absl::StrJoin(round.inputs(), ",");
    rows.push_back({std::to_string(round.number()), round.state(), DoneOfTotal(round.tasks()),
                    fmt::format("{:.2f}", round.seconds()), std::to_string(round.records()),
                    FormatSize(round.size_bytes()), reads, round.name()});
  }
  return FormatTable(rows);
}

std::string AttemptTable(const std::vector<proto::AttemptStatus>& attempts) {
  std::vector<TableRow> rows = {
      {"ATTEMPT", "WORKER", "OUTCOME", "SECONDS", "CPU", "MEMORY", "SPILLED", "SHUFFLED", "WHY"}};
  for (const proto::AttemptStatus& attempt : attempts) {
    TableRow row = {attempt.id(), attempt.address(), attempt.outcome(),
                    fmt::format("{:.2f}", attempt.seconds())};
    std::ranges::move(UsageCells(attempt.usage()), std::back_inserter(row));
    if (!attempt.why().empty()) row.push_back(attempt.why());
    rows.push_back(std::move(row));
  }
  return FormatTable(rows);
}

}  // namespace millrace
