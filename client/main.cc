#include <fcntl.h>
#include <poll.h>

#include <csignal>
#include <cstdio>

#include "client/commands/commands.h"
#include "client/report/console.h"
#include "client/report/table.h"
#include "common/system/fd.h"
#include "common/version.h"

namespace millrace {
namespace {

struct Command {
  const char* name;
  int (*run)(const Arguments&);
  const char* summary;  // Null if it is not for users.
};

constexpr Command kCommands[] = {
    {"run", RunCommand, "Run a job on a private cluster on this machine"},
    {"submit", SubmitCommand, "Run a job on a standing cluster"},
    {"stream", StreamCommand, "Run a Hadoop Streaming job, from Hadoop's own arguments"},
    {"hadoop", HadoopCommand, "Find the `hadoop` command for mrjob and Luigi"},
    {"jobs", JobsCommand, "List a cluster's jobs"},
    {"workers", WorkersCommand, "List a cluster's workers, and what has gone wrong with them"},
    {"status", StatusCommand, "Show a job's request, progress, counters and attempts"},
    {"wait", WaitCommand, "Follow a job to its end"},
    {"cancel", CancelCommand, "Cancel a job"},
    {"logs", LogsCommand, "Show what a job's attempts printed"},
    {"ui", UiCommand, "Print an address that opens a cluster's web page"},
    {"new", NewCommand, "Write a project for a job of your own"},
    {"replay", ReplayCommand, "Run one task of a job under a debugger"},
    {"python-cluster", PythonClusterCommand, nullptr},
    {"python-job", PythonJobCommand, nullptr},
    {"s3", S3Command, nullptr},
};

std::string Usage() {
  std::vector<TableRow> rows;
  for (const Command& command : kCommands) {
    if (command.summary != nullptr) rows.push_back({command.name, command.summary});
  }
  return fmt::format(
      "Runs MapReduce jobs.\nUsage: mrctl COMMAND [OPTIONS]\n\nCommands:\n{}\n"
      "For example: mrctl run group sales.csv --by store --count --sum amount\n"
      "mrctl COMMAND --help lists a command's options, and mrctl run JOB --help a job's "
      "parameters.",
      FormatTable(rows, "  "));
}

int Dispatch(const Arguments& arguments) {
  if (arguments.empty()) {
    PrintNote(Usage());
    return kExitRefused;
  }
  const std::string& name = arguments.front();
  for (const Command& command : kCommands) {
    if (name == command.name) return command.run({arguments.begin() + 1, arguments.end()});
  }
  if (name == "--version") {
    PrintResult(fmt::format("Millrace {}", Version()));
  } else if (name == "--help" || name == "-h" || name == "help") {
    PrintResult(Usage());
  } else {
    return Refuse(absl::InvalidArgumentError(
        fmt::format("'{}' is not a command; mrctl --help lists them", name)));
  }
  return kExitSucceeded;
}

// Undoes what a parent may have left that would confuse our pipes or hide our children's ends.
void ResetInheritance() {
  std::signal(SIGCHLD, SIG_DFL);
  UniqueFd spare(open("/dev/null", O_RDWR));
  while (spare && spare.get() <= STDERR_FILENO) spare.Reset(dup(spare.Release()));
}

// Whether standard output is a pipe whose reader has gone, as `head` does once it has enough.
bool HasLostItsReader() {
  pollfd output = {STDOUT_FILENO, 0, 0};
  return poll(&output, 1, 0) == 1 && (output.revents & POLLERR) != 0;
}

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) {
  millrace::ResetInheritance();
  int exit_status = millrace::Dispatch({argv + 1, argv + argc});
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && !millrace::HasLostItsReader()) {
    millrace::PrintError(millrace::ErrnoError("write to", "standard output"));
    exit_status = millrace::kExitFailed;
  }
  // Everything of ours is cleaned up, and the libraries' own teardown would only cost time.
  std::_Exit(exit_status);
}
