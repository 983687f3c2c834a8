// Jobs of several rounds, through the real engine, against answers worked out with plain
// containers.
#include <gmock/gmock.h>
#include <mr/testing.h>

#include <map>
#include <random>
#include <set>
#include <sstream>

namespace rounds {
namespace {

using mr::testing::Options;
using testing::HasSubstr;
using Numbers = mr::Job<int64_t, int64_t>;

// Some buffers are small enough to spill every few records.
Options Drawn(std::mt19937& random) {
  const size_t buffers[] = {600, 9000, 1 << 30};
  return {.params = {{"millrace.buffer.bytes", std::to_string(buffers[random() % 3])}},
          .reducers = 1 + static_cast<int>(random() % 4),
          .split_bytes = 200 + static_cast<int64_t>(random() % 2000)};
}

std::multiset<std::string> LinesOf(const mr::testing::Result& result) {
  EXPECT_EQ(result.error, "");
  std::multiset<std::string> lines;
  std::istringstream text(result.text());
  for (std::string line; std::getline(text, line);) lines.insert(line);
  return lines;
}

void ReadNumbers(Numbers& job) {
  job.Map([](std::string_view line, auto& out) { out.Emit(std::stoll(std::string(line)), 1); });
}

Numbers& Copy(Numbers& round, std::string_view name = "copy") {
  return round.Then<int64_t, int64_t>(name, [](auto& group, auto& out) {
    for (const auto& [key, value] : group) out.Emit(key, value);
  });
}

struct Ranked {
  mr::Desc<int64_t> count;
  std::string_view word;
};

void CommonWords(mr::Job<std::string_view, int64_t>& counts) {
  counts.Map([](std::string_view line, auto& out) { out.Emit(line, 1); });
  counts.Combine(std::plus{});
  auto& ranked = counts.Then<Ranked>("rank", [](auto& group, auto& out) {
    for (const auto& [word, count] : group) out.Emit({count, word});
  });
  ranked.PartitionByRange();
}

TEST(Rounds, ALaterRoundCanBeInTotalOrder) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Options options = Drawn(random);
    std::map<std::string, int> counts;
    for (int i = 0; i < 2000; ++i) {
      const std::string word = "w" + std::to_string(random() % (1 + random() % 400));
      --counts[word];
      options.input += word + "\n";
    }
    std::set<std::pair<int, std::string>> ranked;
    for (const auto& [word, count] : counts) ranked.emplace(count, word);
    std::string expected;
    for (const auto& [count, word] : ranked)
      expected += std::to_string(-count) + "\t" + word + "\n";
    const mr::testing::Result result = mr::testing::Run(CommonWords, options);
    EXPECT_EQ(result.text(), expected);
    for (const auto& [name, part] : result.parts) EXPECT_GT(part.size(), expected.size() / 10);
  }
}

struct Dated {
  std::string name;
  int day;
};

// The same name is a whole key, and the start of two longer ones.
void JoinThree(mr::Job<Dated>& dated) {
  dated.From("a").Map([](std::string_view line, auto& out) { out.Emit({std::string(line), 1}); });
  dated.From("b").Map([](std::string_view line, auto& out) { out.Emit({std::string(line), 2}); });
  dated.GroupBy<&Dated::name>();
  auto& whole = dated.AddRound<std::string_view, int>("whole");
  whole.From("c").Map([](std::string_view line, auto& out) { out.Emit(line, 1); });
  whole.Combine(std::plus{});
  using Late = std::pair<std::string_view, std::optional<int>>;
  auto& late = whole.Then<Late>("late", [](auto& group, auto& out) {
    if (*group.first() > 1) out.Emit({group.key(), 3});
  });
  late.GroupBy<&Late::first>();
  dated.With(whole, late)
      .Then<std::string_view, std::pair<std::optional<int>, std::vector<int>>>(
          "joined", [](std::string_view name, auto& days, auto& count, auto& more, auto& out) {
            std::vector<int> all;
            for (const auto& [key, none] : days) {
              all.push_back(key.day);
              if (all.size() == 3) break;  // What is left unread must not reach the next key.
            }
            if (!more.empty()) all.push_back(*more.key().second);
            out.Emit(name, {count.first(), all});
          });
}

