#include "sdk/table/cells/cells.h"

#include <gtest/gtest.h>

#include <random>

#include "sdk/table/cells/split.h"
#include "tests/table/memory_task.h"

namespace mr::internal {
namespace {

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

using millrace::TableParams;

// What a table makes of a file with that one cell below a header.
template <class T>
std::string ShownCell(const std::string& cell, TableParams params) {
  params.try_emplace("separator", "|");
  params["x"] = "x";
  const auto read =
      millrace::ReadTable("x" + params["separator"] + "y\n" + cell + params["separator"] + "y\n",
                          params, millrace::TablePace::kUsual, Column<T>{"x"});
  if (!read.error.empty()) return "ambiguous";
  return !read.rejects.empty() ? "bad" : read.rows.empty() ? "missing" : read.rows[0];
}

template <class T>
void ExpectCells(Cases cases, const TableParams& params = {}) {
  for (const auto& [cell, shown] : cases) EXPECT_EQ(ShownCell<T>(cell, params), shown) << cell;
}

template <class T>
void ExpectAll(const char* shown, std::initializer_list<const char*> cells) {
  for (const char* cell : cells) ExpectCells<T>({{cell, shown}});
}

TEST(Dates, HaveManySpellings) {
  ExpectAll<Date>("1950 10 2 0 0 0",
                  {"1950-10-02", "1950/10/2", "1950.10.02", "19501002", "1950年10月2日",
                   "1950년 10월 2일", "2 Oct 1950", "02-OCT-1950", "2nd October 1950",
                   "Oct 2, 1950", "Mon, 2 Oct 1950", "1950-Oct-02", "1950-10-02 12:00 AM"});
  ExpectAll<Date>("1950 10 2 44462 0 0",
                  {"1950-10-02 12:21:02", "1950-10-02T12:21:02", "1950-10-02T12:21:02.000Z",
                   "19501002122102", "19501002T122102", "1950年10月2日 12时21分02秒",
                   "1950/10/2 12:21:02 PM", "1950-10-02 12:21:02 UTC", "1950-10-02  12:21:02+00"});
  ExpectCells<Date>({{"1950-10-02 1:05 pm", "1950 10 2 47100 0 0"},
                     {"1950-10-02T00:00:01.25-03:30", "1950 10 2 1 250000000 -12600"},
                     {"1950-10-02 24:00", "1950 10 2 86400 0 0"},
                     {"2000-02-29", "2000 2 29 0 0 0"}});
}

TEST(Dates, MayBeMonths) {
  ExpectAll<Date>("1950 10 0 0 0 0", {"1950-10", "1950/10", "10/1950", "Oct 1950", "October-1950",
                                      "1950 Oct", "1950M10", "1950年10月"});
}

TEST(Dates, MustExist) {
  ExpectAll<Date>("bad", {"1950-13-01",
                          "1950-00-01",
                          "1950-04-31",
                          "1900-02-29",
                          "0000-01-01",
                          "1950-10/02",
                          "1950-13",
                          "1950-1O-02",
                          "10/25/50",
                          "19501",
                          "18538",
                          "1950-10-02 25:00",
                          "13/13/1950",
                          "1950-10-02 12:60",
                          "1950-10-02 13:00 pm",
                          "1950-10-02 41",
                          "1950-10-02 12:21:0",
                          "1950-10-002",
                          "99999999999-01-01",
                          "1/1/99999999999",
                          "1950.10",
                          "1950-10-",
                          "195010"});
}

TEST(Dates, AreNeverGuessed) {
  ExpectCells<Date>({{"01/02/2024", "ambiguous"},
                     {"1-2-2024", "ambiguous"},
                     {"01.02.2024", "ambiguous"},
                     {"25.12.2024", "2024 12 25 0 0 0"},
                     {"25/12/2024", "2024 12 25 0 0 0"},
                     {"12/25/2024", "2024 12 25 0 0 0"},
                     {"05/05/2024", "2024 5 5 0 0 0"}});
  ExpectCells<Date>({{"01/02/2024", "2024 2 1 0 0 0"}, {"12/25/2024", "bad"}},
                    {{"date-order", "dmy"}});
  ExpectCells<Date>({{"01/02/2024", "2024 1 2 0 0 0"}, {"25/12/2024", "bad"}},
                    {{"date-order", "mdy"}});
}

TEST(Temperatures, HaveManySpellings) {
  ExpectAll<Temperature>(
      "41C", {"41c", "41C", "41 °C", "41℃", "41°c", "+41.0 C", "41,0c", "41 degC", "41\xB0\x43"});
  ExpectAll<Temperature>("-3.5", {"-3.5", "-3,5", "−3.5", "-03.50°", "-35e-1"});
  ExpectCells<Temperature>(
      {{"+7", "7"}, {".5", "0.5"}, {"106 °F", "106F"}, {"300K", "300K"}, {"-99", "-99"}});
  ExpectAll<Temperature>("bad", {"4lc", "41x", "4 1", "1.2.3", "--4", "inf", "1e999", "0x10",
                                 "41cc", "99999999999999999999"});
  ExpectAll<Temperature>("ambiguous", {"-9,999"});
}

TEST(Temperatures, MayBeMissing) {
  ExpectAll<Temperature>(
      "missing", {"", "NA", "n/a", "NaN", "null", "--", "M", "9999.9", "9999,9", "9,999.9", "-9999",
                  "999.9c", "-999", "99999", "32766", "-32768", "1e20", "9.96921e+36"});
  ExpectCells<Temperature>({{"-99.0", "missing"}, {"99.9c", "missing"}, {"99", "99"}},
                           {{"missing", "-99,99.9"}});
}

TEST(Integers, AreExactOrRefused) {
  ExpectAll<int64_t>("1234567",
                     {"1234567", "+001234567", "1,234,567", "1.234.567", "1 234 567", "1'234'567",
                      "1234567.0", "1,234,567.00", "1.234.567,00", "1\u202F234\u202F567"});
  ExpectCells<int64_t>({{"9223372036854775807", "9223372036854775807"},
                        {"-9223372036854775808", "-9223372036854775808"},
                        {"1,234", "1234"},
                        {"1.234", "ambiguous"}});
  ExpectAll<int64_t>("bad", {"9223372036854775808", "18446744073709551617", "1.5", "1,23",
                             "12,34,567", "1.2E+05", "12a", "1,234.567,8", ".0"});
  ExpectAll<Count>("bad", {"-1"});
  ExpectCells<int64_t>({{"1.234", "ambiguous"}, {"1,000", "ambiguous"}}, {{"separator", ";"}});
}

TEST(Numbers, FollowTheDecimalMark) {
  ExpectCells<double>(
      {{"1.234", "1.234"}, {"1,234", "ambiguous"}, {"0,234", "0.234"}, {"1,5", "1.5"}});
  ExpectCells<double>({{"1.234", "1234"}, {"1,234", "1.234"}, {"1.5", "bad"}},
                      {{"decimal", "comma"}});
}

std::string ShownSplit(std::string_view line, const Dialect& dialect) {
  Splitter splitter;
  if (splitter.Split(line, dialect) != Splitter::kSplit) return "refused";
  std::string shown;
  for (const std::string_view cell : splitter.cells()) shown.append("<").append(cell).append(">");
  return shown;
}

TEST(Numbers, OfManyDecimalsAreReadQuicklyToo) {
  const auto quickly = [](const std::string& cell, char mark) {
    const std::string padded = cell + std::string(kSlack, '1');
    Spelling spelling;
    spelling.decimal.mark = mark;
    double number = 0;
    const bool read = ReadQuickly({padded.data(), cell.size()}, spelling, number);
    return read ? std::optional(number) : std::nullopt;
  };
  EXPECT_EQ(quickly("12.300000000000002", '.'), 12.300000000000002);
  EXPECT_EQ(quickly("-40,123456", ','), -40.123456);
  for (const char* other :
       {"-40,123456", "123456.789", "1.2345678e5", "1.234.567.890", "-.12345678"}) {
    EXPECT_EQ(quickly(other, '.'), std::nullopt) << other;
  }
}

TEST(Splitter, KnowsQuotesAndPadding) {
  for (const auto& [line, shown] : Cases{{"a,,b,", "<a><><b><>"},
                                         {" a , \"b, c\" ,\u00A0d", "<a><b, c><d>"},
                                         {R"("a""b","""",c"d)", R"(<a"b><"><c"d>)"},
                                         {R"("Big" Apple,="0138")", R"(<"Big" Apple><0138>)"},
                                         {"a,\"b", "refused"}}) {
    EXPECT_EQ(ShownSplit(line, {.separator = ','}), shown);
  }
  EXPECT_EQ(ShownSplit("a,\"b", {.separator = ',', .quotes = false}), "<a><\"b>");
  EXPECT_EQ(ShownSplit(std::string(kMaxCells, ','), {.separator = ','}), "refused");
}

TEST(Splitter, KnowsBlanks) {
  EXPECT_EQ(ShownSplit("  a   b \t c\t\td  ", {.separator = kBlanks}), "<a><b><c><><d>");
  EXPECT_EQ(ShownSplit("New York   3 ", {.separator = kGaps}), "<New York><3>");
  const auto glue = [](std::string_view, std::string_view next) { return next == "kg"; };
  EXPECT_EQ(ShownSplit("a 41 kg \"7\" kg", {.separator = kBlanks, .glue = glue}),
            "<a><41 kg><7><kg>");
}

TEST(QuickSplitter, AgreesWithSplitterOrDeclines) {
  std::mt19937 random(1);
  QuickSplitter quick;
  int taken = 0;
  for (int round = 0; round < 20'000; ++round) {
    const char separator = ",\t "[round % 3];
    const std::vector<std::string> pieces = {"a", "", " b ", "\"c\"", "12345678901", "\"d,\te\""};
    std::string line = "x";
    for (auto cells = random() % 30; cells > 0; --cells) {
      line += separator + pieces[random() % (round % 2 == 0 ? 3 : pieces.size())];
    }
    if (random() % 4 == 0) line[random() % line.size()] = "\" ,"[random() % 3];
    const std::string padded = "\n" + line + std::string(kSlack, separator);
    const std::string_view view = std::string_view(padded).substr(1, line.size());

    quick.Reset(separator, true);
    std::string shown;
    for (size_t i = 0, cells = quick.Split(view); i < cells; ++i) {
      shown.append("<").append(TrimCell(quick.Cells(view, i, i))).append(">");
    }
    if (shown.empty()) continue;
    ++taken;
    ASSERT_EQ(shown, ShownSplit(line, {.separator = separator})) << line;
  }
  EXPECT_GT(taken, 10'000);
}

TEST(QuickSplitter, HasAPortableMask) {
  for (uint64_t mask = 0; mask < 1 << 16; ++mask) {
    Bytes16 matches = {};
    for (int i = 0; i < 16; ++i) matches[i] = (mask >> i & 1) != 0 ? 0xFF : 0;
    ASSERT_EQ(PortableMaskOf(matches), mask);
    ASSERT_EQ(MaskOf(matches), mask);
  }
}

}  // namespace
}  // namespace mr::internal
