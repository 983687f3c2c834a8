// The reducing side of a task: one partition of each round that it reads.
#pragma once

#include <memory>
#include <vector>

#include "engine/tasks/task_context.h"

namespace millrace {

// Merges each round's runs, applies its Combine and KeepFirst, and finds its groups. It keeps the
// task's progress up to date as they are read.
class RoundReaders {
 public:
  // They share `memory_bytes`. `files` is for ReduceBuckets, and only a reduce task has them.
  RoundReaders(TaskContext& context, const mr::internal::Sources& sources, size_t memory_bytes,
               mr::internal::FilesPort* files = nullptr);
  ~RoundReaders();

  mr::internal::RecordPorts ports() const { return ports_; }

 private:
  class Reader;

  std::vector<std::unique_ptr<Reader>> readers_;
  std::vector<mr::internal::RecordPort*> ports_;
};

}  // namespace millrace
