// Picks columns and rows, and converts between formats.
#include "jobs/tables/bytes/cell_bytes.h"
#include "jobs/tables/rows/filter.h"
#include "jobs/tables/rows/lists.h"
#include "jobs/tables/rows/whole_rows.h"

namespace millrace::tables {
namespace {

void Select(TableJob& job) {
  job.Summary("Writes some columns of a table, or converts it");
  job.Repeatable();
  const auto columns = ListParam(job, "columns", "The columns to write. By default, all");
  const bool distinct = job.Param("distinct", false, "Write each different row once");
  const std::vector<Condition> conditions = Condition::FromParams(job);
  const bool writes_json = job.FormatParam() == mr::TableFormat::kJsonLines;
  mr::Rows rows(job);
  if (columns.empty() && conditions.empty() && !distinct && !writes_json) rows.AllowUnknownHeader();
  Filter filter(rows, conditions);
  WholeRows whole(job, rows, AskFor(rows, columns));

  if (!distinct) {
    job.Reducers(0);
    job.MapTask(rows.ForEachRow([=](mr::RowCursor& row, auto& out) mutable {
      if (std::string_view line; filter.Keeps(row) && whole.Format(row, line)) out.Emit(line);
    }));
    job.Format([](std::string_view line, std::string_view, mr::Output& out) { out.Line(line); });
    return;
  }
  // The cells' types follow the group, so 1 and "1" are one row.
  job.MapTask(rows.ForEachRow([=](mr::RowCursor& row, auto& out) mutable {
    if (std::string_view packed; filter.Keeps(row) && whole.Pack(row, packed)) out.Emit(packed);
  }));
  job.GroupByPrefix(SizeOfCells);
  job.KeepFirst(1);
  job.Format([whole](std::string_view packed, std::string_view, mr::Output& out) mutable {
    whole.Write(packed, out);
  });
}

}  // namespace
}  // namespace millrace::tables

int main(int argc, char** argv) { return mr::Main(argc, argv, millrace::tables::Select); }
