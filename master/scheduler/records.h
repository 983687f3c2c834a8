// What the scheduler asks to have stored, and is given back after a restart.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/bounded_log.h"
#include "common/text/task_name.h"
#include "master/scheduler/splits.h"
#include "proto/orders.pb.h"

namespace millrace {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;

inline double SecondsOf(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline int64_t UnixMillisOf(Time time) {
  return floor<std::chrono::milliseconds>(time).time_since_epoch().count();
}

// The numbers of the enumerations in this file are part of the state folder's format.
enum class StageKind : uint8_t { kPlan = 0, kSample = 1, kCut = 2, kMap = 3, kReduce = 4 };

inline constexpr std::array<std::string_view, 5> kStageNames = {"plan", "sample", "cut", "map",
                                                                "reduce"};

// `round` is the one that the stage is for, counting the output as the last. A plan's is the first
// that it declares.
struct StageId {
  StageKind kind = StageKind::kPlan;
  uint32_t round = 0;

  auto operator<=>(const StageId&) const = default;
};

struct TaskId {
  StageKind stage = StageKind::kPlan;
  uint32_t index = 0;
  uint32_t round = 0;

  static TaskId In(StageId stage, uint32_t index) { return {stage.kind, index, stage.round}; }
  StageId stage_id() const { return {stage, round}; }
  std::string Name() const {
    return TaskName(kStageNames[static_cast<size_t>(stage)], index, round);
  }
  bool operator==(const TaskId&) const = default;
};

enum class Outcome : uint8_t {
  kRunning = 0,
  kWon = 1,
  kFailed = 2,
  kLost = 3,     // With its worker, or for want of runs.
  kStopped = 4,  // No longer wanted.
};

inline std::string_view NameOf(Outcome outcome) {
  constexpr std::array kNames = {"running", "succeeded", "failed", "lost", "stopped"};
  return kNames.at(static_cast<size_t>(outcome));
}

// Written when the attempt starts, and again when it ends.
struct AttemptRecord {
  std::string job_id;
  std::string id;
  TaskId task;
  uint32_t number = 0;  // Within its task, from 0.
  std::string worker_id;
  std::string address;  // The worker's.
  uint32_t slot = 0;    // Which of the worker's slots it takes.
  bool backup = false;
  Time started;
  Time ended;
  Outcome outcome = Outcome::kRunning;
  std::string why;             // Unless it runs or won.
  bool blames_worker = false;  // It failed in a way that does not count against the task.
  std::shared_ptr<const proto::Result> result;  // If it won, until the job ends.

  // The rest of a failure's message is the end of the log.
  std::string Cause() const { return why.substr(0, why.find('\n')); }
  bool went_wrong() const { return outcome == Outcome::kFailed || outcome == Outcome::kLost; }
};

// A file in an attempt's output folder.
struct WrittenFile {
  std::string name;
  uint64_t bytes = 0;
  proto::PendingObject pending = {};  // If the output is in S3.
};

// What an attempt printed and used. It may come after the attempt's job has ended.
struct ReportRecord {
  std::string job_id;
  std::string attempt_id;
  LogText log;
  proto::Usage usage = {};
};

struct PartitionRecord {
  std::string job_id;
  std::vector<uint64_t> bytes;  // For each reducer, from the maps that have finished.
};

enum class Phase : uint8_t {
  kWorking = 0,
  kGathering = 1,   // Never stored: it follows from the winners.
  kPublishing = 2,  // The intent to commit. No cancel undoes it; only a lost part does.
  kReleasing = 3,   // The verdict is final, and the claim has yet to be removed.
  kEnded = 4,
};

struct PhaseRecord {
  Phase phase = Phase::kWorking;
  proto::JobStatus verdict;  // The status with which the job is to end, or did.
};

struct WorkerRecord {
  proto::Hello hello;
  bool gone = false;
};

// Something that went wrong with a worker, in words for the operator.
struct Trouble {
  Time time;
  std::string why;
};

struct LostWorker {
  proto::Hello hello;
  Trouble loss;
};

using Record = std::variant<AttemptRecord, ReportRecord, PartitionRecord, PhaseRecord, WorkerRecord,
                            LostWorker>;

// What never changes once a job is accepted.
struct JobSpec {
  std::string id;
  Time submitted;
  proto::Submission submission;
  Input input;
  std::string output;        // With its links resolved; or in S3, with no slash at its end.
  std::string attempts_dir;  // Holds each attempt's output folder.
};

struct SavedJob {
  std::shared_ptr<const JobSpec> spec;
  PhaseRecord phase;
  std::vector<AttemptRecord> attempts;  // The last record of each, in the order of writing.
  std::vector<uint64_t> partition_bytes;
};

// The jobs that have not ended, oldest first, and the workers that are not gone.
struct SavedState {
  std::vector<SavedJob> jobs;
  std::vector<proto::Hello> workers;
};

}  // namespace millrace
