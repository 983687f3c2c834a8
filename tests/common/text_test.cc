#include "common/text/text.h"

#include <absl/strings/escaping.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <random>

#include "common/bounded_log.h"
#include "common/frame.h"
#include "common/limits.h"
#include "common/sha256.h"
#include "common/system/fd.h"

namespace millrace {
namespace {

using namespace std::string_literals;

std::string RandomText(std::mt19937& random, std::string_view alphabet) {
  std::string text(random() % 12, '\0');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

std::string PrintedByShell(const std::string& command) {
  std::FILE* shell = popen(command.c_str(), "r");
  std::string printed(1 << 16, '\0');
  printed.resize(static_cast<size_t>(ReadFully(fileno(shell), printed.data(), printed.size())));
  pclose(shell);
  return printed;
}

TEST(Printable, PassesTextOfAnyLanguage) {
  EXPECT_EQ(Printable("41℃\t手机号 é 😀"), "41℃\t手机号 é 😀");
}

TEST(Printable, EscapesWhatATerminalWouldActOn) {
  EXPECT_EQ(Printable("a\nb\r\x1b[2J\0\x7f"s), R"(a\nb\r\x1b[2J\x00\x7f)");
  EXPECT_EQ(Printable("\xc2\x9b"), R"(\xc2\x9b)");
  EXPECT_EQ(Printable("\xe2\x80"s + "\xae"), R"(\xe2\x80\xae)");  // Right-to-left override.
  EXPECT_EQ(PrintableLines("a\nb\r"), "a\nb\\r");
}

TEST(Printable, EscapesMalformedUtf8) {
  EXPECT_EQ(Printable("\xc0\xaf"), R"(\xc0\xaf)");                  // Overlong.
  EXPECT_EQ(Printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");          // A surrogate.
  EXPECT_EQ(Printable("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)");  // Past U+10FFFF.
  EXPECT_EQ(Printable("\xe6\x89z\xe6"), R"(\xe6\x89z\xe6)");        // Cut short.
}

TEST(Printable, LosesNoByte) {
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    const std::string text = RandomText(random, "z \n\r\t\x01\x1b\x80\x89\x8b\xc2\xe6\xf0\xff");
    std::string restored;
    ASSERT_TRUE(absl::CUnescape(Printable(text), &restored));
    ASSERT_EQ(restored, text);
  }
}

TEST(JsonString, QuotesAnyBytes) {
  EXPECT_EQ(JsonString(""), R"("")");
  EXPECT_EQ(JsonString("a\"b\\c\n\t水\xff"), R"("a\"b\\c\n\u0009水\ufffd")");
}

TEST(ShellWord, LeavesPlainWordsAlone) { EXPECT_EQ(ShellWord("./a-1/b=c.txt"), "./a-1/b=c.txt"); }

TEST(ShellWord, ReachesAProgramAsItWas) {
  std::mt19937 random(2);
  std::string command = "printf '<%s>'";
  std::string wanted;
  for (int i = 0; i < 500; ++i) {
    const std::string word = RandomText(random, "z '\"\\$*~#{,}\n");
    command += " " + ShellWord(word);
    wanted += "<" + word + ">";
  }
  EXPECT_EQ(PrintedByShell(command), wanted);
}

TEST(ParseDecimal, TakesOnlyAWholeNumberThatFits) {
  EXPECT_EQ(ParseDecimal<uint8_t>("255"), 255);
  for (const char* text : {"256", "-1", "", " 1", "1x", "0x1"}) {
    EXPECT_EQ(ParseDecimal<uint8_t>(text), std::nullopt) << text;
  }
}

TEST(Sha256, GivesTheStandardsAnswer) {
  Sha256 hash;
  hash.Add("a");
  hash.Add("bc");
  const std::string digest = hash.Finish();
  EXPECT_EQ(digest, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_TRUE(IsSha256(digest));
  EXPECT_FALSE(IsSha256(digest.substr(1)));
  EXPECT_FALSE(IsSha256("../" + digest.substr(3)));
}

TEST(Frame, IsTakenOnlyOnceItIsWhole) {
  const std::string stream = Frame("first") + Frame("");
  for (size_t size = 0; size < Frame("first").size(); ++size) {
    std::string_view start(stream.data(), size);
    EXPECT_EQ(TakeFrame(start), std::nullopt);
    EXPECT_EQ(start.size(), size);
  }
  std::string_view rest = stream;
  EXPECT_EQ(TakeFrame(rest), "first");
  EXPECT_EQ(TakeFrame(rest), "");
  EXPECT_TRUE(rest.empty());
}

TEST(BoundedLog, KeepsBothEndsAndCountsTheRest) {
  BoundedLog log;
  std::string whole;
  for (int line = 0; line < 100'000; ++line) {
    const std::string text = std::to_string(line) + "\n";
    log.Append(text);
    whole += text;
    if (line == 10'000) {
      ASSERT_EQ(log.Text(), whole);
    }
  }
  const std::string text = log.Text();
  EXPECT_LE(text.size(), kMaxAttemptLogBytes);
  const size_t head = text.find("\n[");
  const size_t tail = text.find("]\n") + 2;
  EXPECT_EQ(text.substr(0, head), whole.substr(0, head));
  EXPECT_EQ(text.substr(tail), whole.substr(head + std::stoul(text.substr(head + 2))));
  EXPECT_EQ(log.LastLines(), whole.substr(whole.size() - 20 * 6, 20 * 6 - 1));
}

TEST(BoundedLog, AFollowerGetsEachByteOnceUnlessItFallsFarBehind) {
  std::mt19937 random(1);
  BoundedLog log;
  const auto after = [&](uint64_t seen) {
    return LogText{log.Text(), log.total_bytes()}.After(seen);
  };
  while (log.total_bytes() < 3 * kMaxAttemptLogBytes) {
    const uint64_t seen = log.total_bytes();
    const std::string printed = std::string(random() % 5000, 'x') + RandomText(random, "ab\n");
    log.Append(printed);
    ASSERT_EQ(after(seen), printed);
  }
  const uint64_t seen = log.total_bytes();
  log.Append(std::string(2 * kMaxAttemptLogBytes, 'x') + "end");
  EXPECT_THAT(after(seen), testing::HasSubstr("bytes left out"));
  EXPECT_THAT(after(seen), testing::EndsWith("xend"));
}

}  // namespace
}  // namespace millrace
