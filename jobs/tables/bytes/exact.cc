#include "jobs/tables/bytes/exact.h"

#include <array>
#include <charconv>
#include <string>

#include "jobs/lib/ordered_bytes.h"

namespace millrace::tables {
namespace {

using Magnitude = unsigned __int128;

constexpr auto kPowersOfTen = [] {
  std::array<__int128, kMaxDigits + 1> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

Magnitude MagnitudeOf(__int128 units) {
  return units < 0 ? 0 - static_cast<Magnitude>(units) : static_cast<Magnitude>(units);
}

// Reads the exponent that follows the digits. One that is too large to hold is taken for kHuge.
int64_t ExponentOf(std::string_view rest) {
  constexpr int64_t kHuge = 100'000'000'000'000'000;
  int64_t exponent = 0;
  for (const char c : rest) {
    if (c >= '0' && c <= '9') exponent = std::min(exponent * 10 + (c - '0'), kHuge);
  }
  return rest.find('-') == std::string_view::npos ? exponent : -exponent;
}

std::string DigitsOf(Magnitude number) {
  std::string digits;
  for (; number > UINT64_MAX; number /= 10)
    digits.insert(0, 1, static_cast<char>('0' + number % 10));
  return std::to_string(static_cast<uint64_t>(number)) + digits;
}

}  // namespace

std::optional<Exact> Exact::Of(std::string_view numeral) {
  const bool negative = numeral[0] == '-';
  Exact number;
  bool is_fraction = false;
  int64_t places = 0;
  size_t at = negative;
  for (; at < numeral.size() && numeral[at] <= '9'; ++at) {
    if (numeral[at] == '.') {
      is_fraction = true;
      continue;
    }
    if (number.units >= kPowersOfTen[kMaxDigits - 1]) return std::nullopt;
    number.units = number.units * 10 + (numeral[at] - '0');
    places += is_fraction;
  }
  if (at < numeral.size()) places -= ExponentOf(numeral.substr(at));
  if (places < 0 && number.units != 0) {
    if (places < -kMaxDigits || number.units >= kPowersOfTen[kMaxDigits + places])
      return std::nullopt;
    number.units *= kPowersOfTen[-places];
  }
  if (places > kMaxDigits) return std::nullopt;
  number.places = static_cast<int>(std::max<int64_t>(places, 0));
  if (negative) number.units = -number.units;
  return number;
}

bool Exact::AddAtOtherScale(__int128 other_units, int other_places) {
  Exact other = {other_units, other_places};
  if (other.places > places) std::swap(*this, other);
  return !__builtin_mul_overflow(other.units, kPowersOfTen[places - other.places], &other.units) &&
         !__builtin_add_overflow(units, other.units, &units);
}

void Exact::AppendText(Buffer& text) const {
  if (places == 0 && units >= INT64_MIN && units <= INT64_MAX) {
    return text.AppendNumber(static_cast<int64_t>(units));
  }
  std::string digits = DigitsOf(MagnitudeOf(units));
  const auto fraction = static_cast<size_t>(places);
  if (digits.size() <= fraction) digits.insert(0, fraction + 1 - digits.size(), '0');
  if (fraction != 0) digits.insert(digits.size() - fraction, 1, '.');
  if (units < 0) text.Append('-');
  text.Append(digits);
}

double Exact::DividedBy(int64_t count) const {
  // One division of two numbers that doubles hold exactly is rounded once.
  constexpr __int128 kExactInDouble = __int128{1} << 53;
  if (MagnitudeOf(units) <= kExactInDouble && places <= 15 &&
      count * kPowersOfTen[places] <= kExactInDouble) {
    return static_cast<double>(units) / static_cast<double>(count * kPowersOfTen[places]);
  }
  // A halfway point between two doubles of this size has fewer places than these, so a last digit
  // for the remainder is enough to round by.
  constexpr int kPlaces = 260;
  const auto divisor = static_cast<Magnitude>(count);
  std::string text = (units < 0 ? "-" : "") + DigitsOf(MagnitudeOf(units) / divisor) + ".";
  Magnitude remainder = MagnitudeOf(units) % divisor;
  for (int i = 0; i < kPlaces && remainder != 0; ++i, remainder %= divisor) {
    text += static_cast<char>('0' + (remainder *= 10) / divisor);
  }
  text.append(remainder != 0 ? "1" : "0").append("e-").append(std::to_string(places));
  double quotient = 0;
  std::from_chars(text.data(), text.data() + text.size(), quotient);
  return quotient;
}

// Zero is 80. A positive number is then its power of ten, as one byte from 82 to FD or else as 81
// or FE and eight more; and its digits, two to a byte, each as one more than it is, up to a zero. A
// negative number is its magnitude with every bit flipped.
void AppendNumberOrder(Buffer& bytes, std::string_view numeral) {
  Decimal number = ReadDecimal(numeral);
  if (number.IsZero()) return bytes.Append('\x80');
  int64_t power = std::ssize(number.whole);
  if (number.length < numeral.size()) power += ExponentOf(numeral.substr(number.length));
  for (; number.whole.empty() && number.fraction[0] == '0'; --power)
    number.fraction.remove_prefix(1);
  while (number.fraction.empty() && number.whole.back() == '0') number.whole.remove_suffix(1);

  char* const start = bytes.Reserve(numeral.size() / 2 + 11);
  char* to = start;
  constexpr int64_t kShortPowers = 60;
  if (power >= -kShortPowers && power <= kShortPowers) {
    *to++ = static_cast<char>(0xC0 + power);
  } else {
    *to++ = power < 0 ? '\x81' : '\xFE';
    for (int shift = 56; shift >= 0; shift -= 8) *to++ = static_cast<char>(power >> shift);
  }
  int pending = 0;
  for (const std::string_view digits : {number.whole, number.fraction}) {
    for (const char digit : digits) {
      if (pending != 0) *to++ = static_cast<char>(pending | (digit - '0' + 1));
      pending = pending == 0 ? (digit - '0' + 1) << 4 : 0;
    }
  }
  *to++ = static_cast<char>(pending);
  if (number.negative)
    std::transform(start, to, start, [](char byte) { return static_cast<char>(~byte); });
  bytes.Commit(to);
}

}  // namespace millrace::tables
