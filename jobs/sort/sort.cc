// Orders a table's rows across all the parts, or else lines, as `LC_ALL=C sort` does.
#include <mr/job.h>

#include "jobs/lib/option_text.h"
#include "jobs/sort/line_order.h"
#include "jobs/tables/rows/ordered_rows.h"
#include "jobs/tables/rows/row_order.h"

namespace millrace::sort {
namespace {

using SortJob = mr::Job<std::string_view, std::string_view>;

// The line is its own key.
void SortWholeLines(SortJob& job) {
  job.Map([](std::string_view line, auto& out) { out.Emit(line); });
  job.Format([](std::string_view line, std::string_view, mr::Output& out) { out.Line(line); });
}

// The line is the value, which is what orders equal keys.
void SortByKeys(SortJob& job, const Options& options) {
  job.Map([order = LineOrder(options)](std::string_view line, auto& out) mutable {
    out.Emit(order.BytesOf(line), line);
  });
  job.Format([](std::string_view, std::string_view line, mr::Output& out) { out.Line(line); });
}

// The value leads with the line's place in the input: its map's number, then its own in that map.
void SortStably(SortJob& job, const Options& options) {
  constexpr size_t kPlaceBytes = 8;
  constexpr int kLineNumberBits = 44;
  job.MapTask([options](mr::Task& task, mr::Lines& lines, auto& out) {
    LineOrder order(options);
    uint64_t place = static_cast<uint64_t>(task.index()) << kLineNumberBits;
    std::string value;
    for (const std::string_view line : lines) {
      value.clear();
      for (size_t byte = kPlaceBytes; byte-- > 0;) value += static_cast<char>(place >> (8 * byte));
      out.Emit(order.BytesOf(line), value.append(line));
      ++place;
    }
  });
  job.Format([](std::string_view, std::string_view value, mr::Output& out) {
    out.Line(value.substr(kPlaceBytes));
  });
}

void SortLines(SortJob& job, std::string_view keys, std::string_view separator) {
  Options options;
  try {
    options = ParseOptions(keys, separator);
  } catch (const BadSetting& error) {
    job.Refuse(error.what());
  }

  if (options.stable) {
    SortStably(job, options);
  } else if (options.keys.empty() && !options.reverse) {
    SortWholeLines(job);
  } else {
    SortByKeys(job, options);
  }
  options.unique ? job.KeepFirst(1) : job.SplitGroups();
}

void Sort(SortJob& job) {
  job.Summary("Orders a table's rows by its columns, or else lines as LC_ALL=C sort does");
  job.Repeatable();
  const std::vector<std::string> order = tables::RowOrder::Param(job);
  const std::string keys = job.Param(
      "keys", "", "For lines: GNU sort's -k -b -d -f -g -i -n -r -s -u, such as '-k4,4nr -k1,1'");
  job.Param("separator", "",
            "Between cells, or as for -t. By default as each table shows, or blanks in lines");
  const std::vector<tables::Condition> conditions = tables::Condition::FromParams(job);
  job.FormatParam();
  const mr::RowOptions options = mr::Rows::Params(job);
  job.PartitionByRange();

  if (!order.empty()) {
    if (!keys.empty()) job.Refuse("give --order for a table, or --keys for lines, but not both");
    return tables::SortRows(job, options, order, conditions);
  }
  for (const std::string name : {"where", "format", "header", "decimal", "quotes", "ragged"}) {
    if (job.RepeatedParam(name, "").empty()) continue;
    job.Refuse("--" + name + " is for a table, and needs --order; without that, lines are sorted");
  }
  SortLines(job, keys, options.separator);
}

}  // namespace
}  // namespace millrace::sort

int main(int argc, char** argv) { return mr::Main(argc, argv, millrace::sort::Sort); }
