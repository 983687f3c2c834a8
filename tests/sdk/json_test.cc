// The quick way of reading JSON Lines is held to the careful one, which simdjson checks.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "sdk/rows/json_fields.h"
#include "sdk/rows/spec.h"

namespace {

// Lines that mostly have the keys of the line before, as a log's do.
class JsonLineMaker {
 public:
  explicit JsonLineMaker(unsigned seed) : keys_(seed), values_(seed) {}

  std::string Line() {
    if (values_() % 16 == 0) shape_ = values_();
    keys_.seed(shape_);
    return Object(0);
  }

  std::string Damaged(std::string line) {
    static const std::vector<std::string> kPieces = {"",
                                                     "",
                                                     "\"",
                                                     "\\",
                                                     ",",
                                                     ":",
                                                     "{",
                                                     "}",
                                                     "[",
                                                     "]",
                                                     " ",
                                                     "0",
                                                     "-",
                                                     ".",
                                                     "e",
                                                     "+",
                                                     "\t",
                                                     "\n",
                                                     "\x1F",
                                                     "\f",
                                                     "\x80",
                                                     "\xC3",
                                                     "\xED\xA0\x80",
                                                     "\\u12",
                                                     "\\ud83d",
                                                     "\\ude00",
                                                     "null",
                                                     {'\0'}};
    const size_t at = values_() % line.size();
    if (values_() % 8 == 0) return line.substr(0, at) + "}";
    return line.replace(at, values_() % 3, Pick(kPieces, values_));
  }

 private:
  static const std::string& Pick(const std::vector<std::string>& from, std::minstd_rand& random) {
    return from[random() % from.size()];
  }

  std::string Blank() {
    static const std::vector<std::string> kBlanks = {"", "", "", " ", " \t\r"};
    return shape_ % 2 == 0 ? "" : Pick(kBlanks, values_() % 16 == 0 ? values_ : keys_);
  }

  std::string Object(int depth) {
    static const std::vector<std::string> kKeys = {"a",
                                                   "A",
                                                   "b",
                                                   "a.b",
                                                   "0",
                                                   "",
                                                   "é",
                                                   "\\u00e9",
                                                   "c",
                                                   "d",
                                                   "}",
                                                   std::string(29, 'k'),
                                                   std::string(40, 'k')};
    std::string text = "{" + Blank();
    for (size_t left = keys_() % 5; left != 0; --left) {
      text += '"' + Pick(kKeys, keys_) + '"';
      text += Blank() + ':';
      text += Value(depth);
      if (left != 1) text += ',' + Blank();
    }
    return text + '}';
  }

  std::string Value(int depth) {
    static const std::vector<std::string> kWords = {
        "null", "true", "false", "0", "-0", "17", "-1.50", "2E+3", "0.1e-07", std::string(35, '9')};
    static const std::vector<std::string> kPieces = {"x",
                                                     " ",
                                                     "!#",
                                                     "},",
                                                     "é",
                                                     "中",
                                                     "\x7F",
                                                     "\\\"",
                                                     "\\\\",
                                                     "\\/",
                                                     "\\b\\f\\n\\r\\t",
                                                     "\\u0000",
                                                     "\\u00E9",
                                                     "\\u4e2d",
                                                     "\\uD83D\\ude00",
                                                     std::string(14, 'y'),
                                                     std::string(31, 'z')};
    std::string text = Blank();
    const size_t kind = keys_() % (depth < 3 ? 6 : 4);
    if (kind < 2) {
      text += Pick(kWords, values_);
    } else if (kind < 4) {
      text += '"';
      for (size_t left = values_() % 4; left != 0; --left) text += Pick(kPieces, values_);
      text += '"';
    } else if (kind == 4) {
      text += Object(depth + 1);
    } else {
      text += '[' + Blank();
      for (size_t left = keys_() % 4; left != 0; --left) {
        text += Value(depth + 1) + (left != 1 ? "," : "");
      }
      text += ']';
    }
    return text + Blank();
  }

