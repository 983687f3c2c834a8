#include <gtest/gtest.h>
#include <mr/output.h>
#include <mr/scan.h>
#include <mr/words.h>

#include <iterator>
#include <random>
#include <sstream>
#include <vector>

namespace mr {
namespace {

TEST(WordsTest, AgreesWithAStringStream) {
  std::mt19937 random(1);
  for (size_t size = 0; size < 600; ++size) {
    const std::string_view alphabet =
        size % 2 == 0 ? "ab\x08\x0E\xA0\x89 \t\n\v\f\r" : "abcdefghijklmnopq ";
    std::string text;
    while (text.size() < size / 3) text += alphabet[random() % alphabet.size()];
    std::istringstream stream(text);
    std::vector<std::string> words;
    for (const std::string_view word : Words(text)) words.emplace_back(word);
    ASSERT_EQ(words, std::vector<std::string>(std::istream_iterator<std::string>(stream), {}));
  }
}

template <class T>
void ExpectPrinted(T number) {
  char text[internal::kMaxNumberChars];
  ASSERT_EQ(std::string(text, internal::PrintInteger(text, number)), std::to_string(number));
}

TEST(PrintTest, IntegersAgreeWithTheStandardLibrary) {
  std::vector<uint64_t> numbers;
  for (uint64_t small = 0; small < 20'000; ++small) numbers.push_back(small);
  for (uint64_t power = 1, i = 0; i < 20; power *= 10, ++i) numbers.push_back(power);
  std::mt19937_64 random(1);
  for (int bit = 0; bit < 64; ++bit) {
    numbers.push_back(uint64_t{1} << bit);
    for (int i = 0; i < 200; ++i) numbers.push_back(random() >> bit);
  }
  for (const uint64_t number : numbers) {
    for (const uint64_t near : {number - 1, number, 0 - number}) {
      ExpectPrinted(near);
      ExpectPrinted(static_cast<int64_t>(near));
      ExpectPrinted(static_cast<int32_t>(near));
    }
  }
}

TEST(ScanTest, ReadsEachKindOfField) {
  int16_t year = 0;
  uint8_t month = 0;
  std::string_view place;
  Desc<float> celsius;
  ASSERT_TRUE(Scan("1950-10 \t Oslo, -3.5c ", "{}-{} {}, {}c", year, month, place, celsius));
  EXPECT_EQ(year, 1950);
  EXPECT_EQ(month, 10);
  EXPECT_EQ(place, "Oslo");
  EXPECT_EQ(celsius.value, -3.5F);
}

TEST(ScanTest, RefusesWhatDoesNotFit) {
  uint8_t byte = 0;
  int64_t large = 0;
  double real = 0;
  for (const char* text : {"256", "-1", "", "1x", "+-1", "1.0"})
    EXPECT_FALSE(Scan(text, "{}", byte)) << text;
  EXPECT_FALSE(Scan("9223372036854775808", "{}", large));
  EXPECT_FALSE(Scan("1e999", "{}", real));
  ASSERT_TRUE(Scan("-9223372036854775808", "{}", large));
  EXPECT_EQ(large, INT64_MIN);
}

TEST(ScanTest, RoundsAsStrtodDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 5000; ++i) {
    std::string text = std::to_string(random() >> random() % 64);
    text.insert(random() % (text.size() + 1), ".");
    double wide = 0;
    float narrow = 0;
    ASSERT_TRUE(Scan(text, "{}", wide) && Scan(text, "{}", narrow)) << text;
    ASSERT_EQ(wide, std::strtod(text.c_str(), nullptr)) << text;
    ASSERT_EQ(narrow, std::strtof(text.c_str(), nullptr)) << text;
  }
}

}  // namespace
}  // namespace mr
