// Runs a mapper, combiner or reducer to its end. One thread serves all its pipes, and waits for
// none of them alone, so no order of reading and printing can stall it.
#pragma once

#include <mr/task.h>

#include <functional>
#include <string>
#include <string_view>

#include "jobs/stream/config/config.h"

namespace millrace::stream {

// How much input to offer at once.
inline constexpr size_t kBatchBytes = 128 * 1024;

struct CommandIo {
  // Appends about kBatchBytes of input. Returns false, perhaps with a last batch, at its end; a
  // command that stops reading is not offered the rest.
  std::function<bool(std::string& batch)> feed;
  // Is given what the command prints, in whole lines, for ForEachLine.
  std::function<void(std::string_view lines)> take;
};

// Throws std::runtime_error if the command fails. Its standard error goes to ours, but for
// reporter: lines.
void RunCommand(const Config& config, const Role& role, mr::Task& task, const CommandIo& io);

}  // namespace millrace::stream
