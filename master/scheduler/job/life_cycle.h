// A job's way from its work, through the commit, to its end; and the verdict that it ends with.
#pragma once

#include "master/scheduler/cluster.h"
#include "master/scheduler/job/tasks.h"

namespace millrace {

// It stores each phase, and asks for each step of the commit. The caller has stopped the job's
// attempts by the time it leaves Phase::kWorking.
class LifeCycle {
 public:
  LifeCycle(const JobTasks& tasks, Cluster& cluster) : tasks_(tasks), cluster_(cluster) {}

  Phase phase() const { return phase_; }
  proto::JobStatus MakeStatus(Time now) const;

  // REQUIRES: every task that is needed has finished.
  void Gather();
  // Does nothing while the intent to publish is stored.
  void Abort(proto::JobState state, const std::string& error, const std::string& crashed_task);
  void StepDone(CommitStep::Kind kind, const absl::Status& status);
  // Ends a gather or a publish that found parts missing. True if the job is back at work, to make
  // them again.
  bool ReturnToWork(const std::string& why);
  // Takes up a stored job whose work was over.
  void Resume(const PhaseRecord& stored);

 private:
  void Enter(Phase phase);
  CommitStep& AddStep(CommitStep::Kind kind);

  const JobTasks& tasks_;
  Cluster& cluster_;
  Phase phase_ = Phase::kWorking;
  proto::JobStatus verdict_;  // Once it is past kGathering.
  // The gathers and publishes that have found parts missing, since the master started.
  uint32_t failed_gathers_ = 0;
};

}  // namespace millrace
