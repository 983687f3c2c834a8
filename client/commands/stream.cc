// mrctl stream, which stands in for `hadoop jar hadoop-streaming.jar`.
#include <algorithm>

#include "client/cluster/run_job.h"
#include "client/commands/commands.h"
#include "client/hadoop/ship.h"
#include "client/report/console.h"
#include "client/request/job_flags.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace millrace {
namespace {

// Hadoop's statuses.
constexpr int kExitBadOption = 1;
constexpr int kExitCannotLaunch = 5;

int RefuseOption(const absl::Status& error) {
  PrintError(error);
  return kExitBadOption;
}

// Millrace's own options. They outrank Hadoop's properties.
struct OwnOptions {
  // Nothing if the job should go on; otherwise the exit status.
  std::optional<int> Parse(const hadoop::CommandLine& line) {
    Flags flags("mrctl stream",
                "Runs a Hadoop Streaming job: on the cluster that --master names, or else on a "
                "private one.");
    const Flag master = run.AddStandingFlags(flags).Default("");
    run.AddPrivateFlags(flags);
    run.AddReportFlags(flags);
    run.AddStatusFlag(flags);
    flags.AddSwitch("--overwrite", overwrite,
                    "Replace an earlier job's output, once this one has succeeded");
    flags.AddSize("--split-size", split_bytes, "Input for each map task");
    flags.AddDuration("--timeout", timeout, "Cancel the job after this long");
    // The cluster's messages name these, whichever command started the job.
    flags.AddSwitch("--recursive", recursive, "Read the inputs' subfolders too");
    flags.AddSwitch("--as-text", as_text, kAsTextHelp);
    AddEncodingFlag(flags, encoding);
    AddBadRecordsFlag(flags, *given.mutable_settings());
    AddNoBackupsFlag(flags, given);
    AddNameAndPriorityFlags(flags, given);
    flags.AddSwitch(
        "--csv", csv,
        "Give each mapper the header and then whole records, line breaks in quotes and all");
    flags.AddText("--separator", "CHARACTER", separator, "Between the cells of --csv")
        .Default("as each file shows");
    flags
        .AddText("--quotes", "true|false", quotes,
                 "Whether double quotes may enclose a cell of --csv")
        .Default("true");
    flags.AddNumber("--max-attempts", max_attempts, 1, hadoop::kMostAttempts,
                    "Tries for each task");
    flags.Add(
        "--task-timeout", "DURATION",
        [this](const std::string& text) -> absl::Status {
          ASSIGN_OR_RETURN(task_timeout, ParseDuration(text));
          return absl::OkStatus();
        },
        "End an attempt that shows no progress for this long; 0 never does");

    const bool help =
        line.Has("help") || line.Has("info") || std::ranges::count(line.own_flags, "-h") > 0;
    if (const auto status = flags.Parse(help ? Arguments{"--help"} : line.own_flags)) {
      if (help) PrintResult(hadoop::OptionsHelp());
      return *status == kExitSucceeded ? kExitSucceeded : kExitBadOption;
    }
    if ((!separator.empty() || !quotes.empty()) && !csv) {
      return RefuseOption(
          absl::InvalidArgumentError("--separator and --quotes are only for --csv"));
    }
    if (given.settings().max_bad_records() != 0 && !csv) {
      PrintNote("warning: without --csv every line goes to the mapper, so no record is bad");
    }
    run.on_private_cluster = !master.given();
    run.detach |= line.Has("background");
    if (run.on_private_cluster && run.detach) {
      return RefuseOption(absl::InvalidArgumentError(
          "--detach and -background need a standing cluster; name its master with --master"));
    }
    if (!run.on_private_cluster && (run.workers != RunOptions().workers || run.memory_bytes != 0)) {
      return RefuseOption(absl::InvalidArgumentError(
          "--workers and --memory are for a private cluster, but --master or MR_MASTER is set"));
    }
    return std::nullopt;
  }

  void ApplyTo(proto::Submission& job) const {
    job.MergeFrom(given);
    job.set_overwrite(overwrite);
    job.set_timeout_ms(timeout.count());
    if (split_bytes != 0) job.mutable_settings()->set_split_bytes(split_bytes);
    job.mutable_settings()->set_as_text(as_text);
    job.mutable_settings()->set_encoding(encoding);
    if (recursive) job.set_recursive(true);
    if (max_attempts != 0) job.set_max_attempts(max_attempts);
    if (task_timeout) job.set_task_timeout_ms(std::min<int64_t>(task_timeout->count(), UINT32_MAX));
  }

  RunOptions run;
  proto::Submission given;  // The options that fill in their fields themselves.
  bool overwrite = false;
  uint64_t split_bytes = 0;
  std::chrono::milliseconds timeout{0};
  bool recursive = false;
  bool as_text = false;
  std::string encoding;
  bool csv = false;
  std::string separator;
  std::string quotes;
  uint32_t max_attempts = 0;
  std::optional<std::chrono::milliseconds> task_timeout;
};

}  // namespace

int StreamCommand(const Arguments& arguments) {
  const absl::StatusOr<hadoop::CommandLine> line = hadoop::ParseCommandLine(arguments);
  if (!line.ok()) return RefuseOption(line.status());
  OwnOptions own;
  if (const std::optional<int> exit_status = own.Parse(*line)) return *exit_status;

  absl::StatusOr<hadoop::Translation> job = hadoop::Translate(*line);
  if (!job.ok()) return RefuseOption(job.status());
  if (const absl::Status shipped = hadoop::Ship(*job); !shipped.ok()) return RefuseOption(shipped);
  if (own.csv) job->AddArgument("csv", own.separator);
  if (!own.quotes.empty()) job->AddArgument("quotes", own.quotes);
  own.ApplyTo(job->request.submission);

  for (const std::string& warning : job->warnings) PrintNote("warning: " + Printable(warning));
  if (!own.run.quiet) {
    PrintNote(own.run.on_private_cluster
                  ? "using a private cluster on this machine"
                  : "using the cluster at " + own.run.master.address.ToString());
  }
  const JobOutcome outcome = RunJob(job->request, own.run);
  if (outcome.kind != JobOutcome::kRefused) return outcome.ExitStatus();
  return outcome.code == absl::StatusCode::kInvalidArgument ? kExitBadOption : kExitCannotLaunch;
}

}  // namespace millrace
