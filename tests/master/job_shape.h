// A made-up job for the scheduler: no file is behind it.
#pragma once

#include <memory>
#include <string>

#include "common/check.h"
#include "master/scheduler/records.h"

namespace millrace {

struct JobShape {
  static constexpr uint64_t kSplitBytes = 100;

  std::string id = "job";
  uint32_t maps = 1;
  uint32_t reducers = 1;
  uint32_t sample_tasks = 0;
  uint32_t max_attempts = 4;
  uint64_t timeout_ms = 0;
  int32_t priority = 0;
  bool no_backups = false;
  uint64_t run_bytes = 10;  // Of each map, for each partition.

  std::shared_ptr<JobSpec> MakeSpec(Time now) const {
    auto spec = std::make_shared<JobSpec>();
    spec->id = id;
    spec->submitted = now;
    spec->submission.set_request_id(id);
    spec->submission.set_max_attempts(max_attempts);
    spec->submission.set_timeout_ms(timeout_ms);
    spec->submission.set_priority(priority);
    spec->submission.set_no_map_backups(no_backups);
    spec->submission.set_no_reduce_backups(no_backups);
    proto::Piece& file = *spec->input.add_files();
    file.set_path("/in");
    file.set_file_bytes(maps * kSplitBytes);
    spec->input.set_input_bytes(file.file_bytes());
    spec->input.set_input_files(1);
    return spec;
  }

  proto::Plan MakePlan() const {
    proto::Plan plan;
    plan.set_reducers(reducers);
    plan.set_split_bytes(kSplitBytes);
    plan.set_sample_tasks(sample_tasks);
    plan.set_sample_pieces(sample_tasks);
    plan.set_sample_piece_bytes(1);
    return plan;
  }
};

inline TaskId IdOf(const proto::Task& task) {
  const int step = task.work_case() - proto::Task::kPlan;
  CHECK(step >= 0 && std::cmp_less(step, kStageNames.size()));
  return {static_cast<StageKind>(step), task.index()};
}

}  // namespace millrace
