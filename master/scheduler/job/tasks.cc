#include "master/scheduler/job/tasks.h"

#include <algorithm>

#include "master/limits.h"
#include "master/scheduler/job/shown_request.h"

namespace millrace {
namespace {

proto::TaskCount CountTasks(const Stage& stage, uint32_t done) {
  double work = done;
  for (const uint32_t index : stage.running()) {
    work +=
        std::ranges::max_element(stage[index].attempts, {}, &RunningAttempt::fraction)->fraction;
  }
  proto::TaskCount count;
  count.set_done(done);
  count.set_total(stage.size());
  if (stage.size() > 0) count.set_fraction(std::min(1.0, work / stage.size()));
  return count;
}

}  // namespace

JobTasks::JobTasks(std::shared_ptr<const JobSpec> spec)
    : spec_(std::move(spec)), request_(ShowRequest(*spec_)) {
  stage(StageKind::kPlan).Fill(std::vector<Split>(1));
}

std::optional<StageKind> JobTasks::CurrentStage() const {
  for (const StageKind kind : {StageKind::kPlan, StageKind::kSample, StageKind::kCut,
                               StageKind::kMap, StageKind::kReduce}) {
    if (!stage(kind).IsComplete() && (kind != StageKind::kMap || NeedsMaps())) return kind;
  }
  return std::nullopt;
}

absl::Status JobTasks::Accept(const AttemptRecord& winner) {
  const proto::Result& result = *winner.result;
  const auto [kind, index] = winner.task;
  Task& won = (*this)[winner.task];
  // These tell of the input, which is pinned, so a map that runs again has nothing to add.
  if (won.winner.empty() && kind == StageKind::kMap) {
    tally_.AddBadRecords(index, result);
    checks_.Add(result);
  }
  if (kind != StageKind::kSample) tally_.AddWarnings(result);
  won.winner = winner.id;
  won.files.clear();
  for (const proto::OutputFile& file : result.files()) {
    won.files.push_back({file.name(), file.size_bytes()});
  }
  won.empty_part = result.empty_part();
  won.named_files = result.named_files();
  stage(kind).Finish(index);

  if (kind == StageKind::kPlan) return AcceptPlan(result.plan());
  if (kind == StageKind::kSample) return AcceptSample(index, result.sample());
  if (kind != StageKind::kCut) return AcceptCounts(winner.task, result);
  cut_points_ = result.cut_points();
  samples_.clear();
  return absl::OkStatus();
}

void JobTasks::ReopenWriter(uint32_t index) {
  Stage& writers = stage(WritingStage());
  tally_.Withdraw(writers[index].counts);
  writers.Reopen(index);
}

void JobTasks::RestoreWinners(const std::vector<AttemptRecord>& attempts) {
  for (const AttemptRecord& record : attempts) {
    if (record.outcome != Outcome::kWon) continue;
    if ((*this)[record.task].finished) stage(record.task.stage).Reopen(record.task.index);
    Accept(record).IgnoreError();
  }
}

absl::Status JobTasks::AcceptPlan(const proto::Plan& plan) {
  if (plan.reducers() > kMaxReducers) {
    return absl::ResourceExhaustedError(fmt::format(
        "the job wants {} reducers, and the limit is {}", plan.reducers(), kMaxReducers));
  }
  ASSIGN_OR_RETURN(std::vector<Split> map_splits, MakeMapSplits(spec_->input, plan));
  ASSIGN_OR_RETURN(std::vector<Split> sample_splits, MakeSampleSplits(spec_->input, plan));
  surveys_.assign(plan.surveys().begin(), plan.surveys().end());
  table_ = plan.table();
  samples_.resize(sample_splits.size());
  stage(StageKind::kSample).Fill(std::move(sample_splits));
  stage(StageKind::kCut).Fill(std::vector<Split>(samples_.empty() ? 0 : 1));
  maps().Fill(std::move(map_splits));
  reduces().Fill(std::vector<Split>(plan.reducers()));
  return absl::OkStatus();
}

absl::Status JobTasks::AcceptSample(uint32_t index, const std::string& sample) {
  sample_bytes_ += sample.size();
  if (sample_bytes_ > kMaxTaskBytes) {
    return absl::ResourceExhaustedError(
        fmt::format("the sampled keys take more than {} MiB; use shorter keys or fewer reducers",
                    kMaxTaskBytes / kMiB));
  }
  samples_[index] = sample;
  return absl::OkStatus();
}

absl::Status JobTasks::AcceptCounts(TaskId id, const proto::Result& result) {
  tally_.Replace((*this)[id].counts, result);
  RETURN_IF_ERROR(tally_.CheckLimits(spec_->submission.settings().max_bad_records()));
  if (id.stage == StageKind::kMap && maps().IsComplete()) {
    // The checks are judged once, and a map that runs again then finds none.
    if (const auto failure = std::exchange(checks_, {}).FirstFailure()) {
      return absl::InvalidArgumentError(*failure);
    }
  }
  return CurrentStage() ? absl::OkStatus() : tally_.CheckTotalsFit();
}

proto::Task JobTasks::MakeTask(const AttemptRecord& attempt) const {
  const Input& input = spec_->input;
  const Split& split = (*this)[attempt.task].split;
  proto::Task work;
  work.set_protocol(kTaskProtocol);
  work.set_index(attempt.task.index);
  work.set_attempt_id(attempt.id);
  work.set_attempt_number(attempt.number);
  work.set_reducers(reduces().size());
  work.set_maps(maps().size());
  work.mutable_surveys()->Add(surveys_.begin(), surveys_.end());
  if (attempt.task.stage >= StageKind::kMap && !MakesRuns(attempt.task)) {
    work.set_output_dir(spec_->attempts_dir + "/" + attempt.id);
  }
  switch (attempt.task.stage) {
    case StageKind::kPlan:
      if (spec_->submission.plan_reads_files()) *work.mutable_plan() = input;
      work.mutable_plan()->set_input_bytes(input.input_bytes());
      work.mutable_plan()->set_input_files(input.input_files());
      break;
    case StageKind::kSample:
      AddPieces(input, split, *work.mutable_sample()->mutable_pieces());
      break;
    case StageKind::kCut:
      work.mutable_cut()->mutable_samples()->Add(samples_.begin(), samples_.end());
      break;
    case StageKind::kMap:
      AddPieces(input, split, *work.mutable_map()->mutable_pieces());
      work.mutable_map()->set_describe_bad_records(tally_.WantsBadRecords(attempt.task.index));
      break;
    case StageKind::kReduce:
      work.mutable_reduce();
      break;
  }
  return work;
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
  const Split& split = (*this)[id].split;
  if (split.spans.empty()) return id.Name();
  return fmt::format("{} ({})", id.Name(), DescribeSplit(spec_->input, split));
}

proto::JobStatus JobTasks::MakeStatus() const {
  proto::JobStatus status = request_;
  *status.mutable_maps() = CountTasks(maps(), NeedsMaps() ? maps().finished() : maps().size());
  *status.mutable_reduces() = CountTasks(reduces(), reduces().finished());
  tally_.Report(status);
  if (!CurrentStage()) *status.mutable_table() = table_;
  return status;
}

}  // namespace millrace
