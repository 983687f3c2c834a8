#include "master/scheduler/job/tasks.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "master/limits.h"
#include "master/scheduler/job/round_status.h"
#include "master/scheduler/job/saving.h"
#include "master/scheduler/job/shown_request.h"

namespace millrace {
namespace {

// What the status shows of a task: its records, and their bytes.
std::pair<uint64_t, uint64_t> AmountOf(const proto::Result& result, bool is_output) {
  if (!is_output) return {result.emitted_records(), result.record_bytes()};
  const auto written =
      std::ranges::find(result.counters(), "output_records", &proto::Counter::name);
  uint64_t bytes = 0;
  for (const proto::OutputFile& file : result.files()) bytes += file.size_bytes();
  return {written == result.counters().end() ? 0 : written->value(), bytes};
}

}  // namespace

JobTasks::JobTasks(std::shared_ptr<const JobSpec> spec)
    : spec_(std::move(spec)),
      request_(ShowRequest(*spec_)),
      plan_work_(MakePlanWork(spec_->input)),
      graph_(spec_->input) {}

bool JobTasks::ReadsRuns(StageId id) const {
  return id.kind != StageKind::kPlan && id.kind != StageKind::kCut &&
         !graph_[id.round].reads_input();
}

std::span<const uint32_t> JobTasks::SourcesOf(TaskId id) const {
  if (!ReadsRuns(id.stage_id()) || !(*this)[id].saved_by.empty()) return {};
  const auto& sources = graph_[id.round].spec.sources();
  return {sources.data(), static_cast<size_t>(sources.size())};
}

uint32_t JobTasks::PartitionOf(TaskId id) const {
  if (id.stage != StageKind::kSample) return id.index;
  const Round& round = graph_[id.round];
  return SampledPartition(id.index, round.samples.size(), round.tasks.size());
}

bool JobTasks::Differs(const AttemptRecord& winner) const {
  const proto::Result& result = *winner.result;
  const Task& task = (*this)[winner.task];
  return MakesRuns(winner.task) && winner.task.round < graph_.frontier() && !result.is_restored() &&
         (task.digest != result.digest() || !AreEqual(task.totals, result.totals()));
}

absl::Status JobTasks::Accept(const AttemptRecord& winner) {
  const proto::Result& result = *winner.result;
  const TaskId id = winner.task;
  if (Differs(winner)) RollBack(id.round);
  if (id.stage != StageKind::kSample) tally_.AddWarnings(result);
  stage(id.stage_id()).Finish(id.index);

  absl::Status accepted;
  if (id.stage == StageKind::kPlan) {
    accepted = AcceptPlan(result.plan(), winner.ended);
  } else if (id.stage == StageKind::kSample) {
    accepted = AcceptSample(id, result.sample());
  } else if (id.stage == StageKind::kCut) {
    graph_[id.round].cut_points = result.cut_points();
    samples_.clear();
    sample_bytes_ = 0;
  } else if (!result.is_restored()) {
    accepted = AcceptWork(winner);
  }
  (*this)[id].winner = winner.id;
  RETURN_IF_ERROR(accepted);

  if (!graph_.IsFrontierMade()) return absl::OkStatus();
  // The checks are judged once, and a map that runs again then finds none.
  if (const auto failure = std::exchange(checks_, {}).FirstFailure()) {
    return absl::InvalidArgumentError(*failure);
  }
  RETURN_IF_ERROR(graph_.Advance(winner.ended));
  return CurrentStage() ? absl::OkStatus() : tally_.CheckTotalsFit();
}

void JobTasks::RollBack(uint32_t round) {
  for (uint32_t later = round + 1; later < graph_.size(); ++later) {
    Stage& tasks = graph_[later].tasks;
    for (uint32_t index = 0; index < tasks.size(); ++index) tally_.Withdraw(tasks[index].counts);
  }
  graph_.RollBack(round);
  samples_.clear();
  sample_bytes_ = 0;
  checks_ = {};
}

void JobTasks::ReopenWriter(uint32_t index) {
  Stage& writers = stage(WritingStage());
  tally_.Withdraw(writers[index].counts);
  writers.Reopen(index);
}

absl::Status JobTasks::AcceptPlan(const proto::Plan& plan, Time now) {
  surveys_.insert(surveys_.end(), plan.surveys().begin(), plan.surveys().end());
  table_ = plan.table();
  return graph_.Extend(GraphOf(plan), now);
}

absl::Status JobTasks::AcceptSample(TaskId id, const std::string& sample) {
  sample_bytes_ += sample.size();
  if (sample_bytes_ > kMaxTaskBytes) {
    return absl::ResourceExhaustedError(
        fmt::format("the sampled keys take more than {} MiB; use shorter keys or fewer reducers",
                    kMaxTaskBytes / kMiB));
  }
  samples_.resize(graph_[id.round].samples.size());
  samples_[id.index] = sample;
  return absl::OkStatus();
}

// Of a map or a reducer that ran job code.
absl::Status JobTasks::AcceptWork(const AttemptRecord& winner) {
  const proto::Result& result = *winner.result;
  Round& round = graph_[winner.task.round];
  Task& task = round.tasks[winner.task.index];
  NoteSaving(graph_, winner);
  if (task.winner.empty()) {
    ++round.won_tasks;
    round.last_end = winner.ended;
    // These tell of the input, which is pinned, so a map that runs again has nothing to add.
    tally_.AddBadRecords(winner.task, result);
    checks_.Add(result);
  }
  task.files.clear();
  for (const proto::OutputFile& file : result.files()) {
    task.files.push_back({file.name(), file.size_bytes(), file.pending()});
  }
  task.empty_part = result.empty_part();
  task.named_files = result.named_files();
  task.digest = result.digest();
  task.totals = result.totals();
  const auto [records, bytes] = AmountOf(result, round.spec.is_output());
  round.records += records - std::exchange(task.records, records);
  round.record_bytes += bytes - std::exchange(task.record_bytes, bytes);
  tally_.Replace(task.counts, result);
  return tally_.CheckLimits(spec_->submission.settings().max_bad_records());
}

std::vector<Part> JobTasks::MakeParts() const {
  const std::vector<Task>& writers = stage(WritingStage()).tasks();
  const bool named_files = std::ranges::any_of(writers, &Task::named_files);
  std::vector<Part> parts;
  parts.reserve(writers.size());
  for (const Task& task : writers) {
    parts.push_back({task.winner, named_files ? task.empty_part : "", task.files});
  }
  return parts;
}

std::string JobTasks::Describe(TaskId id) const {
  std::vector<std::string> facts;
  if (id.stage != StageKind::kPlan && id.stage != StageKind::kReduce && !graph_.HasOneRound()) {
    facts.push_back("round " + graph_[id.round].spec.name());
  }
  const Split& split = (*this)[id].split;
  if (!split.spans.empty()) facts.push_back(DescribeSplit(spec_->input, split));
  return facts.empty() ? id.Name() : fmt::format("{} ({})", id.Name(), absl::StrJoin(facts, ", "));
}

proto::JobStatus JobTasks::MakeStatus(Time now) const {
  proto::JobStatus status = request_;
  *status.mutable_maps() = CountMaps(graph_);
  status.mutable_reduces();
  if (const Round* output = graph_.output(); output != nullptr && !output->reads_input()) {
    *status.mutable_reduces() = CountTasks(output->tasks, output->tasks.finished());
  }
  ShowRounds(graph_, now, status);
  tally_.Report(status);
  if (!CurrentStage()) *status.mutable_table() = table_;
  return status;
}

}  // namespace millrace
