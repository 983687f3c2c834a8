#include "common/system/stop.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>

#include "common/check.h"

namespace millrace {
namespace {

bool IsIgnored(int signal) {
  struct sigaction action = {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool InputHasEnded() {
  std::array<char, 256> discarded;
  return read(STDIN_FILENO, discarded.data(), discarded.size()) <= 0;
}

}  // namespace

StopSignals::StopSignals(bool watch_standard_input)
    : requests_(eventfd(0, EFD_CLOEXEC)), watch_standard_input_(watch_standard_input) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  if (!IsIgnored(SIGHUP)) sigaddset(&signals, SIGHUP);
  signals_.Reset(signalfd(-1, &signals, SFD_CLOEXEC));
  sigaddset(&signals, SIGPIPE);
  CHECK(signals_ && requests_ && pthread_sigmask(SIG_BLOCK, &signals, nullptr) == 0);
}

StopCause StopSignals::Wait() {
  while (true) {
    std::array<pollfd, 3> sources = {{{signals_.get(), POLLIN, 0},
                                      {requests_.get(), POLLIN, 0},
                                      {watch_standard_input_ ? STDIN_FILENO : -1, POLLIN, 0}}};
    if (poll(sources.data(), sources.size(), -1) <= 0) continue;
    const auto& [signal, request, input] = sources;
    if (signalfd_siginfo info; signal.revents != 0 && read(signal.fd, &info, sizeof info) > 0) {
      return info.ssi_signo == SIGTERM ? StopCause::kTerminate : StopCause::kInterrupt;
    }
    if (eventfd_t count; request.revents != 0 && eventfd_read(request.fd, &count) == 0) {
      return StopCause::kRequested;
    }
    if (input.revents != 0 && InputHasEnded()) {
      watch_standard_input_ = false;
      return StopCause::kEndOfInput;
    }
  }
}

void StopSignals::Request() { CHECK(eventfd_write(requests_.get(), 1) == 0); }

}  // namespace millrace
