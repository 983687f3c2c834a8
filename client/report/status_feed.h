// Tells a program that has started mrctl how its job goes. The Python package and the `hadoop`
// command read this; it is no part of the user's interface.
#pragma once

#include <stop_token>

#include "proto/job.pb.h"

namespace millrace {

// Requests a stop once the pipe that `fd` writes to has no reader, however that reader ended.
void StopWhenUnread(int fd, std::stop_source stop);

// Writes a line of JSON for each status: {"job": as --json prints it, "progress": a line to show,
// "map": percent, "reduce": percent, "remarks": [the warnings and bad records that are new]}.
class StatusFeed {
 public:
  explicit StatusFeed(int fd) : fd_(fd) {}

  void Send(const proto::JobStatus& job);

 private:
  int fd_;
  int warnings_sent_ = 0;
};

}  // namespace millrace
