#include "mr/table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/table/memory_task.h"

namespace millrace {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr const char* kFirst = "1950 10 2 44462 0 0|41C";
constexpr const char* kSecond = "1951 1 25 3600 0 0|-3.5C";
constexpr const char* kPhrases =
    "Date       Max Temp  Hum  Sky\n1950-10-02 30 80 light rain\n1950-10-03 10 90 heavy rain\n";

TableTranscript Readings(std::string_view text, const TableParams& params = {}) {
  return ReadReadings(text, params, TablePace::kUsual);
}

TableTranscript Sales(std::string_view text, const TableParams& params = {}) {
  return ReadSales(text, params, TablePace::kUsual);
}

TEST(Table, ReadsTheSameRowsHoweverTheyAreLaidOut) {
  for (const char* text : {
           "1950-10-02 12:21:02\t41c\n1951-01-25 01:00:00\t-3.5c",
           "\uFEFF1950-10-02 12:21:02;41c\r\n\r\n;\r\n1951-01-25 01:00;-3,5c\r\n",
           "1950-10-02 12:21:02\t41c\n1951-01-25 01:00:00   -3.5c\n",
           "1950-10-02 12:21:02   41 °C\n1951-01-25  1:00   -3.5 °C\n",
           "1950-10-02 12:21:02 41 deg C\n1951-01-25 1:00 -3.5 degrees Celsius\n",
           "Readings in °C\ndate,temp\n1950-10-02 12:21:02,41\n1951-01-25 1:00,-3.5\n",
           "# In Celsius\n1950-10-02 12:21:02,41\n1951-01-25 1:00,-3.5\n",
           "date wind temp\n1950-10-02T12:21:02 - 41c\n1951-01-25T01:00 - -3.5c\n",
           "a,1950-10-02 12:21:02,41c\n#b is broken\nc,1951-01-25 1:00,-3.5c\n",
           "41c|x|1950-10-02T12:21:02\n-3.5c|y|1951-01-25T01:00\n",
           "S1,1950-10-02,12:21:02,41,C\nS1,1951-01-25,1:00,-3.5,C\n",
           "unit,wind,time,temp,date\nC,1,12:21:02,41,1950-10-02\nC,1,1:00,-3.5,1951-01-25\n",
           "Report\n\t\n1950-10-02 12:21:02\t41c\n1951-01-25 01:00:00\t-3.5c",
           "day time temp\n1950-10-02 12:21:02 41c\n1951-01-25 01:00 -3.5c\n",
           "Date  Temp (C)\n----  ----\n1950-10-02 12:21:02 41\n1951-01-25 01:00 -3.5\n",
           ("Place     When   Heat\nNew York  1950-10-02 12:21:02  41c\n"
            "Rio  25 Jan 1951 1:00  -3.5c"),
           ("Run,2024-01-05,,\n,,,\nID,Wind,TEMP_C,DATE\n"
            "1,2,41,19501002122102\n2,2,-3.5,195101250100"),
           "päivä,lämpö\n,°C\n1950-10-02 12:21:02,41\n1951-01-25 01:00,\"-3,5\"\n",
           "日期,风速,气温（℃）\n1950年10月2日 12:21:02,3,41\n1951年1月25日 1:00,4,-3.5\n",
           "# a \"note\n#date,temp\n1950-10-02 12:21:02,41c\n# more\n1951-01-25 01:00,-3.5c\n",
           "date,temp\n1950-10-02 12:21:02,41c\n\uFEFFdate,temp\n1951-01-25 01:00,-3.5c\n",
           "| date | t |\n|---|---|\n| 1950-10-02 12:21:02 | 41c |\n| 1951-01-25 01:00 | -3.5c |\n",
       }) {
    const TableTranscript read = Readings(text);
    EXPECT_THAT(read.rows, ElementsAre(kFirst, kSecond)) << text;
    EXPECT_THAT(read.rejects, IsEmpty()) << text;
    EXPECT_EQ(read.error, "") << text;
  }
}

TEST(Table, AccountsForEveryLine) {
  const TableTranscript read = Readings(
      "Readings\n\ndate,site,temp\n1950-10-02,a,1\n1950-10-02,b,2\n1950-10-03,a,NA\n,,\n# end\n"
      "1950-10-04,a,x\n1950-10-05,a,-9999\n",
      {{"where", "SITE=a"}});
  EXPECT_THAT(read.rows, ElementsAre("1950 10 2 0 0 0|1"));
  EXPECT_THAT(read.rejects, ElementsAre(StartsWith("9: temperature is \"x\": want a temperature")));
  const decltype(read.counters) counters = {{"comment_rows", 1},     {"empty_rows", 2},
                                            {"filtered_rows", 1},    {"header_rows", 1},
                                            {"missing_readings", 2}, {"title_rows", 1}};
  EXPECT_EQ(read.counters, counters);
  EXPECT_THAT(read.warnings, Contains(HasSubstr("columns read: date=1 temperature=3")));
}

TEST(Table, NeverTakesAMistypedRowForAHeader) {
  for (const std::string first :
       {"1950-1O-02 12:21:02\t41c", "195O-10-02\t4lc", "1950-10-02 12:21:02\thot", "today\t41c",
        "1950-10-02 12:21:02", "NA\tNA", "1950-10-02\t41c\t7"}) {
    for (const std::string rest : {"", "1950-10-03\t40c\n1950-10-04\t39c\n"}) {
      if (rest.empty() && first.ends_with("\t7")) continue;
      const TableTranscript read = Readings(first + "\n" + rest);
      EXPECT_THAT(read.rejects, ElementsAre(StartsWith("1: "))) << first << read.error;
      EXPECT_EQ(read.rows.size(), rest.empty() ? 0 : 2) << first;
    }
  }
  EXPECT_THAT(Readings("A1,18OO0101,TMAX,-75\nA1,18000102,TMAX,-60\n").rejects,
              ElementsAre(StartsWith("1: date")));
  EXPECT_EQ(Readings("some words\nand more\n").rejects.size(), 2);
}

TEST(Table, SaysWhatARowThatIsNoReadingMayBe) {
  const std::string rest = "\n1950-10-03\t40c\n1950-10-04\t39c\n";
  for (const auto& [first, cause] : {std::pair{"Export of 2020-01-05", "a title"},
                                     {"1577923200\t4c", "Unix time"},
                                     {"1950-10-02 10:00 EST\t4c", "zone"}}) {
    EXPECT_THAT(Readings(first + rest).rejects, ElementsAre(HasSubstr(cause)));
  }
}

TEST(Table, RejectsRowsWhoseCellsHaveShifted) {
  EXPECT_THAT(Readings("date,temp\n1950-10-02,41,5\n1950-10-03,40,\n").rejects,
              ElementsAre(StartsWith("2: want 2 cells")));
  EXPECT_THAT(Readings("date temp wind\n1950-10-02 41 5\n1950-10-03   7\n1950-10-04 1 2\n").rejects,
              ElementsAre(StartsWith("3: want 3 cells")));
  EXPECT_THAT(Readings("date,temp,wind\n1950-10-02,41,5\n1950-10-03,7\n").rejects,
              ElementsAre(StartsWith("3: want 3 cells")));
  EXPECT_THAT(Readings("date,temp,note\n1950-10-02,41,hot\n1950-10-03,7\n").rejects, IsEmpty());
}

TEST(Table, SaysWhenTextIsNotUtf8) {
  EXPECT_THAT(Readings("1950\xC4\xEA"
                       "10\xD4\xC2"
                       "2\xC8\xD5,41\n")
                  .rejects,
              ElementsAre(HasSubstr("--encoding")));
  EXPECT_THAT(Readings("1950年13月2日,41\n").rejects,
              ElementsAre(::testing::Not(HasSubstr("--encoding"))));
}

TEST(Table, NamesTheCauseAndTheRemedy) {
  const struct {
    std::string text;
    TableParams params;
    const char *cause, *remedy;
  } cases[] = {
      {"date,temp_max,temp_min\n1950-10-02,4,1\n", {}, "temp_max", "-D temperature="},
      {"1950-10-02,4,1\n", {}, "column 2 or 3", "-D temperature="},
      {"1950-10-02,41,5c\n", {}, "column 2 or 3", "-D temperature="},
      {"1950-10-02,NA,5\n", {}, "column 2 or 3", "-D temperature="},
      {"date,scale,wind,temp\n1950-10-02,C,1,4\n1950-10-02,F,1,4\n", {}, "Fahrenheit", "convert"},
      {"1950-10-02,1950-10-03,1\n", {}, "column 1 or 2", "-D date="},
      {"date,rain\n1950-10-02,4\n", {}, "\"rain\"", "-D temperature="},
      {"date,t\n1950-10-02,4\n", {{"date", "when"}}, "\"when\"", "\"date,t\""},
      {"1950-10-02,4\n", {{"where", "site=a"}}, "no header", "its number"},
      {kPhrases, {}, "column 2 or 3", "-D temperature="},
      {kPhrases, {{"temperature", "Temp"}}, "spaces", "its number"},
      {"Date Max Temp Hum Sky\n1950-10-02 30 80 light rain\n", {}, "column 2 or 3", "its number"},
      {"1950-01-02 - 15c\n1950-01-03 - 2c\n", {}, "minus sign", "join it"},
      {"1950-01-02\t- 15c\n", {}, "minus sign", "join it"},
      {"1950-10-02 30 deg C\n1950-10-03 50 deg F\n", {}, "line 2: temperature", "convert"},
      {"1950-10-02 30 ° C\n1950-10-03 50 ° F\n", {{"temperature", "2"}}, "Fahrenheit", "convert"},
      {"date,min temp,high\n1950-10-02,3,40\n", {}, "\"high\"", "-D temperature="},
      {"date,tmin,max_t\n1950-10-02,3,40\n", {}, "\"max_t\"", "-D temperature="},
      {"date,variable,value\n1950-10-02,temperature,30\n1950-10-02,humidity,80\n",
       {},
       "humidity",
       "-D where=2=temperature"},
      {"X1,18000101,PRCP,120,,,E,\n", {}, "PRCP", "-D where=3="},
      {"A,18000101,TMAX,-75\nA,18000101,PRCP,9\n", {}, "PRCP", "-D where=3=TMAX"},
      {"10.25.1950,4\n", {}, "month first", "-D date-order=mdy"},
      {"a,b,c,d\n1950,10,2,4\n", {}, "no column", "-D date=1,2,3"},
      {"Daily temperature log\n1950-10-02 7 4\n", {}, "a title or a header", "remove it"},
      {"Date and temperature\n1950-10-02,4,7\n", {}, "column 2 or 3", "-D temperature="},
      {"01/02/2024,4\n", {}, "01/02/2024", "-D date-order="},
      {"1950-10-02,4c\n1950-10-02,4c\n1950-10-03,4F\n", {}, "Fahrenheit", "convert"},
      {"date,temp (°F)\n1950-10-02,4c\n", {}, "Celsius", "convert"},
      {"1950-10-02,4,\"a\n", {}, "not closed", "--quotes false"},
      {std::string(70'000, '\n') + "1950-10-02,4\n", {}, "64 KiB", "remove"},
      {"", {{"date", "0"}}, "date=0", "from 1"},
      {"", {{"where", "site"}}, "where=site", "COLUMN=VALUE"},
      {"", {{"date-order", "ymd"}}, "date-order=ymd", "dmy or mdy"},
      {"", {{"separator", "ab"}}, "separator=ab", "tab"},
      {"", {{"missing", "x"}}, "missing=x", "numbers"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(Readings(c.text, c.params).error, AllOf(HasSubstr(c.cause), HasSubstr(c.remedy)));
  }
}

TEST(Table, FindsAnOpenQuoteFarFromTheHead) {
  std::string text;
  while (text.size() < 70'000) text += "1950-10-02,4,\"a\"\n";
  EXPECT_THAT(Readings(text + "1950-10-02,4,\"a\n").error, HasSubstr("not closed"));
}

TEST(Table, TakesTheUsersWord) {
  EXPECT_THAT(Readings(kPhrases, {{"temperature", "2"}}).rows,
              ElementsAre("1950 10 2 0 0 0|30", "1950 10 3 0 0 0|10"));
  EXPECT_THAT(Readings("1950-10-02 - 15\n", {{"temperature", "3"}}).rows,
              ElementsAre("1950 10 2 0 0 0|15"));
  EXPECT_THAT(Readings("X1,19501002,PRCP,120\n", {{"where", "3=PRCP"}}).rows,
              ElementsAre("1950 10 2 0 0 0|120"));
  EXPECT_THAT(
      Readings("ДАТА,Max,Min\n1950-10-02,4,1\n", {{"date", "дата"}, {"temperature", "MIN"}}).rows,
      ElementsAre("1950 10 2 0 0 0|1"));
  EXPECT_THAT(Readings("1950-10-02 12:21:02 7 41c\n", {{"temperature", "4"}}).rows,
              ElementsAre(kFirst));
  EXPECT_THAT(Readings("1950-10-02,a,1\n1950-10-02,a,b,2\n", {{"temperature", "-1"}}).rows,
              ElementsAre("1950 10 2 0 0 0|1", "1950 10 2 0 0 0|2"));
  EXPECT_THAT(Readings("1950-10-02~1~\"\n", {{"separator", "~"}, {"quotes", "false"}}).rows,
              ElementsAre("1950 10 2 0 0 0|1"));
}

TEST(Table, FindsColumnsByNameOrOrder) {
  EXPECT_THAT(Sales("tea,-2,1.5,007\n\"a, b\",3,2,\n").rows,
              ElementsAre("tea|-2|1.5|7", "a, b|3|2|~"));
  EXPECT_THAT(Sales("Price;note;Product;Change\n1,5;x;tea;-2\n").rows, ElementsAre("tea|-2|1.5|~"));
  EXPECT_THAT(Sales("  甲  乙  丙  丁\ntea\t1\t2\t3\n").error, HasSubstr("-D item="));
  EXPECT_THAT(Sales("tea\t\t2\t3\n").rejects, ElementsAre(StartsWith("1: change is empty")));
  EXPECT_THAT(Sales("tea,1,2,3\n", {{"change", "2"}}).rows, ElementsAre("tea|1|2|3"));
  EXPECT_THAT(Sales("item of the price change\ntea 1 2\n").rows, ElementsAre("tea|1|2|~"));
  EXPECT_THAT(Sales("tea,1,2,3,4,5\n").error, HasSubstr("-D item="));
}

TEST(Table, MayBeAllText) {
  const auto read = [](std::string_view text) {
    return ReadTable(text, {}, TablePace::kUsual, mr::Column<std::string_view>{"city"},
                     mr::Column<std::string_view>{"country"})
        .rows;
  };
  EXPECT_THAT(read("New York,US\nRio,BR\n"), ElementsAre("New York|US", "Rio|BR"));
  EXPECT_THAT(read("Places\nCountry;x;City\nUS;;New York\n"), ElementsAre("New York|US"));
}

TEST(Table, ReadsAFileWithNoRows) {
  for (const char* text : {"", "\n\n", "date,temp_max,temp_min\n", "päivä,lämpö\n"}) {
    const TableTranscript read = Readings(text);
    EXPECT_EQ(read.error, "") << text;
    EXPECT_THAT(read.rejects, IsEmpty()) << text;
  }
}

// Each # becomes a digit, and now and then a byte is mistyped.
std::string RowsLike(const std::vector<std::string>& patterns, std::mt19937& random) {
  std::string text;
  for (int row = 0; row < 600; ++row) {
    std::string line = patterns[random() % patterns.size()];
    for (char& c : line) c = c == '#' ? "0001122345699"[random() % 13] : c;
    char& byte = line[random() % line.size()];
    if (row > 300 && random() % 8 == 0 && byte != '"') byte = " \t-+.:x07"[random() % 9];
    text += line + "\n";
  }
  return text;
}

TEST(Table, GivesTheSameWhicheverWayARowIsRead) {
  const std::string wide(50, 'w');
  const struct {
    decltype(&ReadSales) read;
    TableParams params;
    std::vector<std::string> patterns;
  } cases[] = {
      {ReadReadings, {}, {"#9##-0#-## ##:##:##\t##.#c", "19##-1#-2# 0#:##:##\t-#c"}},
      {ReadReadings, {}, {"19##/#/# #:##   ## °C", "19##/#/1# 1#:##:##.###+0#:30 -#.## °C"}},
      {ReadReadings, {{"missing", "11"}}, {"\"19##0#2#\";\"#,##\"", "19##0#1# ; ###", "19##0#1#;"}},
      {ReadReadings,
       {{"date-order", "mdy"}, {"missing", "99.9"}},
       {"0#/##/19##,1#:##,##.#," + wide, "#/#/19##,,#,x"}},
      {ReadReadings, {{"where", "1=s1"}}, {"s#,19##-0#-1#,-###", "\"s#\", 19##-0#-1#,##.#"}},
      {ReadReadings, {}, {"0#.0#.19##;##,#", "2#.0#.19##;#"}},
      {ReadReadings, {{"date", "1,2,3,4"}}, {"19##,#,1#,#,##.#," + wide, "19##,0#,#,1#00,#,x"}},
      {ReadReadings, {}, {"19##-0#-1#,##,C," + wide, "19##-0#-1#,##,,x", "19##-0#-1#,-#,C,x"}},
      {ReadReadings, {{"temperature-range", "-5,400"}}, {"19##0#1#\t###c", "19##0#1#\t-#c"}},
      {ReadSales, {}, {"a#\t-##\t#.##\t###", "b\t##########\t-.#", "c\t#\t#\tNA", "d\t#\t#\t"}},
      {ReadSales, {}, {wide + " ## #.# #########", "  \u00A0é  -#  ##.  ##  "}},
  };
  std::mt19937 random(7);
  for (const auto& c : cases) {
    for (int round = 0; round < 5; ++round) {
      const std::string text = RowsLike(c.patterns, random);
      const TableTranscript careful = c.read(text, c.params, TablePace::kCareful);
      const TableTranscript usual = c.read(text, c.params, TablePace::kUsual);
      ASSERT_EQ(usual.rows, careful.rows);
      ASSERT_TRUE(usual == careful) << c.patterns[0];
      ASSERT_GT(usual.rows.size(), 20) << c.patterns[0] << usual.error;
    }
  }
}

}  // namespace
}  // namespace millrace
