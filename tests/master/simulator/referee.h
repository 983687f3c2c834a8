// Knows what really happened, and checks every record, order and step of the scheduler against
// that. It shares no logic with the scheduler.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "master/scheduler/scheduler.h"
#include "tests/master/memory_store.h"
#include "tests/master/simulator/model.h"

namespace millrace::simulator {

// Prints the promise and aborts, unless it was kept.
void Require(bool kept, std::string_view promise);

struct TaskTruth {
  uint32_t failures = 0;  // As workers saw them.
  uint32_t machine_failures = 0;
  uint32_t deaths = 0;  // Of workers that the master took to be running it.
  std::string winner;   // The last that was stored.
  std::string winner_worker;
  uint64_t luck = 0;
  bool may_repeat = false;  // Something has happened to the winner's output.
};

struct JobTruth {
  JobShape shape;
  bool fickle = false;           // Its maps may differ from one run to the next.
  std::optional<TaskId> poison;  // Fails wherever it runs.
  std::optional<TaskId> killer;  // Kills the worker that runs it.
  uint64_t steady_content = 0;   // Of each part, where the world does not follow runs.

  std::map<std::pair<StageId, uint32_t>, TaskTruth> tasks;
  std::unordered_map<std::string, uint64_t> lucks;    // Of map attempts.
  std::map<std::string, uint64_t> copies;             // The content of saved runs, by path.
  std::unordered_map<std::string, uint64_t> written;  // Attempts' output folders.
  std::set<std::string> complained_of;                // Map attempts.
  uint32_t complaints = 0;
  bool may_fail = false;
  bool must_succeed = false;  // It is sound, and some worker is healthy throughout.
  bool may_be_cancelled = false;

  std::optional<std::vector<std::string>> gathering;  // The parts that were first asked for.
  std::set<std::string> lost_parts;                   // Attempts whose files are gone.
  uint32_t failed_gathers = 0;
  bool has_commit_step = false;
  bool gathered = false;
  bool published = false;
  bool released = false;

  TaskTruth& task(TaskId id) { return tasks[{id.stage_id(), id.index}]; }
  // What it must give, with the luck of each task's last stored winner.
  Answer Expected() {
    return RunPlainly(shape, [&](TaskId id) { return task(id).luck; });
  }
};

// How much of each kind happened, to show that the faults reach what they are meant to.
struct Coverage {
  uint64_t events = 0;  // Given to the scheduler, apart from heartbeats and ticks.
  uint64_t heartbeats = 0;
  uint64_t restarts = 0;
  uint64_t workers_given_up = 0;
  uint64_t backups = 0;
  uint64_t maps_repeated = 0;
  uint64_t maps_changed = 0;
  uint64_t discards = 0;
  uint64_t failed_gathers = 0;
  uint64_t succeeded = 0;
  uint64_t failed = 0;
  uint64_t cancelled = 0;
  uint64_t machines_named = 0;
  uint64_t killers = 0;
  uint64_t preemptions = 0;
  uint64_t restores = 0;
  uint64_t removals = 0;
  uint64_t late_rollbacks = 0;  // From a round past the first.
  uint64_t loop_tests = 0;
};

class Referee {
 public:
  explicit Referee(Coverage& coverage) : coverage_(coverage) {}

  JobTruth& AddJob(const JobShape& shape);
  JobTruth& job(const std::string& id) { return jobs_.at(id); }
  MemoryStore& store() { return store_; }
  bool AllJobsEnded() const { return ended_ == jobs_.size(); }

  void Store(const Record& record);
  void CheckOrder(const proto::MasterMessage& order);
  void RemoveCopies(const Removal& removal);
  void BeginCommitStep(const CommitStep& step);
  // Changes the output folder as the step would, or fails if it is asked to and still can.
  absl::Status DoCommitStep(const CommitStep& step, bool fail);

  void NoteFailedGather(const std::string& job_id);
  void NoteMasterCrash();
  // The master has cause to think that the worker no longer has its maps' runs.
  void NoteRunsInDoubt(const std::string& worker_id);
  // It is at one end of a link that has failed or crawled, so it may be cut off.
  void NoteLinkTrouble(const std::string& worker_id) { badly_linked_.insert(worker_id); }
  // Whether anything has happened that may cost a job its runs.
  bool HasSeenLoss(const JobTruth& job) const;

 private:
  void CheckStart(const AttemptRecord& attempt);
  void CheckWin(const AttemptRecord& attempt);
  void CheckPhase(const PhaseRecord& record);
  void CheckParts(JobTruth& job, const std::vector<Part>& parts);
  void CheckVerdict(JobTruth& job, const proto::JobStatus& verdict);

  Coverage& coverage_;
  MemoryStore store_;
  std::map<std::string, JobTruth> jobs_;
  std::set<std::string> badly_linked_;
  size_t ended_ = 0;
  bool has_doubted_runs_ = false;
};

}  // namespace millrace::simulator
