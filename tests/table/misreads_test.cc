// Files that invite a wrong answer. Each is read rightly, or refused with what to type.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/table/memory_task.h"

namespace millrace {
namespace {

// A file, and the temperatures that it gives or else a part of the complaint about it.
struct Misread {
  std::string text;
  std::string outcome;
  TableParams params = {};
};

void ExpectOutcomes(std::initializer_list<Misread> cases) {
  for (const auto& [text, outcome, params] : cases) {
    const TableTranscript read = ReadReadings(text, params, TablePace::kUsual);
    std::string complaint = read.error, temperatures = "=";
    for (const std::string& reject : read.rejects) complaint += reject;
    for (const std::string& row : read.rows) temperatures += " " + row.substr(row.find('|') + 1);
    if (outcome.starts_with('=')) {
      EXPECT_EQ(complaint + temperatures, outcome) << text;
    } else {
      EXPECT_THAT(complaint, ::testing::HasSubstr(outcome)) << text;
    }
  }
}

TEST(Misreads, NoColumnIsTakenOnAWeakHint) {
  const std::string row = "\n2020-01-01,9,1\n";
  ExpectOutcomes({
      {"date,Shade (C),Vane (degrees)" + row, "-D temperature="},
      {"date,high,feels_like_temp" + row, "\"high\""},
      {"date,TT,temp (dew point)" + row, "\"TT\""},
      {"日期,最高,露点温度" + row, "最高"},
      {"date,sunshine_hours,rain" + row, "-D temperature="},
      {"date,depth (cm)\n2020-01-01,9\n", "-D temperature="},
      {"Date Wind Speed Temp Hum Sky\n2020-01-01 3 30 80 light rain\n", "-D temperature="},
      {"date,degT,degC" + row, "-D temperature="},
      {"dt,temp,created\n1577836800,5,2024-05-05\n", "-D date="},
      {"day,temp,updated\n1/2/20,5,2024-05-05\n", "four digits"},
      {"date,Dry-bulb (C),Dew-point (C)" + row, "= 9C"},
      {"date,temp_quality,AIR_TEMPERATURE" + row, "= 1"},
      {"date,MaxTemp in °F,wind" + row, "= 9F"},
      {"date,humidity,最高气温℃" + row, "= 1C"},
      {"Date Temp Wind Sky Kind\n2020-01-01 9 1 light rain\n", "= 9"},
  });
}

TEST(Misreads, NoRowIsDroppedAsATitleOrAComment) {
  ExpectOutcomes({
      {"date,temp\n2020-01-O3,30\ndate,temp\n2020-02-01,5\n", "2020-01-O3"},
      {"2020-01-03,30\ndate,temp\n2020-02-01,5\n", "header of other columns"},
      {"date,temp\n2020-01-01,9\ntemp,date\n5,2020-02-01\n", "header of other columns"},
      {"2020-01-01,9,a,b,c,d\ndate,temp\n2020-02-01,5\n2020-02-02,5\n", "1: this row"},
      {"date,temp\n2020-01-01,9\n#VALUE!,30\n", "#VALUE!"},
      {"site,date,temp\n#1,2020-01-01,9\n#2,2020-01-O2,3\n", "2020-01-O2"},
      {"site,date,temp\na,2020-01-01,9\n# b,2020-01-02,3\n", "a row or a comment"},
      {"#1,2020-01-01,9\n#2,2020-01-02,3\n", "= 9 3"},
      {"date,temp\n2020-01-01,9\n#2020-01-02,30\n# Checked, 3 times\nDATE,TEMP\n", "= 9"},
  });
}

TEST(Misreads, ProseIsNoHeader) {
  ExpectOutcomes({
      {"# Daily temperature by date\n2020-01-01,9\n", "= 9"},
      {"# temperature, date, Oslo\n2020-01-01,9\n", "= 9"},
      {"Temperature, date, by the harbour\n2020-01-01,9\n", "= 9"},
      {"Site,Oslo,\nPosition,59.9,10.7\ndate,temp,wind\n2020-01-01,9,3\n", "= 9"},
      {"Printed 2024-01-05 page 1\ndate temp\n2020-01-01 9\n", "= 9"},
      {"Site 4\n2020/01/01 08:00   9C\n", "= 9C"},
      {"Temperature by date\n2020-01-01 12 4\n", "-D temperature="},
      {"# Date of each, air and soil, temperature reading\n2020-01-01,12,4\n", "-D temperature="},
      {"# In 0.1 degrees Celsius\n# STN,YYYYMMDD,TN,TX\n\n260,20200101,-2,318\n",
       "= 318",
       {{"temperature", "TX"}}},
  });
}

TEST(Misreads, ADoubtFailsTheJobAndAnOptionSettlesIt) {
  const std::string ghcn = "A,18000101,TMAX,-75\nA,18000101,PRCP,9\n";
  const std::string short_rows =
      "date,wind,temp,rh\n2020-01-01,3,9,80\n2020-01-02,4,95\n2020-01-03,5,90\n";
  ExpectOutcomes({
      {"date,temp (C)\n2020-01-01,9\n2020-01-02,255\n", "-D temperature-range="},
      {"date,temp (C)\n2020-01-01,9\n2020-01-02,255\n",
       "= 9C 255C",
       {{"temperature-range", "0,400"}}},
      {"2020-01-01,19c\n2020-01-02,99c\n", "-D missing="},
      {"2020-01-01,10.5\n2020-01-02,99.9\n", "-D missing="},
      {"2020-01-01,10.5\n2020-01-02,99.9\n", "= 10.5", {{"missing", "99.9"}}},
      {"2020-01-01,10.5F\n2020-01-02,99.9F\n", "= 10.5F 99.9F"},
      {"time,temp\n1501011200,9\n", "Unix time"},
      {"time,temp\n2001011200,9\n1501011200,8\n", "Unix time"},
      {"time,temp\n1850010112,9\n", "= 9", {{"date-order", "ymdh"}}},
      {ghcn, "-D where=3=TMAX", {{"temperature", "4"}}},
      {"id,state,at\nhall_temperature,21,2024-01-01\nhall_humidity,55,2024-01-01\n",
       "-D where=1=hall_temperature"},
      {"time,value,x,unit\n2020-01-01,5,a,°C\n2020-01-01,60,b,%\n", "its unit"},
      {"# In Celsius\ndate,temp\n2020-01-01,30\n# In Fahrenheit\ndate,temp\n2020-01-02,50\n",
       "convert"},
      {ghcn, "= -75 9", {{"row-labels", "false"}}},
      {"Rio,1950-10-02,1\n", "such as \"Rio\"", {{"where", "1=rio"}}},
      {short_rows, "3: want 4 cells"},
      {short_rows, "= 9 95 90", {{"ragged", "true"}}},
      {"2020-01-01,3,9,80\n2020-01-02,3,9,80\n2020-01-03,4,95\n",
       "3: want 4 cells",
       {{"temperature", "3"}}},
      {"date,temp,wind,note\n2020-01-01,9,3,hot\n2020-01-02,3,hot\n", "3: want 4 cells"},
      {"date,temp,wind,note\n2020-01-01,9,3,hot\n2020-01-02,7,3\n", "= 9 7"},
      {"01.02.2020;9\n02.02.2020;3\n", "-D date-order=dmy"},
      {"01.02.2020;9\n02.02.2020;3\n", "= 9 3", {{"date-order", "dmy"}}},
  });
}

TEST(Misreads, WhatIsSettledOrSpoiltFarFromTheHeadIsSeen) {
  const auto after = [](const std::string& row, const std::string& last) {
    std::string text;
    while (text.size() < 70'000) text += row + "\n";
    return ReadReadings(text + last + "\n", {}, TablePace::kUsual).error;
  };
  using ::testing::HasSubstr;
  EXPECT_EQ(after("01.02.2020;9", "13.02.2020;9"), "");
  EXPECT_THAT(after("01.02.2020;9", "02.13.2020;9"), HasSubstr("month first"));
  EXPECT_THAT(after("13/02/2020,9", "02/13/2020,9"), HasSubstr("another order"));
  for (const std::string& site : {std::string("A"), std::string(60, 'A')}) {
    EXPECT_THAT(after(site + ",18000101,TMAX,9", site + ",18000101,PRCP,9"), HasSubstr("PRCP"));
    EXPECT_THAT(after(site + ",18000101,9,C", site + ",18000101,9,F"), HasSubstr("Fahrenheit"));
  }
}

TEST(Misreads, OrdinaryFilesAreRead) {
  for (const auto& [text, row] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Month,Temperature\n1920-01,40.6\n", "1920 1 0 0 0 0|40.6"},
           {"Day;Month;Year;Temp\n2;Oct;1950;4,5\n", "1950 10 2 0 0 0|4.5"},
           {"#YY  MM DD hh mm temp\n#yr  mo dy hr mn degC\n2020 01 02 03 04 MM\n2020 01 02 03 04 "
            "9\n",
            "2020 1 2 11040 0 0|9C"},
           {"\"date\" \"temp\"\n\"1\" \"2020-01-02\" 9\n", "2020 1 2 0 0 0|9"},
           {"date,temp,wind\nOslo,2020-01-02,9,3\n", "2020 1 2 0 0 0|9"},
           {"Date (MM/DD/YYYY),Time,Temp\n01/02/1988,01:00,9\n", "1988 1 2 3600 0 0|9"},
           {"01/02/2020,9\n13/02/2020,NA\n", "2020 2 1 0 0 0|9"},
       }) {
    const TableTranscript read = ReadReadings(text, {}, TablePace::kUsual);
    EXPECT_THAT(read.rows, ::testing::ElementsAre(row)) << text << read.error;
    EXPECT_THAT(read.rejects, ::testing::IsEmpty()) << text;
  }
  ExpectOutcomes({
      {"2020-01-01,9\n2020-01,3\n", "with its day"},
      {"yyyy mm tmax af rain\n degC days mm\n2020 1 9 0 50\n", "= 9C"},
      {"Oslo\ndate,temp\n,°C\n2020-01-01,9\nOslo\ndate,temp\n,°C\n2020-01-02,3\n", "= 9C 3C"},
  });
}

// Rows are strewn among titles, comments and headers, with odd first cells and extra ones. Each
// has a temperature of its own, by which it is known again.
TEST(Misreads, NoReadableRowIsEverSkippedInSilence) {
  std::mt19937 random(11);
  const auto any_of = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  int succeeded = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string separator = any_of({",", "\t", ";", " ", "|"});
    std::string text;
    std::map<size_t, std::string> planted;  // By line number.
    for (size_t line = 1, lines = 2 + random() % 9; line <= lines; ++line) {
      std::string typed = any_of({"site~date~temp", "# site~date~temp", "Readings by site",
                                  "Site 4", "", "# note", "a~b~c", "~~C", "----"});
      if (random() % 3 != 0) {
        planted[line] = std::to_string(line + 10);
        typed = any_of({"Oslo", "Oslo", "Oslo", "#1", "#N/A", "#", "Total", "date", "//", "--",
                        "(x)"}) +
                "~2020-01-02~" + planted[line] +
                any_of({"", "", "", "", "", "", "~", "~temp", "~a~b~c~d"});
      }
      std::ranges::replace(typed, '~', separator[0]);
      text += typed + "\n";
    }
    // A line can be judged only by the columns of some row that is plainly one.
    text += "Oslo" + separator + "2020-01-03" + separator + "5\n";
    const TableTranscript read = ReadReadings(text, {}, TablePace::kUsual);
    if (!read.error.empty()) continue;
    ++succeeded;
    for (const auto& [line, degrees] : planted) {
      const auto is_it = [&, &degrees = degrees](const std::string& row) {
        return row.find("|" + degrees) != std::string::npos;
      };
      const auto blames_it = [&, line = line](const std::string& reject) {
        return reject.starts_with(std::to_string(line) + ":");
      };
      ASSERT_TRUE(std::ranges::any_of(read.rows, is_it) ||
                  std::ranges::any_of(read.rejects, blames_it))
          << "line " << line << " of\n"
          << text;
    }
  }
  EXPECT_GT(succeeded, 1500);
}

}  // namespace
}  // namespace millrace
