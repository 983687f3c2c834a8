// A sum of doubles and integers that is never rounded, and so does not depend on their order.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// It is one fixed-point number, wide enough for the least and the greatest double.
class ExactSum {
 public:
  void Add(double number);
  void Add(int64_t number);
  // Each takes what Serialize gave.
  void AddSerialized(std::string_view sum) { AddTimes(sum, 1); }
  void SubtractSerialized(std::string_view sum) { AddTimes(sum, -1); }

  // Equal sums give equal bytes, and zero gives none. They are part of the state folder's format:
  // for each digit that is not zero, its place in one byte and then its value in four.
  std::string Serialize() const;

  // The nearest double, or what adding the infinities and NaNs among the numbers gives.
  double ToDouble() const;
  // Nothing if it does not fit. REQUIRES: it is whole.
  std::optional<int64_t> ToInteger() const;

 private:
  // Digit N counts units of 2^(32 N - kFractionBits). The last three places are no digits: they
  // count the numbers that were not finite.
  static constexpr int kFractionBits = 34 * 32;
  static constexpr size_t kDigits = 69;
  enum Place : size_t { kInfinities = kDigits, kNegativeInfinities, kNans, kPlaces };
  using Places = std::array<int64_t, kPlaces>;

  void AddShifted(int64_t number, int bits);
  void AddTimes(std::string_view sum, int64_t factor);
  void NoteAddition();
  // The same sum, with each digit from -2^31 up to 2^31.
  Places Carried() const;

  Places places_ = {};
  uint32_t additions_ = 0;  // Since the last carry.
};

}  // namespace millrace
