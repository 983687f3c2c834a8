// Lets a thread wait for the order to stop, with no signal handler.
#pragma once

#include "common/system/fd.h"

namespace millrace {

enum class StopCause {
  kTerminate,   // SIGTERM.
  kInterrupt,   // SIGINT or SIGHUP.
  kEndOfInput,  // Standard input was closed.
  kRequested,   // By Request.
};

// Make one in main before any thread starts. It blocks those signals and SIGPIPE for good, so
// spawn children with an empty signal mask. A SIGHUP that nohup has set to be ignored stays so.
class StopSignals {
 public:
  explicit StopSignals(bool watch_standard_input);

  // One thread at a time. May be called again, to wait for a further order.
  StopCause Wait();

  // Ends the present Wait, or else the next. Any thread may call it.
  void Request();

 private:
  UniqueFd signals_;
  UniqueFd requests_;
  bool watch_standard_input_;
};

}  // namespace millrace
