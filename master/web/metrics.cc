#include "master/web/metrics.h"

#include "common/version.h"
#include "proto/job_state.h"

namespace millrace {
namespace {

class Samples {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  // Adds to the sample of that name and those labels. A name that ends in _total is a counter's.
  void Add(const std::string& name, const char* help, double value, const Labels& labels = {}) {
    prometheus::MetricFamily& family = families_[name];
    family.name = "millrace_" + name;
    family.help = help;
    family.type =
        name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    auto sample = std::ranges::find(family.metric, labels, &prometheus::ClientMetric::label);
    if (sample == family.metric.end()) sample = family.metric.emplace(sample);
    sample->label = labels;
    sample->counter.value = sample->gauge.value += value;
  }

  std::vector<prometheus::MetricFamily> Take() {
    std::vector<prometheus::MetricFamily> families;
    for (auto& [name, family] : families_) families.push_back(std::move(family));
    return families;
  }

 private:
  std::map<std::string, prometheus::MetricFamily> families_;
};

void SampleTotals(const Totals& totals, Samples& samples) {
  samples.Add("store_writable", "0 while jobs wait for the master's disk.", totals.store_writable);
  samples.Add("job_seconds_total", "Time from submission to end, of ended jobs.",
              totals.job_seconds);
  for (const auto& [state, name] : {std::pair{proto::JOB_STATE_SUCCEEDED, "succeeded"},
                                    {proto::JOB_STATE_FAILED, "failed"},
                                    {proto::JOB_STATE_CANCELLED, "cancelled"}}) {
    samples.Add("jobs_ended_total", "Jobs that have ended.", totals.jobs.at(state),
                {{"state", name}});
  }
  for (size_t kind = 0; kind < kStageNames.size(); ++kind) {
    const Totals::Attempts& attempts = totals.attempts.at(kind);
    const prometheus::ClientMetric::Label stage = {"stage", std::string(kStageNames[kind])};
    samples.Add("attempt_seconds_total", "Time that ended attempts held a slot.", attempts.seconds,
                {stage});
    samples.Add("backup_attempts_total", "Backup attempts that have ended.", attempts.backups);
    for (const Outcome end : {Outcome::kWon, Outcome::kFailed, Outcome::kLost, Outcome::kStopped}) {
      samples.Add("attempts_ended_total", "Attempts that have ended.",
                  attempts.by_outcome.at(static_cast<size_t>(end)),
                  {stage, {"outcome", std::string(NameOf(end))}});
    }
  }
}

void SampleLiveJobs(Master& master, Samples& samples) {
  double queued = 0, running = 0, maps = 0, reduces = 0;
  for (const std::string& id : master.LiveJobIds()) {
    const absl::StatusOr<proto::JobStatus> job = master.StatusWithoutUsage(id);
    if (!job.ok() || HasEnded(*job)) continue;
    ++(job->state() == proto::JOB_STATE_QUEUED ? queued : running);
    maps += job->maps().total() - job->maps().done();
    reduces += job->reduces().total() - job->reduces().done();
  }
  for (const auto& [state, count] : {std::pair{"queued", queued}, {"running", running}}) {
    samples.Add("jobs", "Jobs that have not ended.", count, {{"state", state}});
  }
  for (const auto& [stage, count] : {std::pair{"map", maps}, {"reduce", reduces}}) {
    samples.Add("tasks_unfinished", "Tasks that wait or run.", count, {{"stage", stage}});
  }
}

void SampleWorkers(std::vector<WorkerView> workers, Samples& samples) {
  for (const std::string_view state : {"ready", "draining", "resting"}) {
    samples.Add("workers", "Attached workers.",
                std::ranges::count(workers, state, &WorkerView::state),
                {{"state", std::string(state)}});
  }
  workers.emplace_back();  // All zeros, so that the sums exist with no worker too.
  for (const WorkerView& worker : workers) {
    samples.Add("slots", "Slots of all workers.", worker.hello.slots());
    samples.Add("slots_busy", "Slots that run an attempt.", worker.running);
    samples.Add("memory_budget_bytes", "Memory budgets of all workers.",
                worker.hello.memory_bytes());
    samples.Add("memory_used_bytes", "Memory that all workers use.",
                worker.figures.memory_used_bytes());
    samples.Add("disk_used_bytes", "Disk that all workers use.", worker.figures.disk_used_bytes());
  }
}

}  // namespace

std::vector<prometheus::MetricFamily> CollectMetrics(Master& master) {
  Samples samples;
  samples.Add("build_info", "The master's release.", 1, {{"version", std::string(Version())}});
  SampleTotals(master.ReadTotals(), samples);
  SampleLiveJobs(master, samples);
  SampleWorkers(master.ListWorkers(), samples);
  return samples.Take();
}

}  // namespace millrace
