#include "common/exact_sum.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace millrace {
namespace {

constexpr int kDigitBits = 32;
constexpr int64_t kBase = int64_t{1} << kDigitBits;
constexpr size_t kStoredDigitBytes = 1 + sizeof(int32_t);

}  // namespace

void ExactSum::Add(double number) {
  constexpr int kMantissaBits = 52, kLeastExponent = -1074;
  if (!std::isfinite(number)) {
    // Only whether there were any matters, and the count must fit in a stored digit.
    places_[std::isnan(number) ? kNans : number > 0 ? kInfinities : kNegativeInfinities] = 1;
    return;
  }
  const auto bits = std::bit_cast<uint64_t>(std::abs(number));
  // Subnormal numbers have the scale of the least normal ones, and no leading 1.
  const uint64_t scale = std::max<uint64_t>(bits >> kMantissaBits, 1) - 1;
  const auto mantissa = static_cast<int64_t>(bits - (scale << kMantissaBits));
  AddShifted(number < 0 ? -mantissa : mantissa,
             kFractionBits + kLeastExponent + static_cast<int>(scale));
}

void ExactSum::Add(int64_t number) { AddShifted(number, kFractionBits); }

void ExactSum::AddShifted(int64_t number, int bits) {
  const __int128 shifted = __int128{number} << bits % kDigitBits;
  int64_t* const digits = &places_[static_cast<size_t>(bits / kDigitBits)];
  digits[0] += static_cast<uint32_t>(shifted);
  digits[1] += static_cast<uint32_t>(shifted >> kDigitBits);
  digits[2] += static_cast<int64_t>(shifted >> 2 * kDigitBits);
  NoteAddition();
}

void ExactSum::AddTimes(std::string_view sum, int64_t factor) {
  for (; sum.size() >= kStoredDigitBytes; sum.remove_prefix(kStoredDigitBytes)) {
    int32_t digit = 0;
    std::memcpy(&digit, sum.data() + 1, sizeof digit);
    if (const auto place = static_cast<uint8_t>(sum[0]); place < kPlaces) {
      places_[place] += factor * digit;
    }
  }
  NoteAddition();
}

// An addition moves a digit by less than 2^32, so this many cannot overflow one.
void ExactSum::NoteAddition() {
  if (++additions_ < 1U << 30) return;
  places_ = Carried();
  additions_ = 0;
}

ExactSum::Places ExactSum::Carried() const {
  Places places = places_;
  for (size_t i = 0; i + 1 < kDigits; ++i) {
    const auto digit = static_cast<int32_t>(places[i]);
    places[i + 1] += (places[i] - digit) / kBase;
    places[i] = digit;
  }
  return places;
}

std::string ExactSum::Serialize() const {
  const Places places = Carried();
  std::string bytes;
  for (size_t place = 0; place < kPlaces; ++place) {
    const auto digit = static_cast<int32_t>(places[place]);
    if (digit == 0) continue;
    bytes += static_cast<char>(place);
    bytes.append(reinterpret_cast<const char*>(&digit), sizeof digit);
  }
  return bytes;
}

double ExactSum::ToDouble() const {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Places places = Carried();
  const bool rises = places[kInfinities] != 0, falls = places[kNegativeInfinities] != 0;
  if (places[kNans] != 0 || (rises && falls)) return std::numeric_limits<double>::quiet_NaN();
  if (rises || falls) return rises ? kInfinity : -kInfinity;

  // Takes digits until there are more bits than a double holds.
  size_t unread = kDigits;
  __int128 leading = 0;
  while (unread > 0 && leading >= INT64_MIN && leading <= INT64_MAX) {
    leading = leading * kBase + places[--unread];
  }
  const int exponent = static_cast<int>(unread) * kDigitBits - kFractionBits;
  // The rest is less than one unit, so only its sign can change the rounding.
  while (unread > 0 && places[unread - 1] == 0) --unread;
  const int rest = unread == 0 ? 0 : places[unread - 1] > 0 ? 1 : -1;
  return std::ldexp(static_cast<double>(2 * leading + rest), exponent - 1);
}

std::optional<int64_t> ExactSum::ToInteger() const {
  const Places places = Carried();
  __int128 whole = 0;
  for (size_t i = kDigits; i-- > kFractionBits / kDigitBits;) {
    whole = whole * kBase + places[i];
    if (whole < INT64_MIN || whole > INT64_MAX) return std::nullopt;
  }
  return static_cast<int64_t>(whole);
}

}  // namespace millrace