TEST(Rounds, AJoinMeetsEveryKeyOfEverySideOnce) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Options options = Drawn(random);
    std::map<std::string, std::map<char, int>> seen;
    for (const char input : {'a', 'b', 'c'}) {
      std::string& text = options.inputs[{input}];
      for (uint32_t lines = random() % 4 == 0 ? 0 : random() % 900; lines > 0; --lines) {
        std::string name = "n";
        while (random() % 4 != 0) name += "xyz\xFF"[random() % 4];
        ++seen[name][input];
        text += name + "\n";
      }
    }
    std::multiset<std::string> expected;
    for (auto& [name, counts] : seen) {
      std::string line = name + "\t" + (counts['c'] == 0 ? "" : std::to_string(counts['c']));
      for (int i = 0; i < std::min(3, counts['a'] + counts['b']); ++i) {
        line += i < counts['a'] ? "\t1" : "\t2";
      }
      expected.insert(line + (counts['c'] > 1 ? "\t3" : ""));
    }
    EXPECT_EQ(LinesOf(mr::testing::Run(JoinThree, options)), expected);
  }
}

// Zero bytes are escaped in a key that goes on, and not in one that ends with them.
void JoinOnZeros(mr::Job<Dated>& dated) {
  const auto name_of = [](std::string_view line) { return std::string(line.size(), '\0'); };
  dated.Map([=](std::string_view line, auto& out) { out.Emit({name_of(line), 1}); });
  dated.GroupBy<&Dated::name>();
  using Other = std::pair<std::string_view, double>;
  auto& other = dated.AddRound<Other>("other");
  other.Map([=](std::string_view line, auto& out) { out.Emit({name_of(line), 1}); });
  other.GroupBy<&Other::first>();
  auto& whole = dated.AddRound<std::string>("whole");
  whole.Map([=](std::string_view line, auto& out) { out.Emit(name_of(line)); });
  auto& met =
      dated.With(other).Then<std::string>("met", [](const Dated& key, auto& a, auto& b, auto& out) {
        if (key.day == 0 && !a.empty() && !b.empty()) out.Emit(key.name);
      });
  met.With(dated, whole)
      .Reduce([](const std::string& name, auto& a, auto& b, auto& c, mr::Output& out) {
        out.Line(name.size(), a.empty() || b.empty() || c.empty());
      });
}

TEST(Rounds, TextWithZerosJoinsWhereverItStandsInItsKey) {
  const Options options = {.input = "\nx\nxx\nxxx\nxxxx\n", .reducers = 7};
  EXPECT_THAT(LinesOf(mr::testing::Run(JoinOnZeros, options)),
              testing::ElementsAre("0\tfalse", "1\tfalse", "2\tfalse", "3\tfalse", "4\tfalse"));
}

TEST(Rounds, ARoundMayBeJoinedWithItself) {
  const auto job = +[](Numbers& numbers) {
    ReadNumbers(numbers);
    numbers.With(numbers).Reduce([](int64_t key, auto& a, auto& b, mr::Output& out) {
      out.Line(key, std::ranges::distance(a.begin(), a.end()), *b.first());
    });
  };
  EXPECT_EQ(mr::testing::Run(job, {.input = "5\n7\n5\n"}).text(), "5\t2\t1\n7\t1\t1\n");
}

