// A job as a command line asks for it, before anything is checked or sent.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/system/files.h"
#include "proto/job.pb.h"

namespace millrace {

inline constexpr char kAsTextHelp[] = "Read even an input that is plainly not text, byte for byte";

struct LocalFile {
  Path path;
  std::string name;  // In each task's working folder.
};

struct JobRequest {
  JobRequest() {
    submission.set_max_attempts(4);
    submission.set_task_timeout_ms(10 * 60 * 1000);
  }

  bool prints_output() const {
    return submission.settings().output().empty() || submission.settings().output() == "-";
  }

  std::string job;  // A built-in job's name, or a path with a slash.
  std::vector<LocalFile> files;
  // Leave out request_id, executable, files, plan_reads_files and working_dir. The output may be
  // relative, and is standard output if it is empty or "-". An input may be a pipe, or NAME=PATH.
  // The job's name is by default its executable's.
  proto::Submission submission;

  // From a caller that knows its job, which then need not be started to ask.
  std::optional<proto::Description> description;
  // The inputs that are kept outputs of earlier jobs. Their paths are as the cluster sees them.
  std::vector<int> kept_inputs;
};

}  // namespace millrace
