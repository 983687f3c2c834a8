// Reads a cell that is spelled as the last one in its column was, with no branch that depends on
// its digits. ReadQuickly returns false for any other cell, which sdk/table then reads with care
// and learns the spelling of. Both ways must give the same value. Every cell needs kSlack.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "mr/columns.h"
#include "mr/internal/quick_split.h"

// Unless told, the compiler takes the code after a chain of checks to be cold, and makes it slow.
#define MR_REQUIRE(condition) \
  if (__builtin_expect(!(condition), 0)) return false

namespace mr::internal {

// Fits text of one size, each of whose bytes is within a range of its own.
template <size_t kBytes>
class Stencil {
 public:
  static constexpr size_t kMaxBytes = kBytes;

  // Makes it fit only `text`. REQUIRES: that is no longer than kBytes.
  void Trace(std::string_view text) {
    size_ = text.size();
    most_.fill(INT8_MAX);
    for (size_t at = 0; at < size_; ++at) Allow(at, text[at], text[at]);
  }
  void Allow(size_t at, char from, char to) {
    bias_[at] = static_cast<int8_t>(INT8_MIN - from);
    most_[at] = static_cast<int8_t>(to + bias_[at]);
  }
  // From `at` on, fits what `part` does.
  template <size_t kPartBytes>
  void Inset(size_t at, const Stencil<kPartBytes>& part) {
    std::memcpy(&bias_[at], part.bias_.data(), part.size_);
    std::memcpy(&most_[at], part.most_.data(), part.size_);
  }

  MR_INLINE bool Fits(std::string_view text) const {
    MR_REQUIRE(text.size() == size_);
    Signed16 misfits = {};
#pragma GCC unroll 4
    for (size_t i = 0; i < kBytes; i += 16) {
      const auto aligned = [i](const std::array<int8_t, kBytes>& bytes) MR_INLINE {
        return Load<Bytes16>(static_cast<const char*>(__builtin_assume_aligned(&bytes[i], 16)));
      };
      misfits |= std::bit_cast<Signed16>(
          std::bit_cast<Signed16>(Load<Bytes16>(text.data() + i) + aligned(bias_)) >
          std::bit_cast<Signed16>(aligned(most_)));
    }
    return MaskOf(misfits) == 0;
  }

 private:
  template <size_t>
  friend class Stencil;

