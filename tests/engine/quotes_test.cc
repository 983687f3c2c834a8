// Line breaks within quoted cells, at every split edge.
#include <gmock/gmock.h>

#include "common/limits.h"
#include "engine/input/split_lines.h"
#include "tests/engine/plain_rows.h"
#include "tests/engine/scratch.h"

namespace millrace {
namespace {

class QuotesTest : public ScratchTest {};

TEST_F(QuotesTest, EverySplitEdgeGivesEachRowOnceOrTheSameFault) {
  std::mt19937 random(5);
  int whole_files = 0;
  for (int round = 0; round < 600; ++round) {
    const std::string text =
        RandomText(random, random() % 30, round % 2 ? "\"\",,\n\na" : "\"\",,\n\n =a");
    SCOPED_TRACE(testing::PrintToString(text));
    const proto::Piece file = Write("in", text);
    const FoundRows expected = PlainRows(text);
    whole_files += expected.faulty_line == 0;
    std::vector<uint64_t> every_byte = {0};
    for (uint64_t edge = 1; edge < text.size(); ++edge) every_byte.push_back(edge);
    ASSERT_EQ(RowsInSplits(file, {0}), expected);
    ASSERT_EQ(RowsInSplits(file, every_byte), expected);
  }
  EXPECT_GT(whole_files, 200);
}

TEST_F(QuotesTest, CellsMayCrossReadsAndLookLikeRows) {
  std::mt19937 random(6);
  for (const std::string row : {"b,100,plain\n", "b,\"\"x\"\",1\n", "\n", "\"\",\n"}) {
    std::string text;
    while (text.size() < 1'500'000) {
      text += "a,1,\"";
      for (size_t n = random() % 2 ? random() % 30'000 : 2; n != 0; --n) text += row;
      text += "\"\n5\" nail,\"x,y\"\n";
    }
    std::vector<uint64_t> starts = {0};
    while (starts.back() + 200'000 < text.size())
      starts.push_back(starts.back() + random() % 200'000);
    ASSERT_EQ(RowsInSplits(Write("in", text), starts), PlainRows(text));
  }
  // Only the start of this file shows which of its quotes open cells.
  std::string mirrored;
  while (mirrored.size() < 300'000) mirrored += "\"\n\"\n";
  ASSERT_EQ(RowsInSplits(Write("in", mirrored), {0, 100'001, 200'002, 250'003}),
            PlainRows(mirrored));
}

TEST_F(QuotesTest, ACellOfManyLinesHasALimit) {
  const auto with_cell = [&](size_t bytes) {
    std::string cell(bytes, 'x');
    for (size_t at = 0; at < bytes; at += 1000) cell[at] = '\n';
    return Write("in", "a\n\"" + cell + "\"\nb\n");
  };
  const std::vector<uint64_t> starts = {0, 4, 5000, kMaxQuotedLinesBytes - 5000};
  EXPECT_EQ(RowsInSplits(with_cell(kMaxQuotedLinesBytes - 2), starts).rows.size(), 3);
  EXPECT_EQ(RowsInSplits(with_cell(kMaxQuotedLinesBytes), starts).faulty_line, 2);
}

}  // namespace
}  // namespace millrace
