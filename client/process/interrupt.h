#pragma once

#include <stop_token>

namespace millrace {

// From now on Ctrl-C, SIGTERM and SIGHUP do not end the process, but request a stop of the source
// returned. Call it first before any thread starts; later calls give the same.
std::stop_source CatchInterrupts();

}  // namespace millrace
