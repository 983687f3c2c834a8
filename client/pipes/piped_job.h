// A job's standard input and output. Tasks may run twice and on any machine, so both go by way of a
// scratch folder that the master keeps.
#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "client/cluster/master_client.h"

namespace millrace {

class PipedJob {
 public:
  // `master` must outlive this.
  explicit PipedJob(MasterClient& master) : master_(master) {}
  PipedJob(const PipedJob&) = delete;
  // Removes the folder, unless it has been left to the master.
  ~PipedJob();

  // Copies each pipe into the folder, to its end, and gives the job the copies and an output there.
  // It does nothing for a job that has neither pipes nor standard output.
  absl::Status Prepare(JobPackage& package, const std::stop_token& stop);

  // Puts what the user typed in the place of the copies' paths.
  void RenamePipes(proto::JobStatus& job) const;

  // Prints the parts in order, under one header. It is no error if the reader goes away.
  // REQUIRES: the job has succeeded, and had no output of its own.
  absl::Status PrintOutput(const proto::TableOutput& table, const std::stop_token& stop);

  // Keeps the master from taking the folder for abandoned, until `stop`. REQUIRES: as above.
  void KeepOutput(const std::stop_token& stop);

  // For a job that may still run.
  void LeaveToMaster() { folder_.clear(); }

 private:
  MasterClient& master_;
  std::string folder_;
  std::map<std::string, std::string> copies_;  // By the pipe's name for the user.
};

}  // namespace millrace
