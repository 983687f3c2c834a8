#include "mr/internal/codec.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <tuple>
#include <vector>

namespace mr::internal {
namespace {

enum class Side : int8_t { kLeft = -1, kRight = 1 };

struct Inner {
  Desc<std::string> name;
  uint16_t count;
  auto operator<=>(const Inner&) const = default;
};

struct Mixed {
  int8_t small;
  Desc<double> real;
  std::string middle;
  Inner inner;
  Side side;
  Desc<int64_t> large;
  std::string last;
  auto operator<=>(const Mixed&) const = default;
};

template <class T>
std::string Encoded(const T& object) {
  std::string bytes(EncodedBytes(object), '?');
  EXPECT_EQ(Encode(bytes.data(), object), bytes.data() + bytes.size());
  return bytes;
}

// Few values for each field, so that comparisons reach the later ones.
Mixed RandomMixed(std::mt19937& random) {
  const auto pick = [&]<class T>(std::initializer_list<T> values) {
    return values.begin()[random() % (random() % 3 == 0 ? values.size() : 1)];
  };
  const auto text = [&] {
    std::string made;
    while (random() % 3 == 0) made += "\0\x01\xFF"[random() % 3];
    return made;
  };
  return {pick({int8_t{0}, int8_t{-128}, int8_t{-1}, int8_t{127}}),
          pick({0.0, -1e300, -5e-324, 5e-324, 1.5, HUGE_VAL, -HUGE_VAL}),
          text(),
          {text(), pick({uint16_t{0}, uint16_t{255}, uint16_t{256}, uint16_t{65535}})},
          pick({Side::kLeft, Side::kRight}),
          pick({int64_t{0}, INT64_MIN, int64_t{-1}, INT64_MAX}),
          text()};
}

TEST(CodecTest, BytesOrderAsFieldsDoAndDecodeToThem) {
  std::mt19937 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const Mixed a = RandomMixed(random), b = RandomMixed(random);
    const std::string a_bytes = Encoded(a), b_bytes = Encoded(b);
    ASSERT_TRUE((a <=> b) == (a_bytes <=> b_bytes)) << i;
    ASSERT_TRUE(*Decoded<Mixed>(a_bytes) == a) << i;
  }
}

TEST(CodecTest, LeadingFieldsAreLeadingBytes) {
  std::mt19937 random(2);
  for (int i = 0; i < 2000; ++i) {
    const Mixed key = RandomMixed(random);
    const std::string bytes = Encoded(key);
    ASSERT_EQ((PrefixOf<Mixed, 2>().Of(bytes)), Encoded(std::tuple(key.small, key.real)));
    ASSERT_EQ((PrefixOf<Mixed, 4>().Of(bytes)),
              Encoded(std::tuple(key.small, key.real, key.middle, key.inner)));
  }
}

TEST(CodecTest, AHeadIsTheFirstSixteenBytes) {
  const std::tuple<int32_t, Desc<int64_t>, uint8_t, double> key(-7, 9, 200, 1.25);
  KeyHead expected = 0;
  for (const char byte : Encoded(key).substr(0, 16))
    expected = expected << 8 | static_cast<uint8_t>(byte);
  EXPECT_TRUE(HeadOf(key) == expected);
}

TEST(CodecTest, ZerosAreOneAndNanIsGreatest) {
  EXPECT_EQ(Encoded(-0.0), Encoded(0.0));
  EXPECT_GT(Encoded(-std::numeric_limits<float>::quiet_NaN()), Encoded(HUGE_VALF));
  EXPECT_TRUE(std::isnan(*Decoded<double>(Encoded(std::nan("")))));
}

struct Nested {
  std::optional<int16_t> maybe;
  Desc<std::vector<std::string>> words;
  std::vector<std::optional<bool>> flags;
  std::optional<Inner> inner;
  std::vector<std::vector<int8_t>> lists;
  auto operator<=>(const Nested&) const = default;
};

TEST(Codec, VectorsAndOptionalsSortAsTheyCompareAndComeBack) {
  std::mt19937 random(1);
  const auto text = [&] { return std::string(random() % 3, "\0\1\xFF"[random() % 3]); };
  const auto draw = [&] {
    Nested nested;
    if (random() % 2 != 0) nested.maybe = static_cast<int>(random() % 2) - 1;
    while (random() % 3 == 0) nested.words.value.push_back(text());
    while (random() % 3 == 0) {
      nested.flags.push_back(random() % 2 != 0 ? std::optional(random() % 2 != 0) : std::nullopt);
    }
    if (random() % 3 == 0) nested.inner = {text(), 1};
    while (random() % 2 == 0)
      nested.lists.emplace_back(random() % 3, static_cast<int>(random() % 2) - 128);
    return nested;
  };
  Nested reused;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Nested a = draw(), b = draw();
    ASSERT_EQ(Encoded(a) < Encoded(b), a < b);
    const std::string encoded = Encoded(a);
    std::string_view bytes = encoded;
    TextStore store;
    TakeDecoded(bytes, reused, store);
    ASSERT_TRUE(reused == a && bytes.empty());
  }
}

}  // namespace
}  // namespace mr::internal
