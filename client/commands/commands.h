// mrctl's commands, which main.cc lists. Each takes the arguments after its name, and returns the
// exit status.
#pragma once

#include <string>
#include <vector>

namespace millrace {

using Arguments = std::vector<std::string>;

// start.cc
int RunCommand(const Arguments& arguments);
int SubmitCommand(const Arguments& arguments);

// stream.cc
int StreamCommand(const Arguments& arguments);

// hadoop.cc
int HadoopCommand(const Arguments& arguments);

// python.cc
int PythonClusterCommand(const Arguments& arguments);
int PythonJobCommand(const Arguments& arguments);

// s3.cc
int S3Command(const Arguments& arguments);

// follow.cc
int WaitCommand(const Arguments& arguments);
int CancelCommand(const Arguments& arguments);
int LogsCommand(const Arguments& arguments);

// inspect.cc
int StatusCommand(const Arguments& arguments);
int JobsCommand(const Arguments& arguments);
int WorkersCommand(const Arguments& arguments);

// ui.cc
int UiCommand(const Arguments& arguments);

// new.cc
int NewCommand(const Arguments& arguments);

// replay.cc
int ReplayCommand(const Arguments& arguments);

}  // namespace millrace