  std::minstd_rand keys_, values_;
  size_t shape_ = 1;
};

// Whether the scanner took the line. If so, the careful way must find the same cells. If not, it
// must have `may_decline`, or else find fault with it.
bool ReadBothWays(mr::internal::JsonFields& fields, size_t columns, const std::string& text,
                  const std::string& after, bool may_decline) {
  const std::string padded = text + (after + std::string(64, '"')).substr(0, 64);
  const std::string_view line(padded.data(), text.size());
  std::vector<mr::Cell> quick(columns), careful(columns);
  const bool is_taken = fields.ReadQuickly(line, quick.data());
  const bool is_row = fields.ReadCarefully(line, careful.data()) == fields.kRow;
  EXPECT_TRUE(is_taken == is_row || (is_row && may_decline)) << text;
  for (size_t i = 0; i < columns && is_taken && is_row; ++i) {
    EXPECT_EQ(quick[i].text, careful[i].text) << text;
    EXPECT_EQ(quick[i].type, careful[i].type) << text;
    EXPECT_EQ(quick[i].text.data() == nullptr, careful[i].text.data() == nullptr) << text;
  }
  return is_taken;
}

TEST(JsonScanner, AgreesWithTheCarefulWayOnSoundAndDamagedLines) {
  for (const bool wants_all : {false, true}) {
    std::vector<mr::internal::AskedColumn> columns;
    for (const char* path : {"a", "a.b", "b.0", "b.1.c", "é"}) columns.emplace_back(path);
    const int first_of_all = wants_all ? static_cast<int>(columns.size()) : -1;
    for (const char* key : {"a", "A", "b", "a.b", "0", "é", "c", "d", "}"}) {
      if (wants_all) columns.emplace_back(key).is_of_all = true;
    }
    mr::internal::JsonFields fields(columns, first_of_all);
    JsonLineMaker maker(wants_all ? 1 : 2);
    int taken = 0, damaged_taken = 0;
    constexpr int kLines = 10'000;
    for (int i = 0; i < kLines && !HasFailure(); ++i) {
      const std::string line = maker.Line(), damaged = maker.Damaged(line);
      // Of a key in two letter cases, only the careful way knows which to take.
      const bool may_decline = line.find("\"A\"") != line.npos;
      taken += ReadBothWays(fields, columns.size(), line, "\n", may_decline);
      // What follows may be just what a line that is cut short lacks. It comes twice, so that the
      // scanner knows its keys.
      const std::string after = line.substr(std::min(line.size(), damaged.size()));
      damaged_taken += ReadBothWays(fields, columns.size(), damaged, after, true);
      ReadBothWays(fields, columns.size(), damaged, after, true);
    }
    EXPECT_GT(taken, kLines / 3);
    EXPECT_GT(damaged_taken, kLines / 50);
  }
}

TEST(JsonMarks, VectorAndPortableCodeFindWhatALoopDoes) {
  std::minstd_rand random(3);
  mr::internal::JsonMarks fast, portable;
  for (int byte = 0; byte < 256; ++byte) {
    std::string text(random() % 200, '7');
    text += static_cast<char>(byte) + std::string(random() % 200, '0') + "}";
    const std::string padded = text + std::string(64, '9');
    const std::string_view line(padded.data(), text.size());
    ASSERT_EQ(fast.Mark(line), byte < 0x80);
    ASSERT_EQ(portable.MarkPortably(line), byte < 0x80);
    const auto is_stop = [](unsigned char c) { return c == '"' || c == '\\' || c < ' '; };
    for (const char* at = line.begin(); at != line.end(); ++at) {
      for (const mr::internal::JsonMarks* marks : {&fast, &portable}) {
        ASSERT_EQ(marks->FindStringStop(at), std::find_if(at, line.end() - 1, is_stop));
        ASSERT_EQ(marks->SkipDigits(at), at + std::strspn(at, "0123456789"));
      }
    }
  }
}

TEST(JsonScanner, HasTheCarefulWaysLimitOnDepthAndNoneOnKeys) {
  const mr::internal::AskedColumn columns[] = {mr::internal::AskedColumn("a")};
  mr::internal::JsonFields fields(columns, -1);
  for (const int depth : {mr::internal::kMaxJsonDepth, mr::internal::kMaxJsonDepth + 1}) {
    const std::string line =
        "{\"a\":" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
    EXPECT_EQ(ReadBothWays(fields, 1, line, "\n", false), depth == mr::internal::kMaxJsonDepth);
  }
  std::string wide = R"({"a":{"a":0)";
  for (int i = 0; i < 1000; ++i) wide += ",\"" + std::to_string(i) + "\":1";
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(ReadBothWays(fields, 1, wide + "}}", "\n", false));
}

}  // namespace
