#include "client/cluster/run_job.h"

#include <cstdlib>
#include <future>

#include "client/cluster/private_cluster.h"
#include "client/cluster/shared_folder.h"
#include "client/pipes/piped_job.h"
#include "client/process/interrupt.h"
#include "client/report/console.h"
#include "client/report/job_report.h"
#include "client/report/json.h"
#include "client/report/status_feed.h"
#include "client/request/job_flags.h"
#include "proto/job_state.h"

namespace millrace {
namespace {

constexpr uint32_t kMaxPrivateWorkers = 256;

// One job on its way through one cluster.
class JobRun {
 public:
  JobRun(const JobRequest& request, const RunOptions& options)
      : options_(options),
        prints_output_(request.prints_output()),
        stop_(CatchInterrupts()),
        reporter_(options.quiet, ReplayArguments(request)),
        packaging_(std::async(std::launch::async, PackageJob, request, stop_.get_token())) {
    if (const auto fd = static_cast<int>(options.status_fd)) {
      feed_.emplace(fd);
      StopWhenUnread(fd, stop_);
    }
  }

  JobOutcome Run() {
    absl::StatusOr<MasterClient> master = Connect();
    absl::StatusOr<JobPackage> package = packaging_.get();
    if (!package.ok()) return Refused(package.status());
    if (!master.ok()) return Refused(master.status());
    if (const auto shared = FindSharedFolder(); shared && shared->token == master->token()) {
      const absl::Status relocated = Relocate(*shared, *package);
      if (!relocated.ok()) return Refused(relocated);
    }

    for (const auto& [sha256, source] : package->sources) {
      if (cluster_ && !stop_.stop_requested()) cluster_->Stock(sha256, source, started_);
    }

    PipedJob pipes(*master);
    if (const absl::Status prepared = pipes.Prepare(*package, stop_.get_token()); !prepared.ok()) {
      return Refused(prepared);
    }
    const absl::StatusOr<proto::JobStatus> job = master->Submit(*package, stop_.get_token());
    if (!job.ok()) return Refused(job.status());
    if (options_.detach && !cluster_ && !stop_.stop_requested()) {
      pipes.LeaveToMaster();
      PrintResult(options_.json ? ToJson(*job) : job->id());
      return {JobOutcome::kSucceeded};
    }
    if (!options_.quiet && !cluster_) PrintNote("submitted job " + job->id());
    return Follow(*master, job->id(), pipes);
  }

 private:
  absl::StatusOr<MasterClient> Connect() {
    if (!options_.on_private_cluster) return options_.master.Connect();
    const auto shares = ShareOut(ThisMachine(), options_.workers, options_.memory_bytes);
    ASSIGN_OR_RETURN(cluster_, PrivateCluster::Start(shares, /*hold=*/"", stop_));
    return MasterClient(cluster_->address(), cluster_->credentials());
  }

  JobOutcome Follow(MasterClient& master, const std::string& id, PipedJob& pipes) {
    const auto show = [&](proto::JobStatus job) {
      if (cluster_) job.clear_waiting_for();  // Its workers are on their way.
      pipes.RenamePipes(job);
      if (!feed_) return reporter_.Update(job);
      if (!HasEnded(job)) feed_->Send(job);
    };
    absl::StatusOr<proto::JobStatus> job = master.Watch(id, show, stop_.get_token());
    if (!job.ok() && stop_.stop_requested() && ClusterHealth().ok()) job = master.Cancel(id);
    if (!job.ok()) {
      pipes.LeaveToMaster();
      return Lost(id, job.status());
    }
    pipes.RenamePipes(*job);

    if (options_.logs) {
      const auto print = prints_output_ || options_.json ? PrintNote : PrintResult;
      const absl::Status read =
          master.ReadLogs(id, [&](const auto& log) { print(FormatAttemptLog(log)); });
      if (!read.ok()) PrintError(read);
    }
    feed_ ? feed_->Send(*job) : reporter_.Finish(*job, prints_output_);
    if (options_.json) PrintResult(ToJson(*job));
    if (!prints_output_ || job->state() != proto::JOB_STATE_SUCCEEDED) return OutcomeOf(*job);
    if (options_.keeps_output) {
      pipes.KeepOutput(stop_.get_token());
      return {JobOutcome::kSucceeded};
    }
    const absl::Status printed = pipes.PrintOutput(job->table(), stop_.get_token());
    if (printed.ok()) return {JobOutcome::kSucceeded};
    PrintError(Cause(printed));
    return {JobOutcome::kFailed};
  }

