// Searching a block for literals must leave the lines that trying each one finds.
#include <gtest/gtest.h>
#include <mr/testing.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "jobs/text/literal_search.h"
#include "jobs/text/matching_lines.h"
#include "jobs/text/pattern_literals.h"

namespace millrace {
namespace {

using Pieces = std::vector<std::string>;

std::string Joined(const Pieces& pieces, size_t count, std::mt19937& random) {
  std::string text;
  while (count-- != 0) text += pieces[random() % pieces.size()];
  return text;
}

std::string RandomPattern(std::mt19937& random, int depth = 0) {
  static const Pieces kAtoms = {"a",        "b",
                                "ab",       "K",
                                "k",        "s",
                                "\u017F",   "é",
                                "É",        "в",
                                "σ",        "ß",
                                "中",       "\uFFFD",
                                " ",        "-",
                                "\\r",      ".",
                                "[ak]",     "[^a]",
                                "\\w",      "\\W",
                                "\\b",      "\\B",
                                "^",        "$",
                                "\\C",      "(?i)",
                                "\\Qa-\\E", "[^\\W\\dA-Za-z]",
                                "\\d",      "ab-ab-ab-ab-ab-ab-k"};
  static const Pieces kRepeats = {"", "", "", "", "", "", "?", "*", "+", "{2}"};
  std::string pattern = random() % 3 == 0 ? "(?i)" : "";
  for (size_t left = 1 + random() % 3; left != 0; --left) {
    const bool is_group = depth < 2 && random() % 6 == 0;
    pattern += is_group ? "(" + RandomPattern(random, depth + 1) + ")" : Joined(kAtoms, 1, random);
    pattern += Joined(kRepeats, 1, random);
  }
  return random() % 4 == 0 ? pattern + "|" + RandomPattern(random, depth + 1) : pattern;
}

std::string RandomLines(std::mt19937& random, size_t count, const Pieces& ends) {
  static const Pieces kPieces = {"a", "A",      "b", "ab", "k",        "K",      "\u212A", "s",
                                 "S", "\u017F", "é", "É",  "в",        "В",      "\u1C80", "σ",
                                 "ς", "Σ",      "ß", "ẞ",  "中",       "\uFFFD", "\xE9",   "\xC5",
                                 " ", "-",      "_", "7",  "ab-ab-ab-"};
  std::string text;
  while (count-- != 0) {
    text += Joined(kPieces, random() % 6, random);
    text += Joined(ends, 1, random);
  }
  return text;
}

// One for each set of instructions that this processor has.
std::vector<LiteralSearch> SearchesFor(const std::vector<Literal>& literals,
                                       std::string_view sample) {
  std::vector<LiteralSearch> searches;
  for (int i = 0; i <= static_cast<int>(LiteralSearch::BestInstructions()); ++i) {
    searches.emplace_back(literals, sample, static_cast<LiteralSearch::Instructions>(i));
  }
  return searches;
}

void GrepJob(mr::Job<std::string_view>& job) {
  const std::string text = job.Param("pattern", "", "");
  const bool searches = job.Param("searches", false, "");
  job.Input({.delimiter = job.Param("delimiter", "", "")});
  job.MapTask([=](mr::Task&, mr::Lines& lines, auto& out) {
    LinePattern pattern(text);
    const auto take = [&](std::string_view line) { out.Emit(line); };
    if (searches) return ForEachMatchingLine(text, pattern, lines, take);
    for (const std::string_view line : lines) {
      if (pattern.IsFoundIn(line)) take(line);
    }
  });
  job.Reducers(0);
}

void ExpectTheSameLines(mr::testing::Options options) {
  const mr::testing::Result wanted = mr::testing::Run(GrepJob, options);
  options.params["searches"] = "true";
  const mr::testing::Result got = mr::testing::Run(GrepJob, options);
  ASSERT_EQ(wanted.error + got.error, "");
  EXPECT_TRUE(got.parts == wanted.parts) << options.params["pattern"];
  for (const auto& [name, value] : wanted.counters) {
    EXPECT_EQ(got.counters.at(name), value) << name;
  }
}

TEST(Grep, EveryLineThatMatchesHasARequiredLiteral) {
  std::mt19937 random(1);
  const std::string text = RandomLines(random, 300, {"\n"}) + std::string(64, '\0');
  int ruled_out = 0;
  for (int i = 0; i < 1000 && !HasFailure(); ++i) {
    const std::string pattern = RandomPattern(random);
    const std::string_view sample(text.data(), random() % 500);
    const auto literals = RequiredLiterals(pattern, sample);
    if (!literals) continue;
    const std::vector<LiteralSearch> searches = SearchesFor(*literals, sample);
    LinePattern each(pattern);
    for (size_t start = 0, end = 0; (end = text.find('\n', start)) != text.npos; start = end + 1) {
      const std::string_view line(text.data() + start, end - start);
      const auto finds = [&](const LiteralSearch& search) {
        return search.Find(line) < line.size();
      };
      if (std::ranges::all_of(searches, finds)) continue;
      ++ruled_out;
      EXPECT_FALSE(each.IsFoundIn(line)) << pattern << " in " << line;
    }
  }
  EXPECT_GT(ruled_out, 50'000);
}

TEST(Grep, FindsTheSameLinesWhateverEndsThem) {
  std::mt19937 random(2);
  for (int i = 0; i < 24; ++i) {
    std::string pattern = RandomPattern(random);
    while (!RequiredLiterals(pattern, "")) pattern = RandomPattern(random);
    const Pieces ends = i % 3 == 0 ? Pieces{"\r"} : Pieces{"\n", "\r\n", "\n\n", "\r\r\n"};
    const std::string text = RandomLines(random, 200, ends);
    ExpectTheSameLines({.files = {{"a", text}, {"b", text.substr(0, 500)}, {"c", "\r\n\n"}},
                        .params = {{"pattern", pattern}, {"delimiter", i % 3 == 1 ? "ab" : ""}},
                        .split_bytes = i % 2 * 700});
  }
}

TEST(Grep, FindsTheSameLinesAcrossBlocksAndRests) {
  std::mt19937 random(3);
  const std::string rare = RandomLines(random, 30'000, {"\n", "\r\n"});
  std::string common;
  while (common.size() < 3 << 20) common += std::string(200, 'a') + " ask\n";
  for (const char* pattern : {"(?i)ask", "aaaaaaab"}) {
    ExpectTheSameLines({.input = rare + common + rare, .params = {{"pattern", pattern}}});
  }
}

TEST(Grep, FindsEachOfManyWordsAtAnyPlace) {
  std::mt19937 random(4);
  Pieces words;
  std::string pattern;
  for (int i = 0; i < 40; ++i) {
    words.push_back(Joined({"a", "b", "c", "d", "e", "é"}, 3 + random() % 20, random));
    pattern += (i == 0 ? "" : "|") + words.back();
  }
  const auto searches = SearchesFor(RequiredLiterals(pattern, "").value(), "");
  for (const std::string& word : words) {
    const size_t before = random() % 100;
    const std::string padded = std::string(before, ' ') + word + std::string(64, ' ');
    const std::string_view text(padded.data(), before + word.size());
    for (const LiteralSearch& search : searches) {
      const size_t found = search.Find(text);
      EXPECT_GE(found, before);
      EXPECT_LT(found, text.size());
    }
  }
}

TEST(Grep, FindsTheSameLinesInSeveralPasses) {
  std::mt19937 random(5);
  std::string pattern = "ask";
  for (int i = 0; i < 100; ++i) pattern += "|" + Joined({"a", "b", "k", "é", "-", "7"}, 4, random);
  ASSERT_GT(RequiredLiterals(pattern, "").value().size(), 64);
  ExpectTheSameLines(
      {.input = RandomLines(random, 30'000, {"\n"}), .params = {{"pattern", pattern}}});
}

TEST(Grep, LooksForTheLiteralThatTheSampleLacks) {
  const auto literals = RequiredLiterals("level.*oom", "level level");
  EXPECT_EQ(literals, (std::vector<Literal>{{"oO", "oO", "mM"}}));
  EXPECT_EQ(RequiredLiterals("level.*oom", "oom").value().at(0).size(), 5);
}

}  // namespace
}  // namespace millrace
