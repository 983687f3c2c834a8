#include <gmock/gmock.h>
#include <xxhash.h>

#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "engine/collect/bucket_collector.h"
#include "engine/collect/sorting_collector.h"
#include "engine/sort/buckets.h"
#include "engine/sort/merge.h"
#include "tests/engine/scratch.h"

namespace millrace {
namespace {

using namespace std::literals;
using Pairs = std::vector<std::pair<std::string, std::string>>;

class SortTest : public ScratchTest {
 protected:
  // Returns the runs of each partition.
  std::vector<std::vector<StoredRun>> Spill(const Pairs& pairs, uint32_t partitions,
                                            size_t buffer_bytes) {
    const Partitioner partitioner(round_, partitions);
    RunWriter writer(folder_ + "/runs", /*takes_digest=*/true);
    SortingCollector sorter(round_, partitioner, buffer_bytes, 1 << 26,
                            SpillToRuns(round_, writer));
    return Collect(pairs, sorter, writer, partitions);
  }

  std::vector<std::vector<StoredRun>> Collect(const Pairs& pairs, Collector& collector,
                                              RunWriter& writer, uint32_t partitions) {
    PaddedBytes padded;
    for (const auto& [key, value] : pairs) {
      std::string record;
      AppendRecord(record, key, value);
      collector.Add(padded.Assign(record));
    }
    collector.Finish();
    writer.Flush();
    digest_ = writer.digest();
    std::vector<std::vector<StoredRun>> runs(partitions);
    for (const millrace::Run& run : writer.runs())
      runs[run.partition].push_back({writer.path(), run, 7});
    return runs;
  }

  Pairs Merged(const std::vector<StoredRun>& runs, size_t memory_bytes = 1 << 30) {
    const KeyOrder order(round_);
    Merge merge(NarrowToOnePass(runs, order, memory_bytes, folder_ + "/", spilled_bytes_), order);
    Pairs pairs;
    for (Batch batch; !(batch = merge.Next()).empty();) {
      for (const char* at : batch) pairs.emplace_back(ReadRecord(at).key, ReadRecord(at).value);
    }
    return pairs;
  }

