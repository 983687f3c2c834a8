// Sizes and durations as people type and read them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/status.h"

namespace millrace {

// A number of bytes, or `64KiB`, `256M`, `1.5G`, `1TiB`, in any letter case. `MB` is refused,
// since people mean two things by it.
absl::StatusOr<uint64_t> ParseSize(std::string_view text);

// `512`, `64KiB`, `1.5GiB`: rounded to one decimal place.
std::string FormatSize(uint64_t bytes);

// `0`, `250ms`, `10s`, `1.5m`, `1h30m`: rounded up to a millisecond, and at most 100 years.
absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text);

std::string FormatDuration(std::chrono::milliseconds duration);

}  // namespace millrace
