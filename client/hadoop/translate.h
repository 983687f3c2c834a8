// From Hadoop's arguments to an ordinary request for the built-in job `stream`, which reads every
// property as a parameter and checks those that it honours.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/hadoop/arguments.h"
#include "client/request/job_request.h"

namespace millrace::hadoop {

inline constexpr uint32_t kMostAttempts = 1000;

// A file, folder or archive for each task's folder.
struct Shipment {
  Path path;
  std::string name;
  bool unpack = false;
};

struct Translation {
  void AddParam(const std::string& name, const std::string& value);
  // For what Hadoop has no property for. jobs/stream reads these under the same prefix.
  void AddArgument(const std::string& name, const std::string& value);

  JobRequest request;  // Without the two below, until Ship adds them.
  std::vector<Shipment> shipments;
  std::map<std::string, std::string> commands;  // By role: mapper, combiner or reducer.
  std::vector<std::string> warnings;
};

// Looks at no file.
absl::StatusOr<Translation> Translate(const CommandLine& line);

}  // namespace millrace::hadoop
