// A job's status, in words.
#pragma once

#include <chrono>
#include <string>

#include "proto/control.pb.h"

namespace millrace {

std::string StateName(proto::JobState state);

// 3/8.
std::string DoneOfTotal(const proto::TaskCount& tasks);
int PercentDone(const proto::TaskCount& tasks);
std::string ProgressLine(const proto::JobStatus& job);  // A bar, and then the stage in words.

// 2027-01-05T09:30:00Z.
std::string FormatUnixMillis(int64_t time);

// Several lines: how the job ended or how far it is, then its error, or its output and counters.
std::string Summary(const proto::JobStatus& job);

// A line for each warning from the `first` on and, once the job has ended, for each bad record.
std::vector<std::string> Remarks(const proto::JobStatus& job, int first = 0);

std::string LogHeading(const proto::AttemptLog& log);
// The heading, then what the attempt printed.
std::string FormatAttemptLog(const proto::AttemptLog& log);

// Tells of a job on standard error as it runs: with a live line on a terminal, and elsewhere with
// at most a line a second.
class JobReporter {
 public:
  // When quiet it tells only of warnings, bad records and failure. `replay_arguments` is what
  // follows the task in the command that replays a crash, or "" to offer none.
  JobReporter(bool quiet, std::string replay_arguments);

  void Update(const proto::JobStatus& job);  // Passes over a job that has ended.
  // If its output follows, a job that has succeeded needs no summary.
  void Finish(const proto::JobStatus& job, bool output_follows = false);

 private:
  void PrintRemarks(const proto::JobStatus& job);
  void PrintProgress(const proto::JobStatus& job);

  const bool quiet_;
  const std::string replay_arguments_;
  int warnings_shown_ = 0;
  std::string waiting_for_;
  std::string progress_;
  std::chrono::steady_clock::time_point next_plain_line_;
};

}  // namespace millrace