  // Adding the bias moves the start of a range to -128, so one comparison checks both its ends.
  alignas(16) std::array<int8_t, kBytes> bias_ = {};
  alignas(16) std::array<int8_t, kBytes> most_ = {};
  size_t size_ = SIZE_MAX;
};

inline constexpr uint64_t kEachByte = 0x0101010101010101;

// The first `size` bytes of `word`, from 1 to 8, as the values of eight digits.
MR_INLINE inline uint64_t AlignDigits(uint64_t word, size_t size) {
  return (word ^ kEachByte * '0') << (64 - 8 * size);
}

MR_INLINE inline uint64_t NonDigits(uint64_t digits) {
  return ((digits + kEachByte * 0x76) | digits) & kEachByte * 0x80;
}

// Adds up neighbours: digits into pairs, pairs into fours, and those into the number.
MR_INLINE inline int64_t SumDigits(uint64_t digits) {
  const uint64_t pairs = (digits * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  const uint64_t fours = (pairs * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  return static_cast<int64_t>(fours * (1 + (uint64_t{10000} << 32)) >> 32);
}

// Reads from 1 to 16 digits.
MR_INLINE inline bool ReadDigits(std::string_view cell, int64_t& number) {
  if (cell.size() - 1 < 8) [[likely]] {
    const uint64_t digits = AlignDigits(Load<uint64_t>(cell.data()), cell.size());
    number = SumDigits(digits);
    return NonDigits(digits) == 0;
  }
  MR_REQUIRE(cell.size() - 1 < 16);
  const uint64_t high = AlignDigits(Load<uint64_t>(cell.data()), cell.size() - 8);
  const uint64_t low = AlignDigits(Load<uint64_t>(cell.data() + cell.size() - 8), 8);
  number = SumDigits(high) * 100'000'000 + SumDigits(low);
  return (NonDigits(high) | NonDigits(low)) == 0;
}

// Where the digits of a date are.
struct DatePlaces {
  enum Part { kCentury, kYear, kHour, kMinute, kMonth, kDay, kSecond };
  using Pairs = uint16_t __attribute__((vector_size(16)));
  // Multiplies a part's two digits, its one or its none into their value.
  static constexpr std::array<uint16_t, 3> kWeights = {0, 1 << 8, 1 + (10 << 8)};

  Pairs weights = {};
  std::array<uint8_t, 8> at = {};
  uint8_t fraction = 0;
  uint8_t fraction_digits = 0;
  int32_t nanoseconds_per_fraction = 0;
  int32_t utc_offset_seconds = 0;

  // REQUIRES: the cell fits a stencil, which keeps minutes and seconds below 60.
  MR_INLINE bool Read(const char* cell, Date& date) const {
    // February 29 is left to the careful reader.
    static constexpr std::array<uint8_t, 100> kDays = {0,  31, 28, 31, 30, 31, 30,
                                                       31, 31, 30, 31, 30, 31};
    const auto pair = [&](Part part) MR_INLINE { return Load<uint16_t>(cell + at[part]); };
    using Fours = uint32_t __attribute__((vector_size(16)));
    auto pairs = std::bit_cast<Pairs>(Fours{Load<uint32_t>(cell + at[kCentury])});
    pairs[kHour] = pair(kHour);
    pairs[kMinute] = pair(kMinute);
    pairs[kMonth] = pair(kMonth);
    pairs[kDay] = pair(kDay);
    pairs[kSecond] = pair(kSecond);
    const Pairs parts = (pairs & 0x0F0F) * weights >> 8;
    const uint32_t years = std::bit_cast<Fours>(parts)[0] * (1 + (100 << 16)) >> 16;
    const unsigned months = parts[kMonth], days = parts[kDay], hours = parts[kHour];
    MR_REQUIRE(years != 0);
    MR_REQUIRE(days - 1 < kDays[months]);
    MR_REQUIRE(hours < 24);
    date = {static_cast<int16_t>(years),
            static_cast<uint8_t>(months),
            static_cast<uint8_t>(days),
            static_cast<int32_t>((hours * 60 + parts[kMinute]) * 60 + parts[kSecond]),
            0,
            utc_offset_seconds};
    if (fraction_digits != 0) [[unlikely]] {
      const uint64_t digits = AlignDigits(Load<uint64_t>(cell + fraction), fraction_digits);
      date.nanosecond = static_cast<int32_t>(SumDigits(digits) * nanoseconds_per_fraction);
    }
    return true;
  }
};

struct DateSpelling {
  Stencil<32> stencil;
  DatePlaces places;
};

// Where the digits of a number of up to eight characters are, once shifted to a word's end.
struct DecimalPlaces {
  unsigned shift = 0;
  uint64_t whole = 0;     // A mask of the digits before the decimal mark, if there is one,
  uint64_t fraction = 0;  // and of the others.
  double divisor = 1;

  MR_INLINE double Read(const char* cell) const {
    const uint64_t word = Load<uint64_t>(cell) << shift;
    return static_cast<double>(SumDigits((word & whole) << 8 | (word & fraction))) / divisor;
  }
};

// Such a number, and then a fixed suffix.
struct DecimalSpelling {
  uint64_t suffix = 0;
  uint64_t suffix_mask = 0;
  size_t suffix_size = 0;
  char mark = '.';
  unsigned doubtful_decimals = 8;  // 1,234 may not be a fraction.

  MR_INLINE bool Measure(std::string_view cell, DecimalPlaces& places) const {
    static constexpr std::array<double, 16> kDivisors = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, -1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7};
    const size_t size = cell.size() - suffix_size;
    MR_REQUIRE(size - 1 < 8);
    MR_REQUIRE((Load<uint64_t>(cell.data() + size) & suffix_mask) == suffix);

    const auto word = Load<uint64_t>(cell.data());
    const uint64_t negative = (word & 0xFF) == '-';
    const uint64_t digits = AlignDigits(word + negative * ('0' - '-'), size);
    const uint64_t odd = NonDigits(digits) >> 7;  // 1 in the byte of the mark.
    const uint64_t has_mark = odd != 0;
    const uint64_t unmarked = digits ^ odd * static_cast<uint8_t>(mark ^ '0');
    MR_REQUIRE(((odd & (odd - 1)) | (unmarked & odd * 0xFF)) == 0);
    const auto decimals = 7 - (static_cast<unsigned>(std::countr_zero(odd | 1ULL << 56)) >> 3);
    MR_REQUIRE(size != negative + has_mark);
    MR_REQUIRE(decimals != doubtful_decimals);

    places.shift = static_cast<unsigned>(64 - 8 * size);
    const uint64_t all = (kEachByte * 0x0F - negative * 0x0F) << places.shift & ~(odd * 0xFF);
    places.whole = all & (odd - has_mark);
    places.fraction = all ^ places.whole;
    places.divisor = kDivisors[decimals + 8 * negative];
    return true;
  }

  // For what Measure finds too long: a number of four decimals or more, as programs print them.
  bool ReadLong(std::string_view cell, double& number) const;
};

// For a number that has a unit and a range of possible values.
struct QuantitySpelling {
  char unit = 0;
  double limit = 0;  // A number of less magnitude is ordinary. `is_ordinary` decides on the others.
  bool (*is_ordinary)(double number, char unit, const void* context) = nullptr;
  const void* context = nullptr;

  MR_INLINE bool IsOrdinary(double number, char its_unit) const {
    return __builtin_expect(std::fabs(number) < limit, 1) || is_ordinary(number, its_unit, context);
  }
};

// Another cell of the row that says what the column's cell means, as a unit or a label does.
struct Companion {
  size_t place = 0;
  std::string text = "\n";  // What it was in the row that taught the spelling. At first none fits.
};

struct Spelling {
  DateSpelling date;
  DecimalSpelling decimal;
  QuantitySpelling quantity;
  std::vector<Companion> companions;
};

MR_INLINE inline bool ReadQuickly(std::string_view cell, const Spelling&, int64_t& number) {
  const bool negative = cell.starts_with('-');
  cell.remove_prefix(negative);
  MR_REQUIRE(ReadDigits(cell, number));
  number = negative ? -number : number;
  return true;
}

MR_INLINE inline bool ReadQuickly(std::string_view cell, const Spelling&, Count& count) {
  count.digits = cell;
  MR_REQUIRE(ReadDigits(cell, count.value));
  return cell[0] != '0' || cell.size() == 1;
}

MR_INLINE inline bool ReadQuickly(std::string_view cell, const Spelling& spelling, double& number) {
  DecimalPlaces places;
  if (!spelling.decimal.Measure(cell, places)) return spelling.decimal.ReadLong(cell, number);
  number = places.Read(cell.data());
  return true;
}

MR_INLINE inline bool ReadQuickly(std::string_view cell, const Spelling& spelling, Date& date) {
  MR_REQUIRE(spelling.date.stencil.Fits(cell));
  return spelling.date.places.Read(cell.data(), date);
}

// Without the blanks around it, in ASCII or UTF-8.
std::string_view TrimCell(std::string_view cell);

MR_INLINE inline bool ReadQuickly(std::string_view cell, const Spelling&, std::string_view& text) {
  MR_REQUIRE(!cell.empty());
  const auto may_be_blank = [](char c) { return static_cast<signed char>(c) <= ' '; };
  text = may_be_blank(cell.front()) || may_be_blank(cell.back()) ? TrimCell(cell) : cell;
  return !text.empty();
}

}  // namespace mr::internal
