#include "common/text/units.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <array>
#include <cmath>

#include "common/text/text.h"

namespace millrace {
namespace {

// The bytes in one `unit`, which is in lower case.
std::optional<double> UnitBytes(const std::string& unit) {
  if (unit.empty() || unit == "b") return 1;
  double bytes = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    bytes *= 1024;
    if (unit == prefix || unit == prefix + "i" || unit == prefix + "ib") return bytes;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<uint64_t> ParseSize(std::string_view text) {
  text = Trimmed(text);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const auto count = ParseDecimal<double>(digits);
  const auto unit =
      UnitBytes(absl::AsciiStrToLower(std::string(Trimmed(text.substr(digits.size())))));
  if (!count || !unit || (*unit == 1 && *count != std::floor(*count))) {
    return absl::InvalidArgumentError(
        fmt::format("'{}' is not a size; write bytes, or 64KiB, 256MiB or 2GiB", text));
  }
  constexpr double kLargestExact = 0x1p53;
  if (*count * *unit >= kLargestExact) {
    return absl::InvalidArgumentError(fmt::format("the size '{}' is too large", text));
  }
  return static_cast<uint64_t>(std::ceil(*count * *unit));
}

std::string FormatSize(uint64_t bytes) {
  constexpr std::array kUnits = {"", "KiB", "MiB", "GiB", "TiB"};
  auto count = static_cast<double>(bytes);
  size_t unit = 0;
  for (; count >= 1024 && unit + 1 < kUnits.size(); ++unit) count /= 1024;
  return fmt::format("{}{}", std::round(count * 10) / 10, kUnits[unit]);
}

absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  absl::Duration duration;
  if (!absl::ParseDuration(std::string(Trimmed(text)), &duration) ||
      duration < absl::ZeroDuration()) {
    return absl::InvalidArgumentError(
        fmt::format("'{}' is not a duration; write it as 500ms, 30s, 10m or 2h", text));
  }
  if (duration > absl::Hours(100 * 365 * 24)) {
    return absl::InvalidArgumentError(fmt::format("the duration '{}' is too long", text));
  }
  return absl::ToChronoMilliseconds(absl::Ceil(duration, absl::Milliseconds(1)));
}

std::string FormatDuration(std::chrono::milliseconds duration) {
  return absl::FormatDuration(absl::FromChrono(duration));
}

}  // namespace millrace
