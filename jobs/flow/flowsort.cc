#include <algorithm>
#include <string>
#include <utility>

#include "jobs/flow/flow.h"
#include "jobs/flow/packed_flow.h"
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
  spare.assign(down_at + down.size() + kPackingSlack, '\t');
  phone.copy(spare.data(), phone.size());
  up.copy(&spare[up_at], up.size());
  down.copy(&spare[down_at], down.size());
  return {spare.data(), down_at + down.size()};
}

// Writes the line without its LF, and returns its end.
[[gnu::always_inline]] inline char* PrintFlow(char* to, std::string_view packed_row,
                                              uint64_t total) {
  to = UnpackRow(to, packed_row);
  *to = '\t';
  return mr::PrintNumber(to + 1, total);
}

// PrintNumber wants room for 40 bytes.
size_t MaxLineBytes(std::string_view packed_row) { return MaxUnpackedBytes(packed_row) + 41; }

}  // namespace

void FlowSort(mr::Job<std::string_view, std::string_view>& job) {
  job.Summary("Sorts rows of phone, bytes up and bytes down by their total, largest first.");
  job.Repeatable();
  const bool distinct =
      job.Param("distinct", false, "Write only the first row of each total, without its phone");

  // Under `distinct` the row is the value, so that a group is one total. Otherwise it is in the
  // key, whose first bytes then settle nearly every comparison.
  job.MapTask(TrafficTable(job).ForEachRow([distinct, spare = std::string()](const Traffic& traffic,
                                                                             std::string_view line,
                                                                             auto& out) mutable {
    const std::string_view row = RowOf(traffic, line, spare);
    out.EmitInPlace(MaxPackedBytes(row), [&](char* to) {
      char* const total_end = PackTotal(to, traffic.total);
      char* const end = PackRow(total_end, row);
      return std::pair(distinct ? total_end : end, end);
    });
  }));
  job.PartitionByRange();

  if (distinct) {
    job.KeepFirst(1);
    job.Format([](std::string_view total, std::string_view row, mr::Output& out) {
      out.LineInPlace(MaxLineBytes(row), [&](char* to) {
        char* const end = PrintFlow(to, row, TakeTotal(total));
        return std::copy(std::find(to, end, '\t') + 1, end, to);
      });
    });
  } else {
    job.SplitGroups();
    job.Format([](std::string_view key, std::string_view, mr::Output& out) {
      const uint64_t total = TakeTotal(key);
      out.LineInPlace(MaxLineBytes(key), [&](char* to) { return PrintFlow(to, key, total); });
    });
  }
}

}  // namespace millrace
