#include "jobs/weather/weather.h"

#include <string>

#include "mr/table.h"

namespace millrace {
namespace {

int64_t NanosecondOfMonth(const mr::Date& date) {
  const int64_t second = date.day * 86'400 + date.second - date.utc_offset_seconds;
  return second * 1'000'000'000 + date.nanosecond;
}

}  // namespace

void Weather(mr::Job<Reading, std::string_view>& job) {
  job.Summary("Writes the hottest rows of each month, into a file for each year.");
  job.Repeatable();
  const int top = job.Param("top", 3, "Rows to keep for each month");
  if (top < 1) job.RefuseParam("top", "1 or more");
  const std::string files = job.Param(
      "files", "year", "year: part-1950. modulo: part-r-0000N, N the year modulo --reducers");
  const bool by_year = files == "year";
  if (!by_year && files != "modulo") job.RefuseParam("files", "year or modulo");

  const mr::Table readings(job, mr::Column<mr::Date>{"date"},
                           mr::Column<mr::Temperature>{"temperature"});
  const mr::Agreement units = job.AddAgreement("temperature units", "convert them to one unit");
  job.MapTask(readings.ForEachRow([units, unit = '\0'](const auto& row, auto& out) mutable {
    const auto& [date, temperature] = row.cells;
    out.Emit({date.year, date.month, temperature.degrees, NanosecondOfMonth(date)}, row.line);
    if (temperature.unit != unit && temperature.unit != 0) [[unlikely]] {
      unit = temperature.unit;
      units.Note(mr::NameOfUnit(unit), out.file());
    }
  }));

  job.PartitionWith([](const Reading& reading, int reducers) { return reading.year % reducers; });
  job.GroupBy<&Reading::year, &Reading::month>();
  job.KeepFirst(top);
  job.Parts({.skip_empty = by_year});

  job.Reduce([by_year](auto& month, mr::Output& out) {
    for (const auto& [reading, text] : month) (by_year ? out.File(reading.year) : out).Line(text);
  });
}

}  // namespace millrace
