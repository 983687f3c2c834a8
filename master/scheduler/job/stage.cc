#include "master/scheduler/job/stage.h"

#include <algorithm>

#include "common/check.h"

namespace millrace {

void Stage::Fill(std::vector<Split> splits,
                 const std::function<TaskHistory(uint32_t)>& history_of) {
  CHECK(tasks_.empty());
  tasks_.resize(splits.size());
  for (uint32_t index = 0; index < size(); ++index) {
    tasks_[index].split = std::move(splits[index]);
    static_cast<TaskHistory&>(tasks_[index]) = history_of(index);
    Enqueue(index);
  }
}

RunningAttempt& Stage::AddAttempt(RunningAttempt attempt) {
  const uint32_t index = attempt.record.task.index;
  Task& task = tasks_.at(index);
  CHECK(!task.finished);
  Dequeue(index);
  if (task.attempts.empty()) running_.insert(index);  // A backup starts within a walk of it.
  task.backed_up |= attempt.record.backup;
  return task.attempts.emplace_back(std::move(attempt));
}

RunningAttempt* Stage::FindAttempt(uint32_t index, std::string_view id) {
  if (index >= size()) return nullptr;
  for (RunningAttempt& attempt : tasks_[index].attempts) {
    if (attempt.record.id == id) return &attempt;
  }
  return nullptr;
}

RunningAttempt Stage::RemoveAttempt(uint32_t index, std::string_view id) {
  RunningAttempt* found = FindAttempt(index, id);
  CHECK(found != nullptr);
  RunningAttempt attempt = std::move(*found);
  Task& task = tasks_[index];
  task.attempts.erase(task.attempts.begin() + (found - task.attempts.data()));
  if (task.attempts.empty()) {
    task.attempts = std::vector<RunningAttempt>();  // Gives the memory back, as clear() would not.
    task.backed_up = false;
    running_.erase(index);
    if (!task.finished) Enqueue(index);
  }
  return attempt;
}

void Stage::Finish(uint32_t index) {
  CHECK(!std::exchange(tasks_.at(index).finished, true));
  Dequeue(index);
  ++finished_;
}

void Stage::Reopen(uint32_t index) {
  CHECK(std::exchange(tasks_.at(index).finished, false));
  Enqueue(index);
  --finished_;
}

void Stage::NotePace(uint64_t bytes, Duration took) {
  ++paced_tasks_;
  paced_bytes_ += bytes;
  paced_time_ += took;
}

// A task that is smaller than the mean is allowed the mean's time, since some costs are fixed.
Duration Stage::Expected(uint64_t bytes) const {
  const auto tasks = static_cast<double>(paced_tasks_);
  const double mean_bytes = std::max(1.0, static_cast<double>(paced_bytes_) / tasks);
  const double scale = std::max(1.0, static_cast<double>(bytes) / mean_bytes);
  const std::chrono::duration<double> expected = paced_time_ * scale / tasks;
  constexpr std::chrono::duration<double> kLongest = std::chrono::years(1);
  return std::chrono::duration_cast<Duration>(std::min(expected, kLongest));
}

void Stage::Enqueue(uint32_t index) {
  if (tasks_[index].setbacks.empty()) {
    fresh_.insert(index);
  } else {
    retries_.insert(index);
  }
}

void Stage::Dequeue(uint32_t index) {
  fresh_.erase(index);
  retries_.erase(index);
}

}  // namespace millrace
