#include "client/process/interrupt.h"

#include <thread>

#include "common/system/stop.h"

namespace millrace {

std::stop_source CatchInterrupts() {
  static const std::stop_source interrupts = [] {
    std::stop_source source;
    std::thread([source, signals = StopSignals(/*watch_standard_input=*/false)]() mutable {
      signals.Wait();
      source.request_stop();
    }).detach();
    return source;
  }();
  return interrupts;
}

}  // namespace millrace
