#include "client/report/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "common/text/text.h"

namespace millrace {
namespace {

std::atomic<bool> live_line_is_drawn = false;

void PrintLine(std::FILE* stream, std::string_view text) {
  if (live_line_is_drawn) DrawLiveLine("");
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::fputs((PrintableLines(text) + '\n').c_str(), stream);
}

size_t TerminalColumns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void PrintResult(std::string_view text) { PrintLine(stdout, text); }

void PrintNote(std::string_view text) { PrintLine(stderr, text); }

void PrintError(const absl::Status& error) { PrintNote("mrctl: " + Message(error)); }

int Refuse(const absl::Status& error) {
  PrintError(error);
  return kExitRefused;
}

bool HasLiveLine() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void DrawLiveLine(std::string_view ascii) {
  // A line that wrapped could not be redrawn.
  std::fputs(fmt::format("\r{}\x1b[K", ascii.substr(0, TerminalColumns() - 1)).c_str(), stderr);
  live_line_is_drawn = !ascii.empty();
}

}  // namespace millrace
