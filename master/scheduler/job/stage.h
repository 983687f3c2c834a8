// A stage is a list of tasks, and a task owns its attempts.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/btree_set.h"
#include "master/scheduler/records.h"
#include "master/scheduler/tally.h"
#include "master/scheduler/workers/roster.h"
#include "proto/rounds.h"

namespace millrace {

// An attempt that runs, and whose result is still wanted.
struct RunningAttempt {
  AttemptRecord record;
  WorkerKey worker = kNoWorker;
  Time working_since;  // Its start, or else when it was last seen waiting for runs.
  double fraction = 0;
  bool fetching = false;  // It is a reducer, and is not known to have its runs yet.
  Duration silent{};      // Since it last showed progress.
};

// Something that went wrong for a task on one worker.
struct Setback {
  enum class Kind {
    kTaskFailed,
    kMachineFailed,
    kTooLittleMemory,
    kStalled,
    kRunsDamaged,
    kRunsUnreachable,
    kPartLost,
    kWorkerDied,
  };

  // Whether it is held against the worker, once another has finished the task. Network judges those
  // that cannot be reached.
  bool IsWorkersFault() const {
    return kind != Kind::kTooLittleMemory && kind != Kind::kRunsUnreachable;
  }

  // Whether it shows that the worker does not have the shared folder as others do.
  bool ConcernsFiles() const { return kind == Kind::kMachineFailed || kind == Kind::kPartLost; }

  Kind kind = Kind::kTaskFailed;
  WorkerKey worker = kNoWorker;
  std::string machine;      // As in Worker.
  uint64_t task_bytes = 0;  // As in its Hello.
  Time time;
  std::string why;
  Duration ran_for{};  // Before its worker died.
};

// What stays with a task even if its round starts afresh. Otherwise an attempt's id could be used
// again, and a task that kills its workers, and so undoes rounds, could go on for ever.
struct TaskHistory {
  uint32_t attempts_started = 0;
  uint32_t failures = 0;  // That count towards --max-attempts.
  uint32_t lost_runs = 0;
  uint32_t moves = 0;  // Away from a worker that was stuck.
  uint32_t preemptions = 0;
  std::vector<Setback> setbacks;  // Since its last win, and every loss of its part.
};

struct Task : TaskHistory {
  Split split;  // Of a sample or map task.
  std::vector<RunningAttempt> attempts;
  bool backed_up = false;

  // Of the last winner. They stay while a task whose output was lost waits to run again.
  std::string winner;
  WorkerKey winner_worker = kNoWorker;
  std::vector<WrittenFile> files;
  std::string empty_part;
  bool named_files = false;
  Tally::Counts counts;
  uint64_t digest = 0;
  TotalList totals;
  uint64_t records = 0;
  uint64_t record_bytes = 0;
  std::string saved_by;  // The attempt that left a copy of these runs in the shared folder, if any.

  bool finished = false;
};

// Each task is finished, running or waiting; these methods keep the indexes true to that.
class Stage {
 public:
  // Makes it a stage of waiting tasks, one for each split.
  void Fill(std::vector<Split> splits,
            const std::function<TaskHistory(uint32_t index)>& history_of);

  RunningAttempt& AddAttempt(RunningAttempt attempt);
  RunningAttempt* FindAttempt(uint32_t index, std::string_view id);  // Any index may be asked for.
  // The task waits again if that was its last.
  RunningAttempt RemoveAttempt(uint32_t index, std::string_view id);

  void Finish(uint32_t index);
  void Reopen(uint32_t index);

  // How long a task of this size should take, going by the winners so far.
  void NotePace(uint64_t bytes, Duration took);
  bool HasPace() const { return paced_tasks_ > 0; }
  Duration Expected(uint64_t bytes) const;

  Task& operator[](uint32_t index) { return tasks_.at(index); }
  const Task& operator[](uint32_t index) const { return tasks_.at(index); }
  const std::vector<Task>& tasks() const { return tasks_; }
  uint32_t size() const { return tasks_.size(); }
  uint32_t finished() const { return finished_; }
  bool IsComplete() const { return finished_ == size(); }
  bool HasWaiting() const { return !fresh_.empty() || !retries_.empty(); }

  // Of the waiting tasks, fresh ones take any worker, and retries want one where they have had no
  // setback.
  const absl::btree_set<uint32_t>& fresh() const { return fresh_; }
  const std::set<uint32_t>& retries() const { return retries_; }
  const absl::btree_set<uint32_t>& running() const { return running_; }

 private:
  void Enqueue(uint32_t index);
  void Dequeue(uint32_t index);

  std::vector<Task> tasks_;
  absl::btree_set<uint32_t> fresh_;
  std::set<uint32_t> retries_;
  absl::btree_set<uint32_t> running_;
  uint32_t finished_ = 0;

  uint64_t paced_tasks_ = 0;
  uint64_t paced_bytes_ = 0;
  Duration paced_time_{};
};

}  // namespace millrace
