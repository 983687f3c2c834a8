// What the scheduler wants done in the world.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "master/scheduler/records.h"

namespace millrace {

// Names one stream of one worker. Never 0, and never reused.
using LinkId = uint64_t;

struct Order {
  LinkId link = 0;
  std::shared_ptr<const proto::MasterMessage> message;  // Null means: end the stream.
};

// A winning attempt's output.
struct Part {
  std::string attempt_id;
  std::string omitted_file;             // If not empty, a file of its folder to leave out.
  std::vector<WrittenFile> files = {};  // As the attempt reported them. The commit checks these.
};

// Slow work on a job's output folder. A job has one at a time; report it to
// Scheduler::CommitStepDone, or to Scheduler::PartsLost if it found parts missing.
struct CommitStep {
  enum class Kind { kGather, kPublish, kRelease };

  Kind kind = Kind::kGather;
  std::string job_id;
  std::vector<Part> parts;  // To gather or to publish.
  bool is_resumed = false;  // For a publish: a master that died may have done it already.
};

// Saved runs that a job no longer needs. Nothing waits for their removal.
struct Removal {
  std::string job_id;
  std::string folder;
};

// Store all the records, atomically and durably. Only then act on the rest, in order.
struct Effects {
  std::vector<Record> records;
  std::vector<Order> orders;
  std::vector<CommitStep> commit_steps;
  std::vector<Removal> removals;
  std::vector<std::string> warnings;  // For the log.

  bool empty() const {
    return records.empty() && orders.empty() && commit_steps.empty() && removals.empty() &&
           warnings.empty();
  }
};

}  // namespace millrace