  Round round_;
  uint64_t digest_ = 0;
  uint64_t spilled_bytes_ = 0;
};

// Keys that tie, share long prefixes, are prefixes of each other, and hold the extreme bytes.
Pairs AwkwardPairs(std::mt19937& random, size_t count) {
  const std::string shared = RandomText(random, random() % 3 == 0 ? random() % 300 : 0, "ab");
  const std::string_view alphabets[] = {"\0\xFF"sv, "\0"sv, "\xFF", "ab",
                                        "abcdefghijklmnop\0\x80"sv};
  const std::string_view alphabet = alphabets[random() % std::size(alphabets)];
  const size_t longest = 1 + random() % (random() % 4 == 0 ? 600 : 20);
  Pairs pairs;
  while (pairs.size() < count) {
    const size_t value_bytes = random() % 500 == 0 ? 70'000 : random() % 16;
    pairs.emplace_back(shared + RandomText(random, random() % longest, alphabet),
                       RandomText(random, value_bytes, alphabet));
  }
  return pairs;
}

TEST_F(SortTest, SpillsAndMergesGiveTheOrderOfAPlainSort) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Pairs pairs = AwkwardPairs(random, random() % 2000);
    const uint32_t partitions = seed % 2 == 0 ? 1 : 1 + random() % 300;
    round_.partition = [](std::string_view key, int count) { return std::ssize(key) * 37 % count; };
    const auto runs = Spill(pairs, partitions, seed % 3 == 0 ? 1 << 24 : random() % 50'000);

    std::ranges::sort(pairs);
    std::vector<Pairs> expected(partitions);
    for (const auto& pair : pairs) expected[pair.first.size() * 37 % partitions].push_back(pair);
    for (uint32_t i = 0; i < partitions; ++i) {
      ASSERT_TRUE(Merged(runs[i], seed % 5 == 0 ? 20'000 : 1 << 30) == expected[i]);
    }
  }
}

// The merge changes its kind of rank there, with some runs ended and the others at any place.
TEST_F(SortTest, KeysMayBeginToShareTheirFirstBytesInMidMerge) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    Pairs pairs;
    while (pairs.size() < 12'000) {
      const bool shares = pairs.size() > 4000 && random() % 2 == 0;
      const std::string start = shares ? std::string(8 + seed, seed % 2 == 0 ? 'm' : '\xFF') : "";
      pairs.emplace_back(start + RandomText(random, 9, pairs.size() < 2000 ? "abcdef" : "abcdxyz"),
                         RandomText(random, random() % 200, "ab"));
    }
    const auto runs = Spill(pairs, 1, 30'000 + seed * 25'000)[0];
    std::ranges::sort(pairs);
    ASSERT_TRUE(Merged(runs) == pairs) << seed;
  }
}

TEST_F(SortTest, LateKeysMayLackThePrefixThatTheFirstOnesShare) {
  std::mt19937 random(1);
  const std::string prefix = "\0\0ab\0\0\0\xFF\0\0\0\0cd\0\0\0\0"s;
  for (const size_t step : {1, 5, 18}) {
    for (const bool cut_short : {false, true}) {
      Pairs pairs;
      for (size_t kept = prefix.size(); kept <= prefix.size(); kept -= step) {
        pairs.emplace_back(prefix.substr(0, kept) + (cut_short ? "" : "z"), "");
        for (int i = 0; i < 3000; ++i) {
          pairs.emplace_back(prefix + RandomText(random, random() % 20, "\0a"sv), "");
        }
      }
      const Pairs merged = Merged(Spill(pairs, 1, 1 << 24)[0]);
      std::ranges::sort(pairs);
      ASSERT_TRUE(merged == pairs) << step << cut_short;
    }
  }
}

TEST_F(SortTest, RecordsOfAnySizeOutgrowTheFirstHugePage) {
  std::mt19937 random(1);
  for (const size_t value_bytes : {0, 100, 900'000}) {
    for (const size_t spare_bytes : {0, 4096, 1 << 24}) {
      Pairs pairs;
      for (size_t bytes = 0; bytes < 2 * Pages::kHugeBytes;
           bytes += value_bytes + SortBuffer::kBytesToSortOne) {
        pairs.emplace_back(RandomText(random, random() % 3, "abc"), std::string(value_bytes, 'v'));
      }
      const Pairs merged = Merged(Spill(pairs, 1, Pages::kHugeBytes + spare_bytes)[0]);
      std::ranges::sort(pairs);
      ASSERT_TRUE(merged == pairs) << value_bytes << " " << spare_bytes;
    }
  }
}

TEST_F(SortTest, RunsOfAFoldingJobMergeToOneSumForEachKey) {
  using mr::internal::Load;
  round_.value_bytes = sizeof(uint32_t);
  round_.fold = [](std::string&, std::string_view) { FAIL() << "values have one size"; };
  round_.fold_in_place = [](std::span<const Round::Folding> batch) {
    for (const auto [into, value] : batch) {
      mr::internal::Store(into, Load<uint32_t>(into) + Load<uint32_t>(value));
    }
  };
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    Pairs pairs = AwkwardPairs(random, 2000);
    std::map<std::string, uint32_t> sums;
    for (auto& [key, value] : pairs) {
      value = RandomText(random, round_.value_bytes, "abc\xFF");
      sums[key] += Load<uint32_t>(value.data());
    }
    const KeyOrder order(round_);
    const auto runs = Spill(pairs, 1, seed % 4 == 0 ? 1 << 24 : random() % 20'000)[0];
    Merge merge(
        NarrowToOnePass(runs, order, seed % 3 == 0 ? 9000 : 1 << 30, folder_ + "/", spilled_bytes_),
        order);
    Reduction folded(merge, round_, Reduction::Side::kReduce);
    std::vector<std::pair<std::string, uint32_t>> got;
    for (Batch batch; !(batch = folded.Next()).empty();) {
      for (const char* at : batch) {
        got.emplace_back(ReadRecord(at).key, Load<uint32_t>(ReadRecord(at).value.data()));
      }
    }
    ASSERT_TRUE(got == decltype(got)(sums.begin(), sums.end())) << seed;
  }
}

TEST_F(SortTest, ValuesAreFoldedInOneOrderHoweverTheRunsArrive) {
  Pairs pairs;
  for (int i = 0; i < 500; ++i) pairs.emplace_back("key", std::to_string(i));
  std::vector<StoredRun> runs = Spill(pairs, 1, 2000)[0];
  ASSERT_GT(runs.size(), 5);
  for (uint32_t map = 0; map < runs.size(); ++map) runs[map].map = map;
  round_.fold = [](std::string&, std::string_view) {};
  const Pairs merged = Merged(runs);
  std::ranges::reverse(runs);
  EXPECT_TRUE(Merged(runs) == merged);
}

TEST_F(SortTest, AComparatorsTiesFallToTheBytes) {
  round_.compare = [](std::string_view a, std::string_view b) {
    return static_cast<int>(b.size()) - static_cast<int>(a.size());
  };
  std::mt19937 random(1);
  Pairs pairs = AwkwardPairs(random, 1000);
  const Pairs merged = Merged(Spill(pairs, 1, 9000)[0]);
  std::ranges::sort(pairs);
  std::ranges::stable_sort(pairs, std::greater(), [](const auto& p) { return p.first.size(); });
  EXPECT_TRUE(merged == pairs);
}

TEST(ChecksumTest, AgreesWithTheLibrarysPortableCode) {
  std::mt19937 random(1);
  for (size_t size = 0; size < 100'000; size += 1 + size / 4) {
    const std::string bytes = RandomText(random, size, "abc\xFF");
    ASSERT_EQ(BlockChecksum(bytes), XXH3_64bits(bytes.data(), size));
  }
}

TEST_F(SortTest, TheDigestFollowsTheRecordsAndNotTheirArrival) {
  Spill({{"a", "1"}, {"b", "2"}}, 3, 1 << 20);
  const uint64_t first = digest_;
  Spill({{"b", "2"}, {"a", "1"}}, 3, 1 << 20);
  EXPECT_EQ(digest_, first);
  Spill({{"a", "1"}, {"b", "3"}}, 3, 1 << 20);
  EXPECT_NE(digest_, first);
}

TEST_F(SortTest, DamageAnywhereInARunIsBlamedOnItsMap) {
  for (const size_t count : {3, 2000}) {
    const std::vector<StoredRun> runs =
        Spill(Pairs(count, {"key", std::string(90, 'v')}), 1, 1 << 24)[0];
    std::ifstream file(runs[0].path, std::ios::binary);
    const std::string whole(std::istreambuf_iterator<char>(file), {});
    const size_t second_block = runs[0].run.largest_block_bytes % whole.size();
    std::vector<std::string> damaged = {"", whole.substr(0, whole.size() - 1)};
    for (size_t at = 0; at < 20; ++at) {
      for (const size_t place : {at, second_block + at, whole.size() - 1 - at}) {
        damaged.emplace_back(whole)[place] ^= 1;
      }
    }
    for (const std::string& bytes : damaged) {
      Write("runs", bytes);
      const TaskFailure failure = FailureOf([&] { Merged(runs); });
      ASSERT_EQ(failure.blame, TaskFailure::Blame::kRun) << failure.message;
      ASSERT_EQ(failure.map, 7);
    }
  }
}

TEST_F(SortTest, DamageAnywhereInARunOfBucketsIsBlamedOnItsMap) {
  round_.fold_in_place = [](auto) {};  // So that its runs may be of either kind.
  const Partitioner partitioner(round_, 1);
  RunWriter writer(folder_ + "/runs");
  BucketCollector buckets(partitioner, 1 << 20, 1 << 20, writer);
  const auto runs = Collect({{"a", "1"}, {"b", "2"}, {"c", "3"}}, buckets, writer, 1)[0];
  const auto read_all = [&] {
    std::vector<StoredRun> sorted = runs;
    BucketBlocks blocks(TakeRunsInBuckets(round_, sorted), partitioner);
    size_t bytes = 0;
    while (const size_t size = blocks.Next().records.size()) bytes += size;
    return bytes;
  };
  ASSERT_EQ(read_all(), 3 * (2 + 1 + 1));
  std::ifstream file(runs[0].path, std::ios::binary);
  const std::string whole(std::istreambuf_iterator<char>(file), {});
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    Write("runs", damaged);
    ASSERT_EQ(FailureOf(read_all).map, 7) << at;
  }
}

TEST_F(SortTest, SmallRunsThatLieEndToEndAreEachTheirOwnMaps) {
  Pairs pairs;
  for (int i = 0; i < 1500; ++i) pairs.emplace_back(std::to_string(9999 - i), "value");
  std::vector<StoredRun> runs = Spill(pairs, 1, 1)[0];
  ASSERT_EQ(runs.size(), pairs.size());  // More than one call can read.
  for (uint32_t map = 0; map < runs.size(); ++map) runs[map].map = map;
  std::ranges::sort(pairs);
  EXPECT_TRUE(Merged(runs) == pairs);

  std::ifstream file(runs[0].path, std::ios::binary);
  const std::string whole(std::istreambuf_iterator<char>(file), {});
  const size_t last_byte = runs.back().run.offset + runs.back().run.length - 1;
  Write("runs", whole.substr(0, last_byte));
  EXPECT_EQ(FailureOf([&] { Merged(runs); }).map, runs.back().map);

  std::string damaged = whole;
  damaged[runs[700].run.offset + kBlockHeaderBytes] ^= 1;
  Write("runs", damaged);
  EXPECT_EQ(FailureOf([&] { Merged(runs); }).map, 700);

  // Its offset follows its neighbour's, but in another file.
  runs[700].path = Write("other", whole).path();
  EXPECT_TRUE(Merged(runs) == pairs);
}

}  // namespace
}  // namespace millrace
