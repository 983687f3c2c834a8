#include "common/exact_sum.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <random>

namespace millrace {
namespace {

template <class T>
ExactSum SumOf(std::initializer_list<T> numbers) {
  ExactSum sum;
  for (const T number : numbers) sum.Add(number);
  return sum;
}

// The numbers are whole multiples of one power of two, so 128 bits hold their sum exactly.
TEST(ExactSum, IsTheNearestDoubleHoweverTheNumbersAreShared) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const int scale = static_cast<int>(random() % 1970) - 1074;
    __int128 units = 0;
    ExactSum whole;
    std::array<ExactSum, 3> shares;
    for (int i = 0; i < 20; ++i) {
      const int64_t mantissa = static_cast<int64_t>(random()) >> (11 + random() % 52);
      const int shift = static_cast<int>(random() % 64);
      units += __int128{mantissa} << shift;
      const double number = std::ldexp(static_cast<double>(mantissa), scale + shift);
      whole.Add(number);
      shares[random() % 3].Add(number);
    }
    ASSERT_EQ(whole.ToDouble(), std::ldexp(static_cast<double>(units), scale));
    ExactSum joined;
    for (const ExactSum& share : shares) joined.AddSerialized(share.Serialize());
    ASSERT_EQ(joined.Serialize(), whole.Serialize());
    joined.SubtractSerialized(whole.Serialize());
    ASSERT_EQ(joined.Serialize(), "");
  }
}

TEST(ExactSum, KeepsWhatRoundingWouldLose) {
  EXPECT_EQ(SumOf({DBL_MAX, DBL_MAX, DBL_TRUE_MIN, -DBL_MAX, -DBL_MAX}).ToDouble(), DBL_TRUE_MIN);
  EXPECT_EQ(SumOf({1.0, 0x1p-53}).ToDouble(), 1.0);
  EXPECT_EQ(SumOf({1.0, 0x1p-53, 0x1p-900}).ToDouble(), 1 + 0x1p-52);
  EXPECT_EQ(SumOf({DBL_MAX, DBL_MAX}).ToDouble(), HUGE_VAL);
  EXPECT_EQ(SumOf({1.0, -HUGE_VAL}).ToDouble(), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(SumOf({HUGE_VAL, -HUGE_VAL}).ToDouble()));
}

TEST(ExactSum, AnIntegerMayLeaveItsRangeAndComeBack) {
  EXPECT_EQ(SumOf<int64_t>({INT64_MAX, 5, -5}).ToInteger(), INT64_MAX);
  EXPECT_EQ(SumOf<int64_t>({INT64_MIN}).ToInteger(), INT64_MIN);
  EXPECT_EQ(SumOf<int64_t>({INT64_MAX, 1}).ToInteger(), std::nullopt);
  EXPECT_EQ(SumOf<int64_t>({INT64_MIN, -1}).ToInteger(), std::nullopt);
}

}  // namespace
}  // namespace millrace
