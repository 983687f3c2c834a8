#include "tests/master/simulator/referee.h"

#include <cstdio>

#include "master/limits.h"
#include "tests/master/simulator/timeline.h"

namespace millrace::simulator {
namespace {

int64_t CounterOf(const proto::JobStatus& status, std::string_view name) {
  const auto found = std::ranges::find(status.counters(), name, &proto::Counter::name);
  return found == status.counters().end() ? 0 : found->value();
}

bool HasReasonToFail(const JobTruth& job) {
  const auto is_spent = [&](const TaskTruth& task) {
    return task.failures + task.machine_failures >= job.shape.max_attempts ||
           task.deaths >= std::max(kLeastWorkerDeaths, job.shape.max_attempts);
  };
  return job.may_fail || job.complaints > kMaxLostRuns || job.failed_gathers >= kMaxFailedGathers ||
         std::ranges::any_of(job.tasks, [&](auto& entry) { return is_spent(entry.second); });
}

}  // namespace

void Require(bool kept, std::string_view promise) {
  if (kept) return;
  fmt::print(stderr, "broken: {}\n", promise);
  std::abort();
}

JobTruth& Referee::AddJob(const JobShape& shape) {
  JobTruth& job = jobs_[shape.id];
  job.shape = shape;
  job.may_be_cancelled = shape.timeout_ms > 0;
  if (!shape.has_graph() && shape.reducers > 0) job.steady_content = job.Expected().parts[0];
  return job;
}

void Referee::Store(const Record& record) {
  if (const auto* attempt = std::get_if<AttemptRecord>(&record)) {
    const AttemptRecord* last = store_.FindAttempt(attempt->job_id, attempt->id);
    if (attempt->outcome == Outcome::kRunning) {
      Require(last == nullptr, "an attempt's id is never used again");
      CheckStart(*attempt);
    } else {
      Require(last != nullptr && last->outcome == Outcome::kRunning, "an attempt ends once");
      if (attempt->outcome == Outcome::kWon) CheckWin(*attempt);
      if (attempt->why.starts_with("its worker was lost"))
        ++job(attempt->job_id).task(attempt->task).deaths;
      coverage_.preemptions += attempt->why.ends_with("needed its slot") ? 1 : 0;
    }
  } else if (const auto* phase = std::get_if<PhaseRecord>(&record)) {
    CheckPhase(*phase);
  } else if (const auto* worker = std::get_if<WorkerRecord>(&record)) {
    coverage_.workers_given_up += worker->gone ? 1 : 0;
    if (worker->gone) NoteRunsInDoubt(worker->hello.worker_id());
  }
  store_.Write(record);
}

void Referee::CheckStart(const AttemptRecord& attempt) {
  JobTruth& truth = job(attempt.job_id);
  Require(store_.PhaseOf(attempt.job_id).phase == Phase::kWorking && !truth.gathering,
          "nothing starts for a job whose work is over");
  Require(store_.HasWorker(attempt.worker_id), "nothing starts on a worker that was given up");
  coverage_.backups += attempt.backup ? 1 : 0;
  const TaskTruth& task = truth.task(attempt.task);
  if (task.winner.empty()) return;
  coverage_.maps_repeated += attempt.task.stage == StageKind::kMap ? 1 : 0;
  if (truth.shape.has_graph()) {
    return Require(HasSeenLoss(truth), "no round is made again unless something is lost");
  }
  // A job that has lost a part has lost its runs too, which a restarted master may find out late.
  const bool lacks_runs =
      truth.failed_gathers > 0 && attempt.task.stage == StageKind::kMap && truth.shape.reducers > 0;
  Require(task.may_repeat || truth.complained_of.contains(task.winner) ||
              truth.lost_parts.contains(task.winner) || lacks_runs ||
              (attempt.task.stage == StageKind::kMap && badly_linked_.contains(task.winner_worker)),
          "finished work is not done again without a cause");
}

void Referee::CheckWin(const AttemptRecord& attempt) {
  JobTruth& truth = job(attempt.job_id);
  TaskTruth& task = truth.task(attempt.task);
  const uint64_t luck = attempt.result->is_restored() ? task.luck : truth.lucks[attempt.id];
  coverage_.restores += attempt.result->is_restored() ? 1 : 0;
  coverage_.loop_tests += attempt.task.stage == StageKind::kPlan && attempt.task.round > 0 ? 1 : 0;
  if (!task.winner.empty() && task.luck != luck) {
    ++coverage_.maps_changed;
    coverage_.late_rollbacks += attempt.task.round > 0 ? 1 : 0;
    const JobShape& shape = truth.shape;
    const bool may_have_discarded = shape.run_bytes * shape.maps * shape.reducers >= 16 * kMiB &&
                                    !truth.task({StageKind::kReduce, 0, 1}).winner.empty();
    for (auto& [key, other] : truth.tasks) {
      other.may_repeat |= key.first.kind == StageKind::kReduce ||
                          (key.first.kind == StageKind::kMap && may_have_discarded);
    }
  }
  task = {task.failures, task.machine_failures, task.deaths, attempt.id, attempt.worker_id,
          luck,          /*may_repeat=*/false};
}

void Referee::CheckPhase(const PhaseRecord& record) {
  JobTruth& truth = job(record.verdict.id());
  const PhaseRecord& last = store_.PhaseOf(record.verdict.id());
  const bool is_retracted = last.phase == Phase::kPublishing && !truth.gathered;
  Require(record.phase > last.phase || is_retracted,
          "a job's phase only goes forward, unless its publish has lost a part");
  Require(last.phase < Phase::kReleasing || last.verdict.state() == record.verdict.state(),
          "a verdict is final");
  if (record.phase == Phase::kPublishing) Require(truth.gathered, "only a whole output is meant");
  if (record.phase != Phase::kEnded) return;
  Require(truth.released, "a job ends only after its claim is released");
  CheckVerdict(truth, record.verdict);
  ++ended_;
}

void Referee::CheckVerdict(JobTruth& job, const proto::JobStatus& verdict) {
  const proto::JobState state = verdict.state();
  Require(job.published == (state == proto::JOB_STATE_SUCCEEDED),
          "there is an output if the job succeeded, and only then");
  if (state == proto::JOB_STATE_FAILED) {
    ++coverage_.failed;
    Require(!job.must_succeed, "a sound job succeeds while one healthy worker remains");
    return Require(HasReasonToFail(job), "a job does not fail for what its tasks did not do");
  }
  if (state != proto::JOB_STATE_SUCCEEDED) {
    ++coverage_.cancelled;
    return Require(state == proto::JOB_STATE_CANCELLED && job.may_be_cancelled,
                   "a job is cancelled only if that was asked for");
  }
  ++coverage_.succeeded;
  const Answer expected = job.Expected();
  Require(CounterOf(verdict, "records") == expected.records &&
              CounterOf(verdict, "groups") == expected.groups,
          "counters are those of one run of each task");
  Require((verdict.totals().empty() ? "0" : verdict.totals(0).value()) ==
              std::to_string(expected.total),
          "totals are those of one run of each task");
}

void Referee::CheckOrder(const proto::MasterMessage& order) {
  if (order.has_start()) {
    const proto::StartAttempt& start = order.start();
    Require(store_.FindAttempt(start.job_id(), start.task().attempt_id()) != nullptr,
            "an attempt is stored before it starts");
  } else if (order.has_discard_runs()) {
    ++coverage_.discards;
    for (uint32_t index = 0; index < order.discard_runs().below_partition(); ++index) {
      Require(
          !job(order.discard_runs().job_id()).task({StageKind::kReduce, index, 1}).winner.empty(),
          "runs are discarded only after their reducer's win is stored");
    }
  } else if (order.has_acknowledge()) {
    const proto::AttemptRef& ended = order.acknowledge();
    Require(store_.FindAttempt(ended.job_id(), ended.attempt_id())->outcome != Outcome::kRunning,
            "an attempt's end is stored before it is acknowledged");
  }
}

void Referee::RemoveCopies(const Removal& removal) {
  ++coverage_.removals;
  std::erase_if(job(removal.job_id).copies,
                [&](const auto& copy) { return copy.first.starts_with(removal.folder + "/"); });
}

void Referee::BeginCommitStep(const CommitStep& step) {
  JobTruth& truth = job(step.job_id);
  Require(!std::exchange(truth.has_commit_step, true), "a job has one step at a time");
  const Phase phase = store_.PhaseOf(step.job_id).phase;
  if (step.kind != CommitStep::Kind::kRelease) CheckParts(truth, step.parts);
  if (step.kind == CommitStep::Kind::kGather) return;
  Require(
      phase == (step.kind == CommitStep::Kind::kPublish ? Phase::kPublishing : Phase::kReleasing),
      "the intent is stored before the output or the claim is touched");
}

void Referee::CheckParts(JobTruth& job, const std::vector<Part>& parts) {
  const Answer expected = job.Expected();
  Require(parts.size() == expected.parts.size(), "the output has a part for each writer");
  std::vector<std::string> attempts;
  for (TaskId writer = expected.first_writer; writer.index < parts.size(); ++writer.index) {
    const auto written = job.written.find(attempts.emplace_back(parts[writer.index].attempt_id));
    Require(written != job.written.end() && written->first == job.task(writer).winner,
            "each part is the finished output of its task's stored winner");
    Require(written->second == expected.parts[writer.index],
            "all parts are made of one run of each map, the one that is counted");
  }
  Require(job.gathering.value_or(attempts) == attempts, "each step of a commit has the same parts");
  job.gathering = std::move(attempts);
}

absl::Status Referee::DoCommitStep(const CommitStep& step, bool fail) {
  JobTruth& truth = job(step.job_id);
  if (step.kind == CommitStep::Kind::kRelease) {
    truth.released = true;
  } else if (fail && !truth.published) {
    truth.may_fail = true;
    return absl::InternalError("the disk is full");
  } else {
    Require(!truth.released, "nothing is written after the claim is released");
    (step.kind == CommitStep::Kind::kGather ? truth.gathered : truth.published) = true;
  }
  return absl::OkStatus();
}

void Referee::NoteFailedGather(const std::string& job_id) {
  JobTruth& truth = job(job_id);
  ++coverage_.failed_gathers;
  ++truth.failed_gathers;
  truth.gathering.reset();
  truth.gathered = false;
}

void Referee::NoteMasterCrash() {
  ++coverage_.restarts;
  for (auto& [id, job] : jobs_) job.has_commit_step = false;
}

void Referee::NoteRunsInDoubt(const std::string& worker_id) {
  has_doubted_runs_ = true;
  for (auto& [id, job] : jobs_) {
    if (job.shape.reducers == 0) continue;
    for (auto& [key, task] : job.tasks) {
      task.may_repeat |= key.first.kind == StageKind::kMap && task.winner_worker == worker_id;
    }
  }
}

bool Referee::HasSeenLoss(const JobTruth& job) const {
  return has_doubted_runs_ || !badly_linked_.empty() || !job.complained_of.empty() ||
         job.failed_gathers > 0;
}

}  // namespace millrace::simulator
