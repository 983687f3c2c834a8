// A job's tasks: what each is to be told, and what their winners have made of the job.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "master/scheduler/effects.h"
#include "master/scheduler/job/graph.h"
#include "proto/checks.h"

namespace millrace {

class JobTasks {
 public:
  explicit JobTasks(std::shared_ptr<const JobSpec> spec);

  const JobSpec& spec() const { return *spec_; }
  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }

  Stage& stage(StageId id) { return *graph_.FindStage(id); }
  const Stage& stage(StageId id) const { return *graph_.FindStage(id); }
  Task& operator[](TaskId id) { return stage(id.stage_id())[id.index]; }
  const Task& operator[](TaskId id) const { return stage(id.stage_id())[id.index]; }

  std::optional<StageId> CurrentStage() const { return graph_.CurrentStage(); }
  bool MakesRuns(TaskId id) const {
    return id.stage == StageKind::kMap && !graph_[id.round].spec.is_output();
  }
  // Whether the stage's tasks read other rounds' runs, unless they are restored.
  bool ReadsRuns(StageId id) const;
  // The rounds that an attempt at the task would read now, and which partition of them.
  std::span<const uint32_t> SourcesOf(TaskId id) const;
  uint32_t PartitionOf(TaskId id) const;
  // REQUIRES: the output is declared.
  StageId WritingStage() const { return graph_.MainStage(graph_.size() - 1); }

  // Whether the winner makes void all that was made of what its task gave before.
  bool Differs(const AttemptRecord& winner) const;
  // Takes in a winner's result, as it arrives or from the store. An error fails the job.
  // REQUIRES: if it differs, no task of a later round runs.
  absl::Status Accept(const AttemptRecord& winner);
  // Has a finished task of the writing stage run again, and takes back what it counted.
  void ReopenWriter(uint32_t index);

  proto::StartAttempt MakeOrder(const AttemptRecord& attempt) const;
  std::vector<Part> MakeParts() const;
  // Its name, with its round's and its split if it has them.
  std::string Describe(TaskId id) const;
  // Without the state and the time.
  proto::JobStatus MakeStatus(Time now) const;

 private:
  void RollBack(uint32_t round);
  absl::Status AcceptPlan(const proto::Plan& plan, Time now);
  absl::Status AcceptSample(TaskId id, const std::string& sample);
  absl::Status AcceptWork(const AttemptRecord& winner);
  void AddWork(const AttemptRecord& attempt, proto::Task& work) const;
  void AddMapWork(const AttemptRecord& attempt, proto::MapWork& map) const;

  const std::shared_ptr<const JobSpec> spec_;
  const proto::JobStatus request_;
  const proto::PlanWork plan_work_;  // Without the files.
  Graph graph_;
  std::vector<std::string> surveys_;
  proto::TableOutput table_;
  Tally tally_;

  // Of the frontier.
  std::vector<std::string> samples_;
  uint64_t sample_bytes_ = 0;
  CheckTotals checks_;
};

}  // namespace millrace
