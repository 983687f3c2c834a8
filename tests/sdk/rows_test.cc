// What a job of one's own gets for tables, run in this process.
#include <gmock/gmock.h>
#include <mr/rows.h>
#include <mr/testing.h>

#include <stdexcept>

namespace {

using testing::AllOf;
using testing::HasSubstr;
using BytesJob = mr::Job<std::string_view, std::string_view>;

TEST(NamedInputs, ASurveyOfOneShapesTheJobOnTheOther) {
  const auto define = [](BytesJob& job) {
    job.AddInput("prefix", "");
    job.AddInput("words", "");
    const auto prefix = job.Survey([](mr::Task&, mr::Inputs& inputs) {
      mr::Lines lines = inputs.Read("prefix");
      return std::string(lines.Next() ? lines.current() : "");
    });
    job.Columns({std::string(prefix.value_or("")), "input"});
    job.Map([](std::string_view line, auto& out) { out.Emit(line, out.input()); });
    job.Format([](std::string_view line, std::string_view input, mr::Output& out) {
      out.Row(line, input);
    });
  };
  const auto result =
      mr::testing::Run(+define, {.inputs = {{"prefix", "p\n"}, {"words", "say \"x\"\n"}}});
  EXPECT_EQ(result.text(), "p,input\np,prefix\n\"say \"\"x\"\"\",words\n");
  EXPECT_THAT(mr::testing::Run(+define, {.input = "unnamed\n"}).error, HasSubstr("named inputs"));
  EXPECT_THAT(mr::testing::Run(+define, {.inputs = {{"words", "a\n"}}}).error, HasSubstr("prefix"));
}

TEST(Rows, ARowOfTheWrongWidthFailsTheJob) {
  const auto define = [](BytesJob& job) {
    job.Columns({"a", "b"});
    job.Map([](std::string_view line, auto& out) { out.Emit(line); });
    job.Format([](std::string_view line, std::string_view, mr::Output& out) { out.Row(line); });
  };
  EXPECT_THAT(mr::testing::Run(+define, {.input = "x\n"}).error, HasSubstr("declared 2 columns"));
}

TEST(Rows, AMappersExceptionNamesItsRecord) {
  const auto define = [](BytesJob& job) {
    mr::Rows rows(job);
    job.MapTask(rows.ForEachRow([n = rows.Column("n")](mr::RowCursor& row, auto& out) {
      out.Emit(std::to_string(std::stoi(std::string(row[n]))));
    }));
  };
  for (const int split_bytes : {0, 5}) {
    const auto result = mr::testing::Run(
        +define, {.input = "n,t\n1,\"a\nb\"\nten,c\nsix,d\n", .split_bytes = split_bytes});
    EXPECT_THAT(result.error, AllOf(HasSubstr("stoi"), HasSubstr("input, line 4: ten,c")));
  }
}

}  // namespace
