// Knows what really happened, and checks every record, order and step of the scheduler against
// that. It shares no logic with the scheduler.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "master/scheduler/scheduler.h"
#include "tests/master/job_shape.h"
#include "tests/master/memory_store.h"

namespace millrace::simulator {

// Prints the promise and aborts, unless it was kept.
void Require(bool kept, std::string_view promise);

// The digest of a map that always gives the same output.
uint64_t SteadyDigest(uint32_t map);

// A map's part in the sum that stands for the content of a reducer's output.
uint64_t Fingerprint(uint32_t map, uint64_t digest);

// The value of a map's counter `records`. A reducer counts one of `groups`.
inline int64_t RecordsOf(uint64_t digest) { return 1 + static_cast<int64_t>(digest % 1000); }

struct TaskTruth {
  uint32_t failures = 0;  // As workers saw them.
  uint32_t machine_failures = 0;
  uint32_t deaths = 0;  // Of workers that the master took to be running it.
  std::string winner;   // The last that was stored.
  std::string winner_worker;
  uint64_t digest = 0;
  bool may_repeat = false;  // Something has happened to the winner's output.
};

struct JobTruth {
  JobShape shape;
  bool fickle = false;           // Its maps may differ from one run to the next.
  std::optional<TaskId> poison;  // Fails wherever it runs.
  std::optional<TaskId> killer;  // Kills the worker that runs it.
  uint64_t steady_content = 0;   // Of each part, unless it is fickle.

  std::array<std::vector<TaskTruth>, kStageNames.size()> tasks;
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

  std::vector<TaskTruth>& stage(StageKind step) { return tasks[static_cast<size_t>(step)]; }
  TaskTruth& task(TaskId id) { return stage(id.stage).at(id.index); }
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
  void BeginCommitStep(const CommitStep& step);
  // Changes the output folder as the step would, or fails if it is asked to and still can.
  absl::Status DoCommitStep(const CommitStep& step, bool fail);

  void NoteFailedGather(const std::string& job_id);
  void NoteMasterCrash();
  // The master has cause to think that the worker no longer has its maps' runs.
  void NoteRunsInDoubt(const std::string& worker_id);
  // It is at one end of a link that has failed or crawled, so it may be cut off.
  void NoteLinkTrouble(const std::string& worker_id) { badly_linked_.insert(worker_id); }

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
};

}  // namespace millrace::simulator
