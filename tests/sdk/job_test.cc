// Whole jobs, through the real engine, against answers worked out with plain containers.
#include <gmock/gmock.h>
#include <mr/testing.h>

#include <map>
#include <random>
#include <set>
#include <sstream>
#include <tuple>
#include <unordered_map>

namespace {

using mr::testing::Options;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Pair;
using testing::StartsWith;
using TextJob = mr::Job<std::string_view, int64_t>;

// A seeded split size, reducer count and buffer, some small enough to spill every few records.
Options Shaped(std::mt19937& random, const std::string& input) {
  const size_t buffers[] = {200, 3000, 40'000, 1'500'000, 1 << 30};
  return {.input = input,
          .params = {{"millrace.buffer.bytes", std::to_string(buffers[random() % 5])}},
          .reducers = 1 + static_cast<int>(random() % 5),
          .split_bytes = static_cast<int64_t>(input.size() / (1 + random() % 4) + 1)};
}

std::multiset<std::string> LinesOf(const std::string& text) {
  std::multiset<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.insert(line);
  return lines;
}

void EmitWords(TextJob& job) {
  job.Map([](std::string_view line, auto& out) {
    for (const std::string_view word : mr::Words(line)) out.Emit(word, 1);
  });
}

void CountByFolding(TextJob& job) {
  EmitWords(job);
  job.Combine(std::plus<>());
}

void CountByRuns(TextJob& job) {
  EmitWords(job);
  const auto sum = [](auto& group) {
    int64_t total = 0;
    for (const auto& record : group) total += record.value;
    return total;
  };
  job.CombineRun([sum](mr::Task&, auto& groups, auto& out) {
    for (auto& group : groups) {
      const int64_t total = sum(group);
      out.Emit(group.key(), total);
    }
  });
  job.Reduce([sum](auto& group, mr::Output& out) {
    const int64_t total = sum(group);
    out.Line(group.key(), total);
  });
}

// The counter `emitted` is the number of different words if no word came in two buckets.
void CountByBuckets(TextJob& job) {
  EmitWords(job);
  job.CombineBuckets([emitted = job.AddCounter("emitted")](mr::Task&, auto& buckets, auto& out) {
    for (auto& bucket : buckets) {
      std::unordered_map<std::string, int64_t> counts;
      std::optional<std::string> first;
      for (const auto& [word, count] : bucket) {
        if (!first) first = word;
        counts[std::string(word)] += count;
      }
      if (bucket.key() != first) out.task().Fail("a bucket's key is not its first");
      for (const auto& [word, count] : counts) out.Emit(word, count);
      emitted.Add(std::ssize(counts));
    }
  });
  job.Reduce([](auto& group, mr::Output& out) {
    int64_t total = 0;
    for (const auto& record : group) total += record.value;
    out.Line(group.key(), total);
  });
  if (job.Param("fold", false, "")) job.Combine(std::plus<>());
  if (job.Param("ranges", false, "")) job.PartitionByRange();
  if (job.Param("by-size", false, "")) {
    job.PartitionWith([](std::string_view word, int count) { return std::ssize(word) % count; });
  }
}

void CountInText(mr::Job<std::string, std::string>& job) {
  job.Map([](std::string_view line, auto& out) {
    for (const std::string_view word : mr::Words(line)) out.Emit(std::string(word), "1");
  });
  job.Combine([](const std::string& a, const std::string& b) {
    return std::to_string(std::stol(a) + std::stol(b));
  });
}

TEST(JobTest, EveryWayOfCombiningCountsAlike) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string input;
    std::map<std::string, int> counts;
    for (int i = seed == 0 ? 30'000 : 2000; i > 0; --i) {
      const size_t word = random() % (1 + random() % 40'000) / (1 + seed * 20);
      const size_t padding = i % 1900 == 0 ? 70'000 : i % 900 == 0 ? 20'000 : word % 7 * 3;
      const std::string text =
          std::string(padding, word % 2 == 0 ? 'w' : '\0') + std::to_string(word);
      ++counts[text];
      input += text + (i % 5 == 0 ? "\n" : " ");
    }
    std::string expected;
    for (const auto& [word, count] : counts) expected += word + "\t" + std::to_string(count) + "\n";
    Options options = Shaped(random, "counted words\n" + input);
    if (seed == 0) options.params.clear();  // So that the hash table grows.
    const auto lines = LinesOf(expected + "counted\t1\nwords\t1\n");
    ASSERT_TRUE(LinesOf(mr::testing::Run(CountByFolding, options).text()) == lines);
    ASSERT_TRUE(LinesOf(mr::testing::Run(CountByRuns, options).text()) == lines);
    ASSERT_TRUE(LinesOf(mr::testing::Run(CountInText, options).text()) == lines);
    options.params["fold"] = seed % 3 == 1 ? "yes" : "no";
    options.params["by-size"] = seed % 3 == 2 ? "yes" : "no";
    ASSERT_TRUE(LinesOf(mr::testing::Run(CountByBuckets, options).text()) == lines);
  }
}

TEST(JobTest, ABucketHasAllOfItsKeysAndThePartsAreThoseOfASort) {
  constexpr int kWords = 30'000;
  std::string input;
  for (int i = 0; i < 3 * kWords; ++i) input += std::to_string(i % kWords) + "\n";
  Options options = {.input = input, .reducers = 3, .split_bytes = 150'000};
  const auto sorted = mr::testing::Run(CountByFolding, options).parts;
  // With the smaller buffers, maps and reducers both spill.
  for (const std::string bytes : {"1000000000", "400000", "20000"}) {
    options.params["millrace.buffer.bytes"] = bytes;
    const auto result = mr::testing::Run(CountByBuckets, options);
    EXPECT_TRUE(result.parts == sorted) << result.error;
    EXPECT_EQ(result.counters.at("emitted"), kWords);
  }
  options.params["ranges"] = "yes";
  EXPECT_THAT(mr::testing::Run(CountByBuckets, options).error, HasSubstr("keep one"));
}

TEST(JobTest, RecordsMayBeFarSmallerThanTheRoomAskedForThem) {
  const auto copy = +[](mr::Job<std::string_view, std::string_view>& job) {
    job.Map([](std::string_view line, auto& out) {
      out.EmitInPlace(line == "z" ? 250 : 1, [&](char* to) {
        *to = line[0];
        return std::pair(to + 1, to + 1);
      });
    });
    job.Format([](std::string_view key, std::string_view, mr::Output& out) { out.Line(key); });
  };
  std::mt19937 random(1);
  Options options;
  for (int i = 0; i < 3000; ++i) options.input += {static_cast<char>('a' + random() % 26), '\n'};
  for (int bytes = 500; bytes < 5000; bytes += 500) {
    options.params["millrace.buffer.bytes"] = std::to_string(bytes);
    ASSERT_TRUE(LinesOf(mr::testing::Run(copy, options).text()) == LinesOf(options.input)) << bytes;
  }
}

struct Visit {
  uint8_t day;
  mr::Desc<std::string_view> page;
  std::string_view user;
};

// Keys of several fields, whose encodings lie on both sides of the size that the table holds
// inline.
TEST(JobTest, CompositeKeysCombine) {
  const auto count = +[](mr::Job<Visit, int32_t>& job) {
    job.Map([](std::string_view line, auto& out) {
      Visit visit{};
      if (!mr::Scan(line, "{}\t{}\t{}", visit.day, visit.page, visit.user)) {
        return out.Reject("want a visit");
      }
      out.Emit(visit, 1);
    });
    job.Combine(std::plus<>());
  };
  std::mt19937 random(1);
  std::string input;
  std::map<std::string, int> counts;
  for (int i = 0; i < 5000; ++i) {
    const std::string line = std::to_string(random() % 3) + "\tp" +
                             std::string(random() % 9, random() % 2 == 0 ? 'a' : '\0') + "\t" +
                             std::string(1 + random() % 12, 'u');
    ++counts[line];
    input += line + "\n";
  }
  std::string expected;
  for (const auto& [line, times] : counts) expected += line + "\t" + std::to_string(times) + "\n";
  for (int i = 0; i < 5; ++i) {
    ASSERT_TRUE(LinesOf(mr::testing::Run(count, Shaped(random, input)).text()) ==
                LinesOf(expected));
  }
}

struct Score {
  int64_t team;
  int32_t season;
  mr::Desc<int32_t> points;
  std::string_view player;
};

void BestScores(mr::Job<Score>& job) {
  job.Map([](std::string_view line, auto& out) {
    Score s{};
    if (!mr::Scan(line, "{}\t{}\t{}\t{}", s.team, s.season, s.points, s.player)) {
      return out.Reject("want a score");
    }
    out.Emit(s);
  });
  job.GroupBy<&Score::team, &Score::season>();
  job.KeepFirst(job.Param("top", 3, ""));
  job.PartitionByRange();
}

TEST(JobTest, KeepFirstAndRangesGiveOneSortedSequence) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const size_t top = 1 + random() % 4;
    std::string input;
    std::map<std::pair<int, int>, std::multimap<std::pair<int, std::string>, std::string>> groups;
    for (int i = 0; i < (seed < 2 ? 25'000 : 2000); ++i) {
      const int team = static_cast<int>(random() % (1 + seed * seed)) - 3;
      const int season = static_cast<int>(random() % 5);
      const int points = seed % 3 == 1 ? i : static_cast<int>(random() % 40) - 20;
      const std::string player(random() % 3, static_cast<char>('a' + random() % 3));
      const std::string line = std::to_string(team) + "\t" + std::to_string(season) + "\t" +
                               std::to_string(points) + "\tp" + player + "\n";
      input += line;
      groups[{team, season}].emplace(std::pair(-points, player), line);
    }
    std::string expected;
    for (const auto& [group, rows] : groups) {
      auto row = rows.begin();
      for (size_t i = 0; i < std::min(top, rows.size()); ++i) expected += row++->second;
    }
    Options options = Shaped(random, input);
    options.params["top"] = std::to_string(top);
    ASSERT_EQ(mr::testing::Run(BestScores, options).text(), expected);
  }
}

void GroupByLength(TextJob& job) {
  EmitWords(job);
  job.SortWith([](std::string_view a, std::string_view b) { return b.size() <=> a.size(); });
  if (job.Param("ranges", false, "")) job.PartitionByRange();
  job.Reduce([](auto& group, mr::Output& out) {
    int64_t count = 0;
    for (const auto& record : group) count += record.value;
    out.Line(group.key(), count);
  });
}

TEST(JobTest, KeysThatAComparatorTiesAreOneGroup) {
  std::string input;
  for (int i = 0; i < 1100; ++i) input += std::to_string(i) + "\n";
  const std::string expected = "1000\t100\n100\t900\n10\t90\n0\t10\n";
  EXPECT_EQ(mr::testing::Run(GroupByLength, {.input = input}).text(), expected);
  Options options = {.input = input, .reducers = 7, .split_bytes = 999};
  EXPECT_THAT(mr::testing::Run(GroupByLength, options).error, HasSubstr("would split its groups"));
  options.params["ranges"] = "yes";
  EXPECT_EQ(mr::testing::Run(GroupByLength, options).text(), expected);
}

void FileForEachWord(TextJob& job) {
  EmitWords(job);
  job.Reduce([](auto& group, mr::Output& out) { out.File(group.key()).Line(group.key().size()); });
}

TEST(JobTest, NamedFilesStayInsideTheOutputAndReplaceEmptyParts) {
  EXPECT_THAT(mr::testing::Run(FileForEachWord, {.input = "../a 50%\n", .reducers = 5}).parts,
              ElementsAre(Pair("part-..%2Fa", "4\n"), Pair("part-50%25", "3\n")));
  EXPECT_THAT(mr::testing::Run(FileForEachWord, {.reducers = 2}).parts,
              ElementsAre(Key("part-r-00000"), Key("part-r-00001")));
  EXPECT_THAT(mr::testing::Run(FileForEachWord, {.input = std::string(300, 'n')}).error,
              HasSubstr("want at most 255"));
}

TEST(JobTest, AMapOnlyJobWritesRecordsAsTheyCome) {
  const auto result =
      mr::testing::Run(EmitWords, {.input = "b a\nc\n", .reducers = 0, .split_bytes = 4});
  EXPECT_THAT(result.parts,
              ElementsAre(Pair("part-m-00000", "b\t1\na\t1\n"), Pair("part-m-00001", "c\t1\n")));
  EXPECT_THAT(result.counters, ElementsAre(Pair("bad_records", 0), Pair("map_input_records", 2),
                                           Pair("output_records", 3)));
}

TEST(JobTest, OnlyHugeAndTinyNumbersPrintWithAnExponent) {
  const auto print = +[](mr::Job<double>& job) {
    job.Map([](std::string_view line, auto& out) { out.Emit(std::stod(std::string(line))); });
  };
  const std::string numbers = "-1.2345678901234566e-07\n0\n0.000001\n0.1\n100000\n1e+16\n";
  EXPECT_EQ(mr::testing::Run(print, {.input = numbers}).text(), numbers);
}

TEST(JobTest, ABadRecordIsNamedOrElseCounted) {
  Options options = {.input = "1\t1\t1\ta\n1\t1\t2\tb\nnonsense\n", .split_bytes = 9};
  EXPECT_THAT(mr::testing::Run(BestScores, options).error,
              HasSubstr("/input, line 3: want a score: nonsense"));
  options.max_bad_records = 1;
  EXPECT_EQ(mr::testing::Run(BestScores, options).counters["bad_records"], 1);
}

TEST(JobTest, ACounterMayPassItsLimitsButNotEndBeyondThem) {
  const auto add = +[](TextJob& job) {
    job.Map([sum = job.AddCounter("sum")](std::string_view line, auto&) {
      sum.Add(std::stoll(std::string(line)));
    });
  };
  const std::string most = std::to_string(INT64_MAX) + "\n";
  EXPECT_EQ(mr::testing::Run(add, {.input = most + "1\n-2\n"}).counters["sum"], INT64_MAX - 1);
  for (const int64_t split_bytes : {20, 100}) {
    EXPECT_THAT(mr::testing::Run(add, {.input = most + "1\n", .split_bytes = split_bytes}).error,
                HasSubstr("64 bits"));
  }
}

void Mistaken(TextJob& job) {
  const std::string mistake = job.Param("mistake", "", "");
  if (mistake == "no mapper") return;
  EmitWords(job);
  if (mistake == "partition") job.PartitionWith([](std::string_view, int count) { return count; });
  if (mistake == "comparator") {
    job.SortWith([](std::string_view, std::string_view) { return 1; });
    job.PartitionWith([](std::string_view, int) { return 0; });
  }
  job.Reduce([mistake](auto&, mr::Output& out) {
    if (mistake == "throw") throw std::runtime_error("no such luck");
    if (mistake == "slip") throw std::out_of_range("index");
    try {
      if (mistake == "swallow") out.task().Fail("cannot go on");
    } catch (...) {
      out.Line("carrying on");
    }
  });
}

TEST(JobTest, MistakesAreNamed) {
  const auto error = [](const std::string& mistake, int reducers = 2) {
    return mr::testing::Run(
               Mistaken,
               {.input = "a b c\n", .params = {{"mistake", mistake}}, .reducers = reducers})
        .error;
  };
  EXPECT_EQ(error("none"), "");
  EXPECT_THAT(error("none", 0), StartsWith("--reducers 0 would skip"));
  EXPECT_THAT(error("no mapper"), HasSubstr("no mapper"));
  EXPECT_EQ(error("partition"), "PartitionWith returned 2: want 0 to 1");
  EXPECT_THAT(error("comparator"), HasSubstr("contradicts itself"));
  EXPECT_EQ(error("throw"), "no such luck");
  EXPECT_EQ(error("slip"), "job code threw: index");
  EXPECT_EQ(error("swallow"), "cannot go on");
  EXPECT_THAT(mr::testing::Run(BestScores, {.params = {{"tpo", "1"}}}).error,
              AllOf(HasSubstr("unknown parameter tpo"), HasSubstr("takes top")));
  EXPECT_THAT(mr::testing::Run(BestScores, {.params = {{"top", "x"}}}).error,
              StartsWith("-D top=x"));
}

TEST(JobTest, LongKeysAndValuesAreFoldedGroupedAndWrittenWhole) {
  const auto repeat = +[](mr::Job<std::string_view, std::string>& job) {
    job.Map([](std::string_view line, auto& out) { out.Emit(line, std::string(30'000, 'v')); });
    job.Combine(std::plus<>());
    job.Reduce([](auto& group, mr::Output& out) {
      for (const auto& record : group) out.Line(group.key(), -1.5, record.value, true);
    });
  };
  for (uint32_t seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    std::string input;
    std::map<std::string, size_t> counts;
    for (int i = 0; i < 40; ++i) {
      const std::string key(1 + random() % 3 * 50'000, static_cast<char>('a' + random() % 5));
      input += key + "\n";
      ++counts[key];
    }
    std::multiset<std::string> repeated, counted;
    for (const auto& [key, count] : counts) {
      repeated.insert(key + "\t-1.5\t" + std::string(count * 30'000, 'v') + "\ttrue");
      counted.insert(key + "\t" + std::to_string(count));
    }
    const Options options = Shaped(random, input);
    mr::testing::Result result = mr::testing::Run(repeat, options);
    EXPECT_TRUE(LinesOf(result.text()) == repeated) << seed;
    EXPECT_EQ(result.counters["output_records"], counts.size());
    EXPECT_TRUE(LinesOf(mr::testing::Run(CountByFolding, options).text()) == counted) << seed;
  }
}

TEST(JobTest, AFileIsCutIntoEqualSplitsAsOnACluster) {
  const auto show = +[](mr::Job<int64_t, int64_t>& job) {
    job.MapTask([](mr::Task& task, mr::Lines&, auto& out) {
      for (const mr::Piece& piece : task.split()) out.Emit(piece.offset, piece.length);
    });
  };
  EXPECT_EQ(mr::testing::Run(show, {.input = std::string(21, '\n'), .split_bytes = 10}).text(),
            "0\t7\n7\t7\n14\t7\n");
}

}  // namespace