  absl::Status ClusterHealth() const { return cluster_ ? cluster_->health() : absl::OkStatus(); }

  // A private cluster's collapse is the cause of whatever went wrong after it.
  absl::Status Cause(const absl::Status& error) const {
    return ClusterHealth().ok() ? error : ClusterHealth();
  }

  JobOutcome Refused(const absl::Status& error) const {
    const absl::Status cause = Cause(error);
    PrintError(cause);
    if (absl::IsCancelled(cause)) return {JobOutcome::kFailed};
    return {JobOutcome::kRefused, cause.code()};
  }

  JobOutcome Lost(const std::string& id, const absl::Status& error) const {
    PrintError(Cause(error));
    if (!cluster_) PrintNote(fmt::format("job {0} may still run; see mrctl status {0}", id));
    return {JobOutcome::kFailed};
  }

  const RunOptions& options_;
  const bool prints_output_;
  const std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  std::stop_source stop_;
  JobReporter reporter_;
  std::optional<StatusFeed> feed_;
  std::future<absl::StatusOr<JobPackage>> packaging_;  // Runs while the cluster starts.
  std::unique_ptr<PrivateCluster> cluster_;
};

}  // namespace

Flag MasterFlags::AddFlags(Flags& flags) {
  const Flag master =
      flags.AddAddress("--master", address, "Where the master listens").Env("MR_MASTER");
  credentials.AddClientFlags(flags);
  return master;
}

absl::StatusOr<MasterClient> MasterFlags::Connect() const {
  const absl::StatusOr<Credentials> loaded = credentials.Load(IfNoToken::kLeaveEmpty);
  if (!loaded.ok()) return absl::InvalidArgumentError(loaded.status().message());

  // The folder may be left from a cluster that is gone, so its token is only tried first.
  const char* variable = std::getenv(kTokenVariable);
  const bool named = !credentials.token_file.empty() || (variable != nullptr && *variable != '\0');
  if (const auto shared = FindSharedFolder(); shared && !named) {
    Credentials found = *loaded;
    found.token = shared->token;
    MasterClient master(address, found);
    const absl::Status tried = master.TryToken();
    if (tried.ok()) return master;
    if (!absl::IsUnauthenticated(tried)) return tried;
  }
  return MasterClient(address, *loaded);
}

void RunOptions::AddReportFlags(Flags& flags) {
  flags.AddSwitch("--quiet", quiet, "Print only warnings and errors");
  flags.AddSwitch("--logs", logs, "When the job ends, show what its attempts printed");
}

void RunOptions::AddPrivateFlags(Flags& flags) {
  flags.AddNumber("--workers", workers, 1, kMaxPrivateWorkers, "Workers to share the cores among");
  flags.AddSize("--memory", memory_bytes, "Each worker's budget, its tasks included")
      .Default("half the machine's, shared out");
}

Flag RunOptions::AddStandingFlags(Flags& flags) {
  flags.AddSwitch("--detach", detach, "Print the job's id and return, without waiting");
  return master.AddFlags(flags);
}

void RunOptions::AddStatusFlag(Flags& flags) {
  flags.AddNumber("--status-fd", status_fd, 3, INT32_MAX, "Report as JSON to this pipe").Hidden();
}

int JobOutcome::ExitStatus() const {
  return kind == kSucceeded ? kExitSucceeded : kind == kFailed ? kExitFailed : kExitRefused;
}

JobOutcome RunJob(const JobRequest& request, const RunOptions& options) {
  const bool compresses = request.submission.settings().compression() != proto::COMPRESSION_NONE;
  const char* const clash = options.json     ? "--json"
                            : options.detach ? "--detach"
                            : compresses     ? "--compress"
                                             : nullptr;
  if (clash != nullptr && request.prints_output()) {
    PrintError(absl::InvalidArgumentError(fmt::format(
        "{} needs --output DIR, since without it the result goes to standard output", clash)));
    return {JobOutcome::kRefused, absl::StatusCode::kInvalidArgument};
  }
  return JobRun(request, options).Run();
}

JobOutcome OutcomeOf(const proto::JobStatus& ended_job) {
  const bool succeeded = ended_job.state() == proto::JOB_STATE_SUCCEEDED;
  return {succeeded ? JobOutcome::kSucceeded : JobOutcome::kFailed};
}

}  // namespace millrace
