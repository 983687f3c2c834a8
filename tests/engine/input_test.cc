#include <gmock/gmock.h>

#include <iterator>
#include <vector>

#include "engine/input/byte_scan.h"
#include "engine/input/line_ends.h"
#include "engine/input/split_lines.h"
#include "tests/engine/scratch.h"

namespace millrace {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

constexpr size_t kLineLimit = 1 << 20;

// One byte at a time, with the whole text in hand.
Lines PlainLines(std::string text, const mr::InputFormat& format) {
  const bool cr_ends_lines = format.as_hadoop || millrace::EndsLinesInCr(text.substr(0, 64 << 10));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  Lines lines;
  std::string line;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = std::string_view(text).substr(i);
    size_t terminator = 0;
    if (!format.delimiter.empty()) {
      terminator = rest.starts_with(format.delimiter) ? format.delimiter.size() : 0;
    } else if (rest.starts_with("\r\n")) {
      terminator = 2;
    } else if (rest[0] == '\n' || (rest[0] == '\r' && (cr_ends_lines || rest.size() == 1))) {
      terminator = 1;
    }
    if (terminator == 0) {
      line += text[i];
    } else {
      lines.push_back(std::exchange(line, ""));
      i += terminator - 1;
    }
  }
  if (!line.empty()) lines.push_back(line);
  return lines;
}

class InputTest : public ScratchTest {
 protected:
  // Reads the file as splits that start at `starts`, and checks the number of each line on the way.
  static Lines Read(proto::Piece file, const mr::InputFormat& format = {},
                    std::vector<uint64_t> starts = {0}) {
    starts.push_back(file.file_bytes());
    Lines all;
    Progress progress;
    for (size_t i = 0; i + 1 < starts.size(); ++i) {
      file.set_offset(starts[i]);
      file.set_length(starts[i + 1] - starts[i]);
      SplitLines lines({file}, {format, kLineLimit, {.as_text = format.as_text}}, progress, {});
      while (lines.Advance()) {
        all.emplace_back(lines.line());
        if (lines.LineNumber() != all.size()) ADD_FAILURE() << "misnumbered line " << all.size();
      }
    }
    return all;
  }

  // By the format's own command.
  std::string Packed(const std::string& command, const std::string& text) const {
    const std::string path = Write("plain", text).path();
    EXPECT_EQ(std::system((command + " <'" + path + "' >'" + path + ".packed'").c_str()), 0);
    std::ifstream packed(path + ".packed", std::ios::binary);
    return {std::istreambuf_iterator(packed), {}};
  }

  const std::vector<mr::InputFormat> formats_ = {
      {}, {.as_hadoop = true}, {.delimiter = "a"}, {.delimiter = "b\r\n"}};
};

TEST(ByteScanTest, VectorAndPortableCodeAgree) {
  std::mt19937 random(1);
  for (size_t size = 0; size < 400; ++size) {
    const std::string padded =
        RandomText(random, size + 64, size % 2 == 0 ? "\n\x8A" : "\nabcdefghij");
    const std::string_view text(padded.data(), size);
    std::vector<uint32_t> fast(size + 64), portable(size + 64);
    fast.resize(FindByte(text, '\n', 7, fast.data()));
    portable.resize(FindBytePortably(text, '\n', 7, portable.data()));
    ASSERT_EQ(fast, portable);
    ASSERT_EQ(CountByte(text, '\n'), std::ranges::count(text, '\n'));
    ASSERT_EQ(std::ssize(fast), std::ranges::count(text, '\n'));
  }
}

TEST(ByteScanTest, FindsShortLinesAfterALongOne) {
  std::mt19937 random(1);
  for (size_t first = 1900; first < 2200; ++first) {
    const std::string padded = std::string(first, 'a') + RandomText(random, 400, "\nabcdefghij");
    const std::string_view text(padded.data(), padded.size() - 64);
    std::vector<uint32_t> fast(padded.size()), portable(padded.size());
    fast.resize(FindByte(text, '\n', 7, fast.data()));
    portable.resize(FindBytePortably(text, '\n', 7, portable.data()));
    ASSERT_EQ(fast, portable);
  }
}

