// A job's tasks, stage by stage, and what their winners have made of the job.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "master/scheduler/effects.h"
#include "master/scheduler/job/stage.h"
#include "proto/checks.h"

namespace millrace {

class JobTasks {
 public:
  explicit JobTasks(std::shared_ptr<const JobSpec> spec);

  const JobSpec& spec() const { return *spec_; }
  const std::string& cut_points() const { return cut_points_; }

  std::span<Stage> stages() { return stages_; }
  Stage& stage(StageKind kind) { return stages_[static_cast<size_t>(kind)]; }
  const Stage& stage(StageKind kind) const { return stages_[static_cast<size_t>(kind)]; }
  Stage& maps() { return stage(StageKind::kMap); }
  const Stage& maps() const { return stage(StageKind::kMap); }
  Stage& reduces() { return stage(StageKind::kReduce); }
  const Stage& reduces() const { return stage(StageKind::kReduce); }
  Task& operator[](TaskId id) { return stage(id.stage)[id.index]; }
  const Task& operator[](TaskId id) const { return stage(id.stage)[id.index]; }

  // The stage whose tasks may start now, or nothing once all that is needed has finished.
  std::optional<StageKind> CurrentStage() const;
  bool MakesRuns(TaskId id) const { return id.stage == StageKind::kMap && reduces().size() > 0; }
  // The stage whose tasks write the output's parts.
  StageKind WritingStage() const {
    return reduces().size() > 0 ? StageKind::kReduce : StageKind::kMap;
  }

  // Takes in a winner's result, as it arrives or from the store. An error fails the job.
  absl::Status Accept(const AttemptRecord& winner);
  // Has a finished task of the writing stage run again, and takes back what it counted.
  void ReopenWriter(uint32_t index);
  // For a stored job that is being published, of which only the list of parts is still wanted.
  void RestoreWinners(const std::vector<AttemptRecord>& attempts);

  proto::Task MakeTask(const AttemptRecord& attempt) const;
  std::vector<Part> MakeParts() const;
  // Its name, with its split if it has one.
  std::string Describe(TaskId id) const;
  // Without the state and the time.
  proto::JobStatus MakeStatus() const;

 private:
  // Lost maps run again only for a reducer that has yet to start: the rest may have their runs.
  bool NeedsMaps() const { return reduces().size() == 0 || reduces().HasWaiting(); }
  absl::Status AcceptPlan(const proto::Plan& plan);
  absl::Status AcceptSample(uint32_t index, const std::string& sample);
  absl::Status AcceptCounts(TaskId id, const proto::Result& result);

  const std::shared_ptr<const JobSpec> spec_;
  const proto::JobStatus request_;
  std::array<Stage, kStageNames.size()> stages_;
  std::vector<std::string> samples_;
  uint64_t sample_bytes_ = 0;
  std::string cut_points_;
  std::vector<std::string> surveys_;
  proto::TableOutput table_;
  Tally tally_;
  CheckTotals checks_;
};

}  // namespace millrace
