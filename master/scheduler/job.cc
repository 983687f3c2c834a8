#include "master/scheduler/job.h"

#include <algorithm>

#include "master/limits.h"

namespace millrace {
namespace {

proto::TaskCount CountTasks(const Stage& stage, uint32_t done) {
  double work = done;
  for (const uint32_t index : stage.running()) {
    work += std::ranges::max_element(stage.tasks()[index].attempts, {}, &RunningAttempt::fraction)
                ->fraction;
  }
  proto::TaskCount count;
  count.set_done(done);
  count.set_total(stage.size());
  if (stage.size() > 0) count.set_fraction(std::min(1.0, work / stage.size()));
  return count;
}

}  // namespace

Job::Job(std::shared_ptr<const JobSpec> job_spec) : spec(std::move(job_spec)) {
  stage(StageKind::kPlan).Fill(std::vector<Split>(1));
}

std::optional<StageKind> Job::CurrentStage() const {
  for (const StageKind step : {StageKind::kPlan, StageKind::kSample, StageKind::kCut,
                               StageKind::kMap, StageKind::kReduce}) {
    if (!stage(step).IsComplete() && (step != StageKind::kMap || NeedsMaps())) return step;
  }
  return std::nullopt;
}

uint64_t Job::BytesOf(TaskId id) const {
  return id.stage == StageKind::kReduce ? partition_bytes[id.index] : task(id).split.bytes;
}

absl::Status Job::Accept(const AttemptRecord& winner) {
  const proto::Result& result = *winner.result;
  const auto [step, index] = winner.task;
  Task& won = task(winner.task);
  // These tell of the input, which is pinned, so a map that runs again has nothing to add.
  if (won.winner.empty() && step == StageKind::kMap) {
    tally.AddBadRecords(index, result);
    checks_.Add(result);
  }
  if (step != StageKind::kSample) tally.AddWarnings(result);
  if (MakesRuns(winner.task)) log.Append(winner);
  won.winner = winner.id;
  won.digest = result.digest();
  won.files.clear();
  for (const proto::OutputFile& file : result.files()) {
    won.files.push_back({file.name(), file.size_bytes()});
  }
  won.empty_part = result.empty_part();
  won.named_files = result.named_files();
  stage(step).Finish(index);
  if (step == StageKind::kReduce) spent.Advance(reduces(), partition_bytes);

  if (step == StageKind::kPlan) return AcceptPlan(result.plan());
  if (step == StageKind::kSample) return AcceptSample(index, result.sample());
  if (step != StageKind::kCut) return AcceptCounts(winner.task, result);
  cut_points = result.cut_points();
  samples.clear();
  return absl::OkStatus();
}

absl::Status Job::AcceptPlan(const proto::Plan& plan) {
  if (plan.reducers() > kMaxReducers) {
    return absl::ResourceExhaustedError(fmt::format(
        "the job wants {} reducers, and the limit is {}", plan.reducers(), kMaxReducers));
  }
  ASSIGN_OR_RETURN(std::vector<Split> map_splits, MakeMapSplits(spec->input, plan));
  ASSIGN_OR_RETURN(std::vector<Split> sample_splits, MakeSampleSplits(spec->input, plan));
  surveys.assign(plan.surveys().begin(), plan.surveys().end());
  table = plan.table();
  samples.resize(sample_splits.size());
  partition_bytes.resize(plan.reducers());
  stage(StageKind::kSample).Fill(std::move(sample_splits));
  stage(StageKind::kCut).Fill(std::vector<Split>(samples.empty() ? 0 : 1));
  maps().Fill(std::move(map_splits));
  reduces().Fill(std::vector<Split>(plan.reducers()));
  return absl::OkStatus();
}

absl::Status Job::AcceptSample(uint32_t index, const std::string& sample) {
  sample_bytes_ += sample.size();
  if (sample_bytes_ > kMaxTaskBytes) {
    return absl::ResourceExhaustedError(
        fmt::format("the sampled keys take more than {} MiB; use shorter keys or fewer reducers",
                    kMaxTaskBytes / kMiB));
  }
  samples[index] = sample;
  return absl::OkStatus();
}

absl::Status Job::AcceptCounts(TaskId id, const proto::Result& result) {
  tally.Replace(task(id).counts, result);
  RETURN_IF_ERROR(tally.CheckLimits(submission().settings().max_bad_records()));
  if (id.stage == StageKind::kMap && maps().IsComplete()) {
    // The checks are judged once, and a map that runs again then finds none.
    if (const auto failure = std::exchange(checks_, {}).FirstFailure()) {
      return absl::InvalidArgumentError(*failure);
    }
  }
  return CurrentStage() ? absl::OkStatus() : tally.CheckTotalsFit();
}

proto::Task Job::MakeTask(const AttemptRecord& attempt) const {
  const Input& input = spec->input;
  const Split& split = task(attempt.task).split;
  proto::Task work;
  work.set_protocol(kTaskProtocol);
  work.set_index(attempt.task.index);
  work.set_attempt_id(attempt.id);
  work.set_attempt_number(attempt.number);
  work.set_reducers(reduces().size());
  work.set_maps(maps().size());
  work.mutable_surveys()->Add(surveys.begin(), surveys.end());
  if (attempt.task.stage >= StageKind::kMap && !MakesRuns(attempt.task)) {
    work.set_output_dir(spec->attempts_dir + "/" + attempt.id);
  }
  switch (attempt.task.stage) {
    case StageKind::kPlan:
      if (submission().plan_reads_files()) *work.mutable_plan() = input;
      work.mutable_plan()->set_input_bytes(input.input_bytes());
      work.mutable_plan()->set_input_files(input.input_files());
      break;
    case StageKind::kSample:
      AddPieces(input, split, *work.mutable_sample()->mutable_pieces());
      break;
    case StageKind::kCut:
      work.mutable_cut()->mutable_samples()->Add(samples.begin(), samples.end());
      break;
    case StageKind::kMap:
      AddPieces(input, split, *work.mutable_map()->mutable_pieces());
      work.mutable_map()->set_describe_bad_records(tally.WantsBadRecords(attempt.task.index));
      break;
    case StageKind::kReduce:
      work.mutable_reduce();
      break;
  }
  return work;
}

std::vector<Part> Job::MakeParts() const {
  const std::vector<Task>& writers = stage(WritingStage()).tasks();
  const bool named_files = std::ranges::any_of(writers, &Task::named_files);
  std::vector<Part> parts;
  parts.reserve(writers.size());
  for (const Task& task : writers) {
    parts.push_back({task.winner, named_files ? task.empty_part : "", task.files});
  }
  return parts;
}

std::string Job::Describe(TaskId id) const {
  const Split& split = task(id).split;
  if (split.spans.empty()) return id.Name();
  return fmt::format("{} ({})", id.Name(), DescribeSplit(spec->input, split));
}

proto::JobStatus Job::MakeStatus(Time now) const {
  using std::chrono::milliseconds;
  proto::JobStatus status;
  if (phase > Phase::kGathering) {
    status = verdict;
    status.clear_error();
    status.clear_crashed_task();
  } else {
    status.set_id(id());
    status.set_name(submission().settings().job_name());
    status.set_output(submission().settings().output());
    status.set_submitted_unix_ms(floor<milliseconds>(spec->submitted).time_since_epoch().count());
    *status.mutable_maps() = CountTasks(maps(), NeedsMaps() ? maps().finished() : maps().size());
    *status.mutable_reduces() = CountTasks(reduces(), reduces().finished());
    tally.Report(status);
    if (!CurrentStage()) *status.mutable_table() = table;
  }
  const bool queued = phase == Phase::kWorking && task({}).attempts_started == 0;
  status.set_state(queued ? proto::JOB_STATE_QUEUED : proto::JOB_STATE_RUNNING);
  status.set_seconds(std::max(0.0, std::chrono::duration<double>(now - spec->submitted).count()));
  return status;
}

}  // namespace millrace
