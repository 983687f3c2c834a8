#include "jobs/tables/rows/ordered_rows.h"

#include "jobs/tables/rows/row_order.h"
#include "jobs/tables/rows/whole_rows.h"

namespace millrace::tables {

void SortRows(TableJob& job, const mr::RowOptions& options, const std::vector<std::string>& items,
              const std::vector<Condition>& conditions) {
  mr::Rows rows(job, "", options);
  const RowOrder order(job, rows, items);
  Filter filter(rows, conditions);
  WholeRows whole(job, rows);
  // The row is the value, which is what orders equal keys.
  job.MapTask(rows.ForEachRow([=, key = Buffer()](mr::RowCursor& row, auto& out) mutable {
    std::string_view packed;
    if (!filter.Keeps(row) || !whole.Pack(row, packed)) return;
    key.Clear();
    order.Append(key, row);
    out.Emit(key.view(), packed);
  }));
  job.Format([whole](std::string_view, std::string_view packed, mr::Output& out) mutable {
    whole.Write(packed, out);
  });
  job.SplitGroups();
}

}  // namespace millrace::tables
