// One job that has not ended: its stages, and what their winners have made of it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "master/scheduler/effects.h"
#include "master/scheduler/map_log.h"
#include "master/scheduler/spent_runs.h"
#include "master/scheduler/stage.h"
#include "proto/checks.h"

namespace millrace {

// What one worker has of a job. It exists once the worker has been sent OpenJob.
struct Share {
  absl::btree_set<uint32_t> maps;  // Whose runs it holds.
  std::set<uint32_t> partitions;   // Unfinished, and meant for it.
  bool has_cut_points = false;
  bool reads_log = false;
  size_t pages_sent = 0;
  bool slow = false;  // Its last win took far longer than others'.
};

// A map's failure that ends the job, held back while maps of earlier input get on.
struct HeldFailure {
  uint32_t map = 0;
  std::string message;
  std::string crashed_task;
  double earlier_work = -1;  // As last seen. Any change to it puts the deadline off.
  Time deadline = {};
};

struct Job {
  explicit Job(std::shared_ptr<const JobSpec> job_spec);

  const std::string& id() const { return spec->id; }
  const proto::Submission& submission() const { return spec->submission; }

  Stage& stage(StageKind step) { return stages[static_cast<size_t>(step)]; }
  const Stage& stage(StageKind step) const { return stages[static_cast<size_t>(step)]; }
  Stage& maps() { return stage(StageKind::kMap); }
  const Stage& maps() const { return stage(StageKind::kMap); }
  Stage& reduces() { return stage(StageKind::kReduce); }
  const Stage& reduces() const { return stage(StageKind::kReduce); }
  Task& task(TaskId id) { return stage(id.stage)[id.index]; }
  const Task& task(TaskId id) const { return stage(id.stage).tasks().at(id.index); }

  // The stage whose tasks may start now, or nothing once all that is needed has finished.
  std::optional<StageKind> CurrentStage() const;
  // Lost maps run again only for a reducer that has yet to start: the rest may have their runs.
  bool NeedsMaps() const { return reduces().size() == 0 || reduces().HasWaiting(); }
  bool MayStart(uint32_t index) const { return !failure || index < failure->map; }
  bool MakesRuns(TaskId id) const { return id.stage == StageKind::kMap && reduces().size() > 0; }
  // The step whose tasks write the output's parts.
  StageKind WritingStage() const {
    return reduces().size() > 0 ? StageKind::kReduce : StageKind::kMap;
  }
  // How much the task has to read.
  uint64_t BytesOf(TaskId id) const;

  // Takes in a winner's result, as it arrives or from the store. An error fails the job.
  absl::Status Accept(const AttemptRecord& winner);

  proto::Task MakeTask(const AttemptRecord& attempt) const;
  std::vector<Part> MakeParts() const;
  // Its name, with its split if it has one.
  std::string Describe(TaskId id) const;
  proto::JobStatus MakeStatus(Time now) const;

  std::shared_ptr<const JobSpec> spec;
  Phase phase = Phase::kWorking;
  proto::JobStatus verdict;            // Once it is past kGathering.
  std::optional<HeldFailure> failure;  // Once there is one, only earlier maps are started.

  std::array<Stage, kStageNames.size()> stages;
  std::vector<std::string> samples;
  std::string cut_points;
  std::vector<std::string> surveys;
  proto::TableOutput table;
  Tally tally;
  MapLog log;
  std::vector<uint64_t> partition_bytes;
  bool partition_bytes_changed = false;
  // Goes up whenever a map that ran again gave other runs than before.
  uint32_t epoch = 0;
  SpentRuns spent;
  uint32_t partitions_discarded = 0;  // As far as workers have been told.

  std::map<WorkerKey, Share> shares;
  size_t log_readers = 0;
  size_t pages_announced = 0;
  bool needs_placement = true;

  uint32_t failed_gathers = 0;  // That found parts missing, since the master started.
  uint32_t running_attempts = 0;
  uint64_t last_turn = 0;  // When it last got a slot, on the scheduler's count.

 private:
  absl::Status AcceptPlan(const proto::Plan& plan);
  absl::Status AcceptSample(uint32_t index, const std::string& sample);
  absl::Status AcceptCounts(TaskId id, const proto::Result& result);

  uint64_t sample_bytes_ = 0;
  CheckTotals checks_;
};

}  // namespace millrace