TEST(Rounds, ATotalIsExactHoweverTheWorkIsShared) {
  const auto job = +[](mr::Job<double>& numbers) {
    const auto sum = numbers.Total<double>("sum");
    numbers.Map([=](std::string_view line, auto& out) {
      sum.Add(std::stod(std::string(line)));
      out.Emit(0);
    });
    numbers.Reduce([=](auto&, mr::Output& out) { out.Line(sum.value()); });
  };
  for (const int64_t split_bytes : {3, 9, 100}) {
    const auto result =
        mr::testing::Run(job, {.input = "1e30\n0.25\n-1e30\n1\n", .split_bytes = split_bytes});
    EXPECT_EQ(result.text(), "1.25\n");
    EXPECT_EQ(result.totals.at("sum"), 1.25);
  }
}

// The inner loop halves the keys until all are small; the outer one does that twice over.
void NestedLoops(Numbers& numbers) {
  ReadNumbers(numbers);
  const auto large = numbers.Total<int64_t>("large"), passes = numbers.Total<int64_t>("passes");
  const auto halve = [&](Numbers& last) {
    return last.Then<int64_t, int64_t>("halves", [=](auto& group, auto& out) {
      large.Add(group.key() / 2 > 9 ? 1 : 0);
      out.Emit(group.key() / 2, large.last_turn());
    });
  };
  const auto pass = [&](Numbers& last) -> Numbers& {
    Numbers& grown = last.Then<int64_t, int64_t>("grown", [=](auto& group, auto& out) {
      passes.Add(1);
      out.Emit(group.key() * 10, 0);
    });
    return mr::RepeatUntil(grown, 9, halve, [&] { return large.last_turn() == 0; });
  };
  mr::RepeatUntil(numbers, 9, pass, [&] { return passes.last_turn() == 1 && passes.value() == 2; });
}

TEST(Rounds, LoopsNestAndEachTestSeesItsOwnTurn) {
  // 70, 35, 17, 8; then 80, 40, 20, 10, 5.
  const mr::testing::Result result = mr::testing::Run(NestedLoops, {.input = "7\n"});
  EXPECT_EQ(result.error + result.text(), "5\t1\n");
  EXPECT_EQ(result.totals.at("large"), 5);
}

TEST(Rounds, TheirReducersFollowTheBytesThatReachThem) {
  const auto job = +[](Numbers& numbers) {
    ReadNumbers(numbers);
    auto& large = numbers.Then<int64_t, std::string>("large", [](auto& group, auto& out) {
      for (int64_t i = 0; i < group.key(); ++i) out.Emit(i, std::string(1 << 20, 'x'));
    });
    large.Then<int64_t>("keys", [](auto& group, auto& out) { out.Emit(group.key()); });
  };
  EXPECT_EQ(mr::testing::Run(job, {.input = "30\n"}).parts.size(), 1);
  EXPECT_EQ(mr::testing::Run(job, {.input = "35\n"}).parts.size(), 4);
}

TEST(Rounds, WhatALoopEndsWithCanBeJoinedWithAnEarlierRound) {
  const auto job = +[](Numbers& numbers) {
    ReadNumbers(numbers);
    Numbers& early = Copy(numbers);
    early.Reducers(3);
    const auto body = [](Numbers& last) { return Copy(last); };
    mr::RepeatUntil(numbers, 2, body, [] { return true; })
        .With(early)
        .Reduce([](int64_t key, auto& a, auto& b, mr::Output& out) {
          out.Line(key, a.first(), b.first());
        });
  };
  EXPECT_THAT(LinesOf(mr::testing::Run(job, {.input = "1\n2\n"})),
              testing::ElementsAre("1\t1\t1", "2\t1\t1"));
}

TEST(Rounds, TheLastTurnMayMakeOneThatIsForTheNext) {
  const auto job = +[](Numbers& numbers) {
    ReadNumbers(numbers);
    Numbers* spare = &numbers;
    mr::Repeat(numbers, 2, [&](Numbers& last) {
      Numbers& read = *std::exchange(spare, &Copy(last, "spare"));
      return last.With(read).Then<int64_t, int64_t>(
          "sum",
          [](int64_t key, auto& a, auto& b, auto& out) { out.Emit(key, *a.first() + *b.first()); });
    });
  };
  EXPECT_EQ(mr::testing::Run(job, {.input = "7\n"}).text(), "7\t3\n");
}

