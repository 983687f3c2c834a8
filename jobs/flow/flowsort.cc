#include <string>

#include "jobs/flow/flow.h"
#include "jobs/flow/traffic.h"

namespace millrace {
namespace {

// Phone, up and down with tabs between. Most lines have them so already; the rest go into `spare`.
std::string_view RowOf(const Traffic& traffic, std::string_view line, std::string& spare) {
  const std::string_view phone = traffic.phone, up = traffic.up.digits, down = traffic.down.digits;
  const size_t up_at = phone.size() + 1, down_at = up_at + up.size() + 1;
  if (down_at < line.size() && phone.data() == line.data() && up.data() == &line[up_at] &&
      down.data() == &line[down_at] && line[up_at - 1] == '\t' && line[down_at - 1] == '\t') {
    return {line.data(), down_at + down.size()};
  }
  spare.assign(down_at + down.size(), '\t');
  phone.copy(spare.data(), phone.size());
  up.copy(&spare[up_at], up.size());
  down.copy(&spare[down_at], down.size());
  return spare;
}

}  // namespace

void FlowSort(mr::Job<RankedFlow>& job) {
  job.Summary("Sorts rows of phone, bytes up and bytes down by their total, largest first.");
  job.Repeatable();
  const bool distinct =
      job.Param("distinct", false, "Write only the first row of each total, without its phone");

  job.MapTask(TrafficTable(job).ForEachRow(
      [spare = std::string()](const Traffic& traffic, std::string_view line, auto& out) mutable {
        out.Emit({traffic.total, RowOf(traffic, line, spare)});
      }));
  job.PartitionByRange();

  if (distinct) {
    job.GroupBy<&RankedFlow::total>();
    job.KeepFirst(1);
    job.Format([](const RankedFlow& flow, mr::None, mr::Output& out) {
      out.Line(flow.row.substr(flow.row.find('\t') + 1), flow.total);
    });
  } else {
    job.SplitGroups();
    job.Format(
        [](const RankedFlow& flow, mr::None, mr::Output& out) { out.Line(flow.row, flow.total); });
  }
}

}  // namespace millrace
