#include "common/system/crash_point.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace millrace {

void CrashPoint(std::string_view name) {
  static const char* const setting = std::getenv("MR_CRASH_AT");
  if (setting == nullptr) return;
  const std::string_view text = setting;
  if (text.size() == name.size() || text.substr(0, text.find(':')) != name) return;
  const char* marker = setting + name.size() + 1;
  if (open(marker, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600) >= 0) kill(getpid(), SIGKILL);
}

}  // namespace millrace
