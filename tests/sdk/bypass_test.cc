// Combine on more keys than a map's table can hold, which leaves reducers to fold them.
#include <gtest/gtest.h>
#include <mr/testing.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

namespace {

struct Sale {
  std::string_view shop;
  int32_t day;
};

struct Takings {
  int64_t cents;
  int32_t sales;
};

void AddUpSales(mr::Job<Sale, Takings>& job) {
  job.Map([](std::string_view line, auto& out) {
    Sale sale = {};
    int64_t cents = 0;
    if (mr::Scan(line, "{} {} {}", sale.shop, sale.day, cents)) out.Emit(sale, {cents, 1});
  });
  job.Combine([](Takings a, Takings b) { return Takings{a.cents + b.cents, a.sales + b.sales}; });
  job.Format([](const Sale& sale, const Takings& takings, mr::Output& out) {
    out.Line(sale.shop, sale.day, takings.cents, takings.sales);
  });
  const std::string with = job.Param("with", "", "");
  if (with == "ranges") job.PartitionByRange();
  if (with == "own")
    job.PartitionWith([](const Sale& sale, int count) { return sale.day % count; });
  if (with == "first") {
    job.GroupBy<&Sale::shop>();
    job.KeepFirst(1);
  }
}

struct Sales {
  std::string input;
  std::map<std::pair<std::string, int>, Takings> takings;
};

// Stretches in which keys hardly repeat take turns with those in which they do. So some maps bypass
// their tables, some do not, and some start and stop.
Sales RandomSales(std::mt19937& random, bool has_long_line) {
  Sales sales;
  for (int stretch = 0; stretch < 6; ++stretch) {
    const size_t shops = stretch % 2 == 0 ? 10'000 : 20;
    for (size_t left = 4000 + random() % 8000; left != 0; --left) {
      const size_t number = random() % shops;
      const size_t padding = number % 3000 == 2999 ? 20'000 : number % 5 * 4;
      const std::string shop = std::string(padding, 's') + std::to_string(number);
      const auto day = static_cast<int>(random() % 3), cents = static_cast<int>(random() % 1000);
      sales.input += shop + " " + std::to_string(day) + " " + std::to_string(cents) + "\n";
      Takings& takings = sales.takings[{shop, day}];
      takings = {takings.cents + cents, takings.sales + 1};
    }
    if (has_long_line && stretch == 2) sales.input += std::string(20 << 20, 'x') + "\n";
  }
  return sales;
}

TEST(BypassTest, TheAnswerAndThePartsAreThoseOfAmpleMemory) {
  const std::string ways[] = {"", "ranges", "own", "first"};
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Sales sales = RandomSales(random, seed == 4);
    const std::string& with = ways[seed % 4];
    std::multiset<std::string> expected;
    std::string_view last_shop;
    for (const auto& [key, takings] : sales.takings) {
      if (std::exchange(last_shop, key.first) == key.first && with == "first") continue;
      expected.insert(key.first + "\t" + std::to_string(key.second) + "\t" +
                      std::to_string(takings.cents) + "\t" + std::to_string(takings.sales));
    }

    mr::testing::Options options = {.input = sales.input,
                                    .params = {{"with", with}},
                                    .reducers = 1 + static_cast<int>(random() % 5),
                                    .split_bytes = seed < 8 ? int64_t{1} << 30 : 100'000};
    const auto ample = mr::testing::Run(AddUpSales, options);
    std::multiset<std::string> lines;
    std::istringstream text(ample.text());
    for (std::string line; std::getline(text, line);) lines.insert(line);
    ASSERT_TRUE(lines == expected) << ample.error;

    for (const char* bytes : {"20000", "150000", "1000000"}) {
      options.params["millrace.buffer.bytes"] = bytes;
      const auto tight = mr::testing::Run(AddUpSales, options);
      ASSERT_TRUE(tight.parts == ample.parts) << bytes << " " << tight.error;
    }
  }
}

// A group's keys share a bucket, so the reducer's table grows for that one and then shrinks.
TEST(BypassTest, OneBucketMayHoldMostOfTheKeys) {
  std::string input;
  std::vector<std::string> expected = {"large\t0\t2\t2"};
  for (int shop = 0; shop < 100'000; ++shop) {
    input += std::to_string(shop % 50'000) + " 0 1\n";
    if (shop < 50'000) expected.push_back(std::to_string(shop) + "\t0\t2\t2");
    for (int i = 0; i < 3; ++i)
      input += "large " + std::to_string((3 * shop + i) % 150'000) + " 1\n";
  }
  const auto result = mr::testing::Run(
      AddUpSales, {.input = input,
                   .params = {{"with", "first"}, {"millrace.buffer.bytes", "12000000"}},
                   .reducers = 1,
                   .split_bytes = int64_t{1} << 30});
  std::ranges::sort(expected);
  std::string text;
  for (const std::string& line : expected) text += line + "\n";
  EXPECT_TRUE(result.text() == text) << result.error;
}

}  // namespace
