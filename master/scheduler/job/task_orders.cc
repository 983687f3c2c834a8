// What a worker is told, to start an attempt.
#include "common/limits.h"
#include "master/scheduler/job/saving.h"
#include "master/scheduler/job/tasks.h"

namespace millrace {

proto::StartAttempt JobTasks::MakeOrder(const AttemptRecord& attempt) const {
  const TaskId id = attempt.task;
  proto::StartAttempt order;
  order.set_job_id(attempt.job_id);
  proto::Task& work = *order.mutable_task();
  work.set_protocol(kTaskProtocol);
  work.set_index(id.index);
  work.set_round(id.round);
  work.set_attempt_id(attempt.id);
  work.set_attempt_number(attempt.number);
  work.mutable_surveys()->Add(surveys_.begin(), surveys_.end());
  work.set_decisions(graph_.decisions());
  AddWork(attempt, work);

  const bool plans = id.stage == StageKind::kPlan;
  for (const uint32_t round :
       plans ? graph_.last_plan().totals_before() : graph_[id.round].spec.totals_before()) {
    proto::TotalsBefore& before = *work.add_totals();
    before.set_round(round);
    *before.mutable_totals() = graph_.TotalsBefore(round);
  }
  if (plans) return order;

  // A reducer is told of the round that it reads, and any other task of the one that it is for.
  const Round& own = graph_[id.round];
  const Round& told = id.stage == StageKind::kReduce ? graph_[own.spec.sources(0)] : own;
  work.set_reducers(told.size.reducers);
  work.set_maps(told.tasks.size());
  order.set_shuffle(own.shuffle);
  order.set_partition(PartitionOf(id));
  for (const uint32_t number : SourcesOf(id)) {
    const Round& round = graph_[number];
    proto::StartAttempt::Source& source = *order.add_sources();
    source.set_shuffle(round.shuffle);
    source.set_maps(round.tasks.size());
    source.set_is_read_again(round.spec.is_kept() || id.stage == StageKind::kSample);
  }
  return order;
}

void JobTasks::AddWork(const AttemptRecord& attempt, proto::Task& work) const {
  if (attempt.task.stage >= StageKind::kMap && !MakesRuns(attempt.task)) {
    work.set_output_dir(spec_->attempts_dir + "/" + attempt.id);
  }
  switch (attempt.task.stage) {
    case StageKind::kPlan:
      *work.mutable_plan() = plan_work_;
      if (spec_->submission.plan_reads_files()) {
        *work.mutable_plan()->mutable_files() = spec_->input.files();
      }
      break;
    case StageKind::kSample:
      AddPieces(spec_->input, (*this)[attempt.task].split,
                *work.mutable_sample()->mutable_pieces());
      break;
    case StageKind::kCut:
      work.mutable_cut()->mutable_samples()->Add(samples_.begin(), samples_.end());
      break;
    case StageKind::kMap:
      AddMapWork(attempt, *work.mutable_map());
      break;
    case StageKind::kReduce:
      work.mutable_reduce();
      break;
  }
}

void JobTasks::AddMapWork(const AttemptRecord& attempt, proto::MapWork& map) const {
  const Round& round = graph_[attempt.task.round];
  const Task& task = (*this)[attempt.task];
  if (!task.saved_by.empty()) {
    return map.set_restore_path(SavedFolder(*spec_, round) + "/" + task.saved_by);
  }
  AddPieces(spec_->input, task.split, *map.mutable_pieces());
  map.set_describe_bad_records(tally_.WantsBadRecords(attempt.task));
  if (const std::optional<Duration> wait = SaveAfter(*spec_, graph_, round, attempt.started)) {
    map.set_save_path(SavedFolder(*spec_, round) + "/" + attempt.id);
    map.set_save_after_ms(floor<std::chrono::milliseconds>(*wait).count());
  }
}

}  // namespace millrace
