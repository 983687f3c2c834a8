// The calls that keep one key from loading one reducer, and those that spare a reducer its sort.
#include <gmock/gmock.h>
#include <mr/testing.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

namespace {

using BytesJob = mr::Job<std::string_view, std::string_view>;

void SortPairs(BytesJob& job) {
  job.MapKeyValue([](auto key, auto value, auto& out) { out.Emit(key, value); });
  job.PartitionByRange();
  job.SplitGroups();
  if (job.Param("keep", false, "")) job.KeepFirst(1);
}

TEST(SplitGroupsTest, PartsAreEvenAndInOrderAndDoNotDependOnSpills) {
  for (uint32_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<std::string> lines;
    for (int i = 0; i < 3000; ++i) {
      // One key or two have nine lines in ten, and for half of the seeds those are all the same.
      const bool is_hot = random() % 10 != 0;
      const size_t key = is_hot ? 3 + random() % (1 + seed / 4) : random() % 1000;
      const size_t value = is_hot && seed % 2 == 0 ? 5 : random() % 1000;
      lines.push_back(std::to_string(key) + "\t" + std::to_string(value) + "\n");
    }
    const int reducers = 2 + static_cast<int>(random() % 7);
    mr::testing::Options options = {.reducers = reducers, .split_bytes = 5000};
    for (const std::string& line : lines) options.input += line;
    std::ranges::sort(lines);
    std::string sorted;
    for (const std::string& line : lines) sorted += line;

    const mr::testing::Result result = mr::testing::Run(SortPairs, options);
    ASSERT_TRUE(result.text() == sorted) << result.error;
    for (const auto& [name, text] : result.parts) {
      EXPECT_LT(std::ranges::count(text, '\n'), 1.7 * 3000 / reducers) << name;
    }
    options.params["millrace.buffer.bytes"] = std::to_string(500 + random() % 5000);
    EXPECT_TRUE(mr::testing::Run(SortPairs, options).parts == result.parts);
  }
}

TEST(SplitGroupsTest, IsRefusedWhereGroupsMatter) {
  EXPECT_THAT(mr::testing::Run(SortPairs, {.input = "a\n", .params = {{"keep", "true"}}}).error,
              testing::HasSubstr("calls SplitGroups"));
}

// Writes each word's values in the order met, but leaves the words that start with 9 to be sorted.
void ListByBuckets(BytesJob& job) {
  job.MapKeyValue([](auto key, auto value, auto& out) { out.Emit(key, value); });
  job.GroupByPrefix([](std::string_view key) { return key.size() - 1; });
  job.ReduceBuckets([](std::string_view key) { return key.ends_with('!'); },
                    [](mr::Task&, auto& buckets, mr::Output& out, auto& rest) {
                      for (auto& bucket : buckets) {
                        std::map<std::string, std::string> lists;
                        for (const auto& [key, value] : bucket) {
                          if (key.starts_with('9')) {
                            rest.Emit(key, "");
                          } else {
                            lists[std::string(key.substr(0, key.size() - 1))] += value;
                          }
                        }
                        for (const auto& [word, list] : lists) out.Line(word, list);
                      }
                    });
  job.Reduce([](auto& group, mr::Output& out) { out.Line(group.key().substr(0, 2), "sorted"); });
}

TEST(ReduceBucketsTest, LeadersComeFirstAndThenTheInputsOrderAtAnyMemory) {
  std::mt19937 random(1);
  mr::testing::Options options = {.reducers = 3, .split_bytes = 3000};
  std::map<std::string, std::pair<std::string, std::string>> lists;
  for (int i = 0; i < 4000; ++i) {
    const std::string word = std::to_string(10 + random() % 90), value = std::to_string(i) + ",";
    const bool leads = random() % 4 == 0;
    options.input.append(word).append(leads ? "!\t" : ".\t").append(value).append("\n");
    (leads ? lists[word].first : lists[word].second) += value;
  }
  const mr::testing::Result result = mr::testing::Run(ListByBuckets, options);
  const std::string text = "\n" + result.text();
  EXPECT_EQ(std::ranges::count(text, '\n'), 1 + std::ssize(lists)) << result.error;
  for (const auto& [word, list] : lists) {
    const std::string values = word.starts_with('9') ? "sorted" : list.first + list.second;
    EXPECT_THAT(text, testing::HasSubstr(("\n" + word).append("\t").append(values).append("\n")));
  }
  // With these, maps spill many times, and neither they nor the reducers can open all their runs.
  for (const std::string bytes : {"600", "4000"}) {
    options.params["millrace.buffer.bytes"] = bytes;
    EXPECT_TRUE(mr::testing::Run(ListByBuckets, options).parts == result.parts) << bytes;
  }
}

// Its output is each line that a sample of four pieces has.
void ShowSample(BytesJob& job) {
  const auto sample = job.Survey([](mr::Task&, mr::Inputs& inputs) {
    std::string lines;
    for (const std::string_view line : inputs.Sample("", 4)) lines.append(line).append("\n");
    return lines;
  });
  job.Map([](std::string_view, auto&) {});
  job.ReduceTask([sample](mr::Task&, auto&, mr::Output& out) { out.Write(*sample); });
}

TEST(SampleTest, TakesWholeLinesFromAllOverTheInput) {
  mr::testing::Options options;
  for (int i = 0; i < 128 << 10; ++i) {
    options.files[i < 40'000 ? "a" : "b"] += std::to_string(1'000'000 + i) + "\n";
  }
  const std::string text = mr::testing::Run(ShowSample, options).text();
  ASSERT_EQ(text.size(), 4 * (64 << 10));
  std::multiset<int> quarters;
  for (size_t at = 0; at < text.size(); at += 8) {
    quarters.insert((std::stoi(text.substr(at, 7)) - 1'000'000) / (32 << 10));
  }
  for (int quarter = 0; quarter < 4; ++quarter) EXPECT_EQ(quarters.count(quarter), 8 << 10);
}

}  // namespace