TEST(Rounds, OneCannotHaveTwoMappersForAnInput) {
  const auto job = +[](Numbers& numbers) {
    for (int i = 0; i < 2; ++i) numbers.From("a").Map([](std::string_view, auto&) {});
  };
  EXPECT_THAT(mr::testing::Run(job, {.inputs = {{"a", ""}}}).error, HasSubstr("two mappers for a"));
}

void JoinWith(Numbers& job, auto& other) {
  job.With(other).Reduce([](const auto&, auto&, auto&, mr::Output&) {});
}

TEST(Rounds, AMistakeIsNamed) {
  using Two = std::pair<int64_t, int64_t>;
  const std::pair<void (*)(Numbers&), const char*> mistakes[] = {
      {[](Numbers& job) { Copy(job, "idle"), Copy(job); }, "nothing reads the round idle"},
      {[](Numbers& job) { mr::Repeat(job, 2, [&](Numbers&) { return Copy(job); }); },
       "nothing reads the round copy"},
      {[](Numbers& job) { JoinWith(job, job.AddRound<int64_t>("bare")); }, "bare has no mapper"},
      {[](Numbers& job) { ReadNumbers(Copy(job)); }, "also has a mapper"},
      {[](Numbers& job) { Copy(job, ""); }, "must have 1 to 64 bytes"},
      {[](Numbers& job) { Copy(job).Reducers(0); }, "cannot have 0 reducers"},
      {[](Numbers& job) {
         for (Numbers* round : {&job, &Copy(job)}) round->Reduce([](auto&, mr::Output&) {});
       },
       "a job has one output"},
      {[](Numbers& job) { JoinWith(job, job.Then<Two>("two", [](auto&, auto&) {})); },
       "are grouped by 1 and 2 fields"},
      {[](Numbers& job) {
         JoinWith(job, Copy(job));
         job.PartitionByRange();
       },
       "is joined, and so cannot"},
      {[](Numbers& job) {
         Numbers& copy = Copy(job);
         JoinWith(job, copy);
         job.Reducers(2);
         copy.Reducers(3);
       },
       "joined with one that asks for 2"},
      {[](Numbers& job) { job.Total<double>("t").value(); }, "while it declares itself"},
      {[](Numbers& job) { job.Total<double>("t"), job.Total<int64_t>("t"); }, "both an int64_t"},
      {[](Numbers& job) { mr::Repeat(job, 2, [](Numbers& last) { return last; }); }, "no round"},
      {[](Numbers& job) {
         const auto body = [](Numbers& last) { return Copy(last); };
         mr::RepeatUntil(job, 5, body, [] { return true; }).KeepFirst(1);
       },
       "is changed after a test of RepeatUntil"},
      {[](Numbers& job) {
         mr::RepeatUntil(job, 3, [](Numbers& last) { return Copy(last); }, [] { return false; });
       },
       "has not converged after its limit of 3 turns"},
      {[](Numbers& job) {
         auto& none = job.Then<int64_t>("none", [](auto&, auto&) {});
         job.With(none).Reduce([](int64_t, auto&, auto& b, mr::Output& out) { out.Line(b.key()); });
       },
       "the key of an empty group"},
  };
  for (const auto& [mistake, wanted] : mistakes) {
    static void (*current)(Numbers&);
    current = mistake;
    const auto job = +[](Numbers& numbers) {
      ReadNumbers(numbers);
      current(numbers);
    };
    EXPECT_THAT(mr::testing::Run(job, {.input = "1\n"}).error, HasSubstr(wanted));
  }
}

}  // namespace
}  // namespace rounds
