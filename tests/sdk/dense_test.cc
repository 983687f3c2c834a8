// Combine on keys that are numbers, which a map may hold in a dense table.
#include <gtest/gtest.h>
#include <mr/testing.h>

#include <map>
#include <random>

namespace {

struct Cell {
  int16_t row;
  mr::Desc<uint16_t> column;
};

struct Tally {
  int64_t count;
  int64_t sum;
  uint8_t most;
};

template <class K>
K KeyOf(int64_t number) {
  if constexpr (std::is_same_v<K, Cell>) {
    return {static_cast<int16_t>(number >> 16), static_cast<uint16_t>(~number)};
  } else {
    return static_cast<K>(number);
  }
}

template <class K>
int64_t NumberOf(const K& key) {
  if constexpr (std::is_same_v<K, Cell>) {
    return int64_t{key.row} * 65'536 + static_cast<uint16_t>(~key.column.value);
  } else {
    return static_cast<int64_t>(key);
  }
}

template <class K>
void TallyNumbers(mr::Job<K, Tally>& job) {
  job.Map([](std::string_view line, auto& out) {
    int64_t number = 0, amount = 0;
    if (!mr::Scan(line, "{} {}", number, amount)) return;
    out.Emit(KeyOf<K>(number), {1, amount, static_cast<uint8_t>(amount)});
  });
  job.Combine([](Tally a, Tally b) {
    return Tally{a.count + b.count, a.sum + b.sum, std::max(a.most, b.most)};
  });
  job.PartitionWith([](const K& key, int count) {
    return static_cast<int>(static_cast<uint64_t>(NumberOf(key)) % count);
  });
  job.Format([](const K& key, const Tally& tally, mr::Output& out) {
    out.Line(NumberOf(key), tally.count, tally.sum, int{tally.most});
  });
}

// Most numbers lie within `width` of `least`. With `strays`, some later ones lie
// just outside, and some anywhere.
struct Spread {
  int64_t least;
  int64_t width;
  bool strays = false;
};

template <class K, class Order = K>
void ExpectThePlainAnswer(const Spread& spread, const std::string& buffer_bytes, int reducers,
                          size_t long_line_bytes = 0) {
  SCOPED_TRACE(std::to_string(spread.least) + " " + buffer_bytes);
  std::mt19937_64 random(spread.width);
  std::string input;
  std::map<Order, Tally> tallies;
  for (int i = 0; i < 60'000; ++i) {
    const bool strays = spread.strays && i > 40'000 && i % 3 == 0;
    const uint64_t drawn = !strays ? spread.least + random() % spread.width
                           : i % 2 == 0
                               ? random()
                               : spread.least + random() % (3 * spread.width) - spread.width;
    const int64_t number = NumberOf(KeyOf<K>(static_cast<int64_t>(drawn)));
    const auto amount = static_cast<uint8_t>(random());
    input += std::to_string(number) + " " + std::to_string(amount) + "\n";
    if (i == 50'000) input += std::string(long_line_bytes, 'x') + "\n";
    Tally& tally = tallies[static_cast<Order>(number)];
    tally = {tally.count + 1, tally.sum + amount, std::max(tally.most, amount)};
  }
  std::vector<std::string> expected(reducers);
  for (const auto& [key, tally] : tallies) {
    const auto number = static_cast<int64_t>(key);
    expected[static_cast<uint64_t>(number) % reducers] +=
        std::to_string(number) + "\t" + std::to_string(tally.count) + "\t" +
        std::to_string(tally.sum) + "\t" + std::to_string(tally.most) + "\n";
  }
  const auto result =
      mr::testing::Run(TallyNumbers<K>, {.input = input,
                                         .params = {{"millrace.buffer.bytes", buffer_bytes}},
                                         .reducers = reducers,
                                         .split_bytes = int64_t{1} << 30});
  ASSERT_EQ(result.error, "");
  std::vector<std::string> parts;
  for (const auto& [name, text] : result.parts) parts.push_back(text);
  EXPECT_TRUE(parts == expected);
}

TEST(DenseTest, NumbersAnywhereInTheirTypeComeOutInOrder) {
  constexpr int64_t kWidth = 30'000;
  for (const int64_t least : {int64_t{0}, -kWidth / 2, INT64_MIN, INT64_MAX - kWidth + 1}) {
    ExpectThePlainAnswer<int64_t>({least, kWidth}, "100000000", 3);
  }
  ExpectThePlainAnswer<uint64_t>({-kWidth, kWidth}, "100000000", 1);
  ExpectThePlainAnswer<int32_t>({INT32_MAX - kWidth + 1, kWidth}, "100000000", 300);
  ExpectThePlainAnswer<uint16_t>({0, 65'536}, "100000000", 2);
  ExpectThePlainAnswer<Cell, int32_t>({-70'000, 140'000}, "100000000", 4);
}

TEST(DenseTest, KeysOutsideTheRangeAreFoldedToo) {
  for (const char* bytes : {"200000", "8000000", "100000000"}) {
    ExpectThePlainAnswer<int64_t>({1'000'000, 30'000, true}, bytes, 3);
    ExpectThePlainAnswer<int32_t>({-5, 30'000, true}, bytes, 1);
  }
}

TEST(DenseTest, ARangeThatDoesNotFitGivesTheSameAnswer) {
  ExpectThePlainAnswer<int64_t>({0, 100'000}, "1000000", 3);
  // Here it does fit, but the keys outside it overflow the hash table.
  ExpectThePlainAnswer<int64_t>({0, 9'000, true}, "3200000", 3);
}

TEST(DenseTest, TheRangeDoesNotWrapAroundTheEndsOfTheType) {
  ExpectThePlainAnswer<int64_t>({INT64_MIN, 30'000, true}, "100000000", 2);
  ExpectThePlainAnswer<int64_t>({INT64_MAX - 29'999, 30'000, true}, "100000000", 2);
}

TEST(DenseTest, ALongLineTakesTheMemoryOfTheTableAndLosesNothing) {
  ExpectThePlainAnswer<int64_t>({0, 30'000}, "100000000", 2, 20 << 20);
}

}  // namespace
