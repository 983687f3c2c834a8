#include "master/scheduler/job/life_cycle.h"

#include "master/limits.h"

namespace millrace {

proto::JobStatus LifeCycle::MakeStatus(Time now) const {
  proto::JobStatus status = phase_ > Phase::kGathering ? verdict_ : tasks_.MakeStatus(now);
  status.clear_error();
  status.clear_crashed_task();
  const bool queued = phase_ == Phase::kWorking && tasks_[TaskId()].attempts_started == 0;
  status.set_state(queued ? proto::JOB_STATE_QUEUED : proto::JOB_STATE_RUNNING);
  status.set_seconds(std::max(0.0, SecondsOf(now - tasks_.spec().submitted)));
  return status;
}

void LifeCycle::Gather() {
  phase_ = Phase::kGathering;
  AddStep(CommitStep::Kind::kGather);
}

void LifeCycle::Abort(proto::JobState state, const std::string& error,
                      const std::string& crashed_task) {
  if (phase_ > Phase::kGathering) return;
  verdict_ = MakeStatus(cluster_.now);
  verdict_.set_state(state);
  verdict_.set_error(error);
  verdict_.set_crashed_task(crashed_task);
  for (proto::RoundStatus& round : *verdict_.mutable_rounds()) {
    if (round.state() != "done") round.set_state("stopped");
  }
  // A job that is being gathered is released when that step is done.
  if (phase_ == Phase::kWorking) AddStep(CommitStep::Kind::kRelease);
  Enter(Phase::kReleasing);
}

void LifeCycle::StepDone(CommitStep::Kind kind, const absl::Status& status) {
  using enum CommitStep::Kind;
  if (kind == kRelease) {
    if (!status.ok()) verdict_.add_warnings("the job's hidden folder remains: " + Message(status));
    verdict_.set_seconds(MakeStatus(cluster_.now).seconds());
    return Enter(Phase::kEnded);
  }
  if (phase_ != Phase::kReleasing) {
    if (kind == kGather) verdict_ = MakeStatus(cluster_.now);
    verdict_.set_state(status.ok() ? proto::JOB_STATE_SUCCEEDED : proto::JOB_STATE_FAILED);
    verdict_.set_error(Message(status));
    Enter(kind == kGather && status.ok() ? Phase::kPublishing : Phase::kReleasing);
  }
  AddStep(phase_ == Phase::kPublishing ? kPublish : kRelease);
}

bool LifeCycle::ReturnToWork(const std::string& why) {
  const size_t limit = std::max<size_t>(kMaxFailedGathers, cluster_.roster.all().size());
  if (phase_ != Phase::kReleasing && ++failed_gathers_ < limit) {
    if (phase_ == Phase::kPublishing) Enter(Phase::kWorking);  // The intent is withdrawn.
    phase_ = Phase::kWorking;
    return true;
  }
  StepDone(CommitStep::Kind::kGather,
           absl::DataLossError(
               fmt::format("{}\nparts were lost {} times; write to a file system that keeps what "
                           "is written and renamed, and that nothing else cleans",
                           why, failed_gathers_)));
  return false;
}

void LifeCycle::Resume(const PhaseRecord& stored) {
  phase_ = stored.phase;
  verdict_ = stored.verdict;
  AddStep(phase_ == Phase::kPublishing ? CommitStep::Kind::kPublish : CommitStep::Kind::kRelease)
      .is_resumed = true;
}

void LifeCycle::Enter(Phase phase) {
  phase_ = phase;
  cluster_.effects.records.emplace_back(PhaseRecord{phase, verdict_});
}

CommitStep& LifeCycle::AddStep(CommitStep::Kind kind) {
  std::vector<Part> parts;
  if (kind != CommitStep::Kind::kRelease) parts = tasks_.MakeParts();
  return cluster_.effects.commit_steps.emplace_back(kind, tasks_.spec().id, std::move(parts));
}

}  // namespace millrace
