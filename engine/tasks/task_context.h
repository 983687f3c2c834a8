#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/input/split_lines.h"
#include "engine/output/part_files.h"
#include "engine/progress.h"
#include "mr/internal/definition.h"
#include "proto/task.pb.h"

namespace millrace {

// A test's way to make the engine spill every few records: -D millrace.buffer.bytes=N.
inline constexpr char kBufferBytesParam[] = "millrace.buffer.bytes";
// And to have rounds saved after every N milliseconds of work.
inline constexpr char kSaveEveryParam[] = "millrace.save.ms";

// What the code of a running task works with: its orders, its job, its share of memory, and the
// result that it will report.
class TaskContext final : public mr::internal::TaskPort {
 public:
  TaskContext(const proto::Task& task, const mr::internal::Define& define, Progress& progress);
  TaskContext(const TaskContext&) = delete;
  ~TaskContext() { progress_.ForgetCounters(); }

  const proto::Task& task() const { return task_; }
  const mr::internal::Definition& job() const { return job_; }
  // The round that a sample, cut or map task is for.
  const mr::internal::Round& round() const { return job_.rounds.at(task_.round()); }
  Progress& progress() { return progress_; }
  proto::Result& result() { return result_; }
  // Whoever writes runs adds their size to this.
  uint64_t& spilled_bytes() { return spilled_bytes_; }

  std::optional<uint64_t> TestParam(std::string_view name) const;
  size_t max_line_bytes() const;
  size_t max_record_bytes() const;
  // What the engine may use for its sort buffers, hash tables and merges together.
  size_t buffer_bytes() const;
  // A map's shares of that: for the rounds that it reads, and for what it emits.
  size_t read_bytes() const { return round().then ? buffer_bytes() / 3 : 0; }
  size_t collect_bytes() const { return buffer_bytes() - read_bytes(); }
  // The pieces of a plan, sample or map task.
  std::vector<proto::Piece> Pieces() const;
  Reading MakeReading() const;
  // Gives the job the result of its next survey, and has it declare itself afresh.
  void AddSurvey(std::string result);
  // For a survey that reads a sample, in which a fault may be the sample's own.
  void set_sampling(bool sampling) { info_.sampling = sampling; }
  // The job as it would be if its pending test let the loop go on, if it has one that may.
  std::unique_ptr<mr::internal::Definition> DeclareNextTurn() const;

  PartFiles MakePartFiles(std::string_view default_prefix) const;
  void FinishPartFiles(PartFiles& files);
  // For the engine's own counters, which job code cannot change.
  void Report(std::string_view counter, int64_t value) { CounterNamed(counter)->Set(value); }
  // Each moves what the mapper has noted into the result, for the master to judge. A check of a
  // file that was all in `piece` is judged at once, so a map reports few however many files it has.
  void ReportFileChecks(const proto::Piece& piece);
  void ReportJobChecks();
  proto::Result TakeResult();

  const mr::TaskInfo& info() const override { return info_; }
  const std::vector<mr::Piece>& split() const override { return split_; }
  mr::internal::CounterValue* CounterNamed(std::string_view name) override;
  void SetStatus(std::string_view status) override;
  void Warn(std::string_view text) override;
  [[noreturn]] void Fail(std::string_view why) override;
  [[noreturn]] void FailFileAccess(std::string_view action, std::string_view path) override;

 private:
  // Job code runs in other tasks too, but what it counts and warns of there is dropped.
  bool is_counted() const { return task_.has_map() || task_.has_reduce(); }
  void Declare(mr::internal::Definition& job, std::vector<std::string> surveyed,
               mr::internal::LoopState loops) const;
  void DeclareOwn(std::vector<std::string> surveyed);

  const proto::Task& task_;
  const mr::internal::Define& define_;
  Progress& progress_;
  mr::internal::Definition job_;
  mr::TaskInfo info_;
  std::vector<mr::Piece> split_;
  std::set<std::string, std::less<>> warnings_;
  uint64_t spilled_bytes_ = 0;
  proto::Result result_;
};

}  // namespace millrace
