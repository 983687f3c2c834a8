// What mrctl prints, and how it exits.
#pragma once

#include <string_view>

#include "common/flags.h"
#include "common/status.h"

namespace millrace {

inline constexpr int kExitSucceeded = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitRefused = kUsageExitStatus;

// These end the text with a line feed, and escape whatever a terminal would act on. Any thread
// may call them.
void PrintResult(std::string_view text);  // On standard output.
void PrintNote(std::string_view text);    // On standard error.
void PrintError(const absl::Status& error);

// Prints the error and returns kExitRefused.
int Refuse(const absl::Status& error);

// Whether standard error is a terminal that can redraw a line.
bool HasLiveLine();

// Redraws the terminal's last line, which the next thing printed replaces. "" erases it.
// REQUIRES: HasLiveLine(), and `ascii` is ours.
void DrawLiveLine(std::string_view ascii);

}  // namespace millrace