TEST_F(InputTest, EverySplitEdgeGivesEachLineOnce) {
  std::mt19937 random(2);
  for (int round = 0; round < 40; ++round) {
    const std::string text =
        (round % 4 == 0 ? "\xEF\xBB\xBF" : "") + RandomText(random, random() % 24, "ab\r\n\n");
    const proto::Piece file = Write("in", text);
    std::vector<uint64_t> every_byte = {0};
    for (uint64_t edge = 1; edge < text.size(); ++edge) every_byte.push_back(edge);
    for (const mr::InputFormat& format : formats_) {
      SCOPED_TRACE(testing::PrintToString(text) + " by " + format.delimiter);
      const Lines expected = PlainLines(text, format);
      ASSERT_EQ(Read(file, format, every_byte), expected);
      for (const uint64_t edge : every_byte) ASSERT_EQ(Read(file, format, {0, edge}), expected);
    }
  }
}

TEST_F(InputTest, LinesAndTerminatorsMayCrossReads) {
  std::mt19937 random(3);
  for (const size_t lead : {65'534, 65'535, 65'536, 196'606, 196'607, 500'000}) {
    const std::string text =
        std::string(lead, 'x') + "b\r\n" + RandomText(random, 140'000, "abx\r\n");
    const proto::Piece file = Write("in", text);
    for (const mr::InputFormat& format : formats_) {
      ASSERT_EQ(Read(file, format, {0, 10, lead + 2, lead + 70'000}), PlainLines(text, format));
      ASSERT_EQ(Read(file, format), PlainLines(text, format));
    }
  }
}

TEST_F(InputTest, ReadsArchivesOfManyMembersAndRefusesDamagedOnes) {
  std::mt19937 random(4);
  const std::string first = "\xEF\xBB\xBF" + RandomText(random, 200'000, "abcdefgh\n");
  for (const auto& [command, name] :
       {std::pair{"gzip", "in.GZ"}, {"bzip2", "in.bz2"}, {"zstd -q", "in.zst"}}) {
    SCOPED_TRACE(name);
    const std::string packed =
        Packed(command, first) + Packed(command, "") + Packed(command, "z\n");
    EXPECT_EQ(Read(Write(name, packed)), PlainLines(first + "z\n", {}));

    EXPECT_EQ(Read(Write("no-suffix", packed), {}, {0, 10, 5000}), PlainLines(first + "z\n", {}));

    std::string flipped = packed;
    flipped[packed.size() / 2] ^= 0x10;
    for (const std::string& damaged :
         {flipped, packed.substr(0, packed.size() - 1), packed.substr(0, 1000),
          packed + packed.substr(0, 9), std::string()}) {
      const TaskFailure failure = FailureOf([&, name = name] { Read(Write(name, damaged)); });
      EXPECT_THAT(failure.message, AllOf(HasSubstr("the archive"), HasSubstr(name)));
      EXPECT_EQ(failure.blame, TaskFailure::Blame::kJob);
    }
  }
}

class LongArchiveTest : public InputTest {
 protected:
  void SetUp() override {
    InputTest::SetUp();
    std::mt19937 random(5);
    const std::string unit = RandomText(random, 64 << 10, "abcdefgh\n");
    for (int i = 0; i < 64; ++i) text_ += std::to_string(i) + unit;
    packed_ = Packed("gzip -1", text_);
  }

  // Appends to `text` up to `most` bytes, and notes the stored position after each read.
  static std::vector<uint64_t> ReadInto(InputFile& file, std::string& text,
                                        size_t most = SIZE_MAX) {
    std::vector<uint64_t> positions;
    std::string room(100'000, '\0');
    file.NextMember();
    while (const size_t got = file.Read(room.data(), std::min(room.size(), most - text.size()))) {
      text.append(room, 0, got);
      positions.push_back(file.stored_position());
    }
    return positions;
  }

  std::string text_, packed_;
};

TEST_F(LongArchiveTest, GivesItsTextItsWarningAndTheSamePositionsEachTime) {
  const proto::Piece piece = Write("in.gz", packed_ + packed_ + "the end");
  InputFile file(piece), again(piece);
  std::string text, text_again;
  const std::vector<uint64_t> positions = ReadInto(file, text);
  EXPECT_TRUE(text == text_ + text_);
  EXPECT_THAT(file.Warnings(), ElementsAre(HasSubstr("ignored 7 trailing bytes")));
  EXPECT_TRUE(std::ranges::is_sorted(positions));
  EXPECT_EQ(positions.back(), piece.file_bytes());
  EXPECT_EQ(ReadInto(again, text_again), positions);
}

TEST_F(LongArchiveTest, DamageFailsTheReadersThreadOnlyOnceItGetsThere) {
  const proto::Piece piece = Write("in.gz", packed_.substr(0, packed_.size() - 9));
  TakeFirstFailure();
  std::string text;
  {
    InputFile left_early(piece);
    ReadInto(left_early, text, text_.size() - (512 << 10));
    EXPECT_FALSE(HasFailed());
  }
  InputFile file(piece);
  text.clear();
  EXPECT_THROW(ReadInto(file, text), TaskFailure);
  EXPECT_TRUE(text_.starts_with(text) && text.size() > text_.size() - (512 << 10));
  const std::optional<TaskFailure> failure = TakeFirstFailure();
  ASSERT_TRUE(failure.has_value());
  EXPECT_THAT(failure->message, HasSubstr("in.gz is truncated"));
  EXPECT_EQ(failure->blame, TaskFailure::Blame::kJob);
}

TEST_F(LongArchiveTest, AFileThatShrinksMeanwhileIsNamed) {
  InputFile file(Write("in.gz", packed_));
  std::filesystem::resize_file(file.pinned().path(), packed_.size() - 100);
  std::string text;
  const TaskFailure failure = FailureOf([&] { ReadInto(file, text); });
  EXPECT_THAT(failure.message, HasSubstr("in.gz changed after"));
  EXPECT_EQ(failure.blame, TaskFailure::Blame::kMachine);
}

TEST_F(InputTest, NamesWhatAFileIsIfItIsNotText) {
  const auto refusal = [&](const std::string& bytes) {
    return FailureOf([&] { Read(Write("in", bytes)); }).message;
  };
  std::string utf16;
  for (const char c : std::string("1950-10-02\t41c\n")) utf16 += {c, '\0'};
  EXPECT_THAT(refusal("\xFF\xFE" + utf16), HasSubstr("mr-unpack"));
  EXPECT_THAT(refusal(utf16), HasSubstr("--encoding UTF-16LE"));
  EXPECT_THAT(refusal("PK\x03\x04xl/workbook"), HasSubstr("workbook"));
  EXPECT_THAT(Read(Write("in", "\xFF\xFEx\n"), {.as_text = true}), ElementsAre("\xFF\xFEx"));
}

TEST_F(InputTest, ALoneCrEndsLinesOnlyInAFileThatHasNoOtherEnds) {
  EXPECT_THAT(Read(Write("in", "a\rb\rc")), ElementsAre("a", "b", "c"));
  EXPECT_THAT(Read(Write("in", "a\rb\r\n")), ElementsAre("a", "b"));
  EXPECT_THAT(Read(Write("in", "10%\r99%\ndone\n")), ElementsAre("10%\r99%", "done"));
}

TEST_F(InputTest, RefusesALinePastTheLimit) {
  EXPECT_EQ(Read(Write("in", "a\n" + std::string(kLineLimit, 'x') + "\n")).size(), 2);
  const proto::Piece file = Write("in", "a\n" + std::string(kLineLimit + 1, 'x') + "\n");
  EXPECT_THAT(FailureOf([&] { Read(file); }).message,
              HasSubstr("/in: the line at byte 2 is longer than the limit of 1 MiB"));
}

TEST_F(InputTest, AFileThatIsNotAsPinnedIsNamed) {
  const proto::Piece file = Write("in", "a\n");
  Write("in", "a\nb\n");
  EXPECT_THAT(FailureOf([&] { Read(file); }).message, HasSubstr(file.path() + " changed"));
  std::filesystem::remove(file.path());
  EXPECT_THAT(FailureOf([&] { Read(file); }).message, HasSubstr(file.path() + " has vanished"));
}

}  // namespace
}  // namespace millrace
