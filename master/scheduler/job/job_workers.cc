#include "master/scheduler/job/job_workers.h"

namespace millrace {

void JobWorkers::Open(const Worker& worker) {
  if (!Contains(worker.key)) OpenAgain(worker);
}

void JobWorkers::OpenAgain(const Worker& worker) {
  cut_points_of_[worker.key].reset();
  const proto::Submission& submission = job_.submission;
  proto::OpenJob& open = *cluster_.Send(worker).mutable_open_job();
  open.set_job_id(job_.id);
  *open.mutable_executable() = submission.executable();
  *open.mutable_files() = submission.files();
  *open.mutable_settings() = submission.settings();
  open.set_task_timeout_ms(submission.task_timeout_ms());
}

void JobWorkers::SendCutPoints(const Worker& worker, uint32_t shuffle,
                               const std::string& cut_points) {
  if (std::exchange(cut_points_of_.at(worker.key), shuffle) == shuffle) return;
  proto::SetCutPoints& order = *cluster_.Send(worker).mutable_cut_points();
  order.set_job_id(job_.id);
  order.set_shuffle(shuffle);
  order.set_cut_points(cut_points);
}

void JobWorkers::CloseAll() {
  ForEach([&](const Worker& worker) {
    cluster_.Send(worker).mutable_close_job()->set_job_id(job_.id);
  });
  cut_points_of_.clear();
}

}  // namespace millrace
