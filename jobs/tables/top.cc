// Writes the first rows of each group.
#include "jobs/tables/bytes/key_bytes.h"
#include "jobs/tables/bytes/key_table.h"
#include "jobs/tables/rows/filter.h"
#include "jobs/tables/rows/lists.h"
#include "jobs/tables/rows/row_order.h"
#include "jobs/tables/rows/whole_rows.h"

namespace millrace::tables {
namespace {

// Tells which rows are sure to be dropped, before they are packed and sorted. Any `limit` rows of a
// group rule out all that come after the last of them. It follows as many groups as fit in memory.
class Cutoffs {
 public:
  Cutoffs(int64_t limit, size_t memory_bytes) : limit_(limit), memory_bytes_(memory_bytes) {}

  bool RulesOut(std::string_view group, std::string_view order) {
    state_ = nullptr;
    const bool has_room = groups_.memory_bytes() + group.size() +
                              states_.size() * 2 * (sizeof(State) + kMostOrderBytes) <
                          memory_bytes_;
    const std::optional<uint32_t> number = has_room ? groups_.Add(group) : groups_.Find(group);
    if (!number) return false;
    if (*number == states_.size()) states_.emplace_back();
    state_ = &states_[*number];
    return !state_->cutoff.empty() && order > state_->cutoff;
  }

  // For a row of the group that was last asked about.
  void NoteKept(std::string_view order) {
    if (state_ == nullptr || order.size() > kMostOrderBytes) return;
    State& state = *state_;
    if (state.kept++ == 0 || order > state.last_kept) state.last_kept = order;
    if (state.kept == limit_) {
      state.cutoff = state.last_kept;
      state.kept = 0;
    }
  }

 private:
  static constexpr size_t kMostOrderBytes = 64;

  struct State {
    std::string cutoff;
    std::string last_kept;  // Of the rows kept since the cutoff was set, the last in order.
    int64_t kept = 0;
  };

  const int64_t limit_;
  const size_t memory_bytes_;
  KeyTable groups_;
  std::vector<State> states_;
  State* state_ = nullptr;
};

void Top(TableJob& job) {
  job.Summary("Writes the first rows of each group of a table");
  const auto by =
      ListParam(job, "by", "The columns that make a group. By default, all rows are one");
  const std::vector<std::string> items = RowOrder::Param(job);
  const auto limit = job.Param<int64_t>("limit", 10, "Rows to keep of each group");
  const std::vector<Condition> conditions = Condition::FromParams(job);
  if (items.empty()) job.Refuse("say which rows come first, as in --order amount:desc");
  if (limit < 1) job.RefuseParam("limit", "1 or more");

  mr::Rows rows(job);
  const std::vector<int> keys = AskFor(rows, by);
  const RowOrder order(job, rows, items);
  Filter filter(rows, conditions);
  WholeRows whole(job, rows);

  // The key is the group and then the order. The row is the value, which is what breaks ties.
  job.MapTask([=](mr::Task& task, mr::Lines& lines, auto& out) mutable {
    mr::RowCursor row(rows, task, lines);
    Cutoffs cutoffs(limit,
                    static_cast<size_t>(std::min<int64_t>(task.info().memory_bytes / 2, 32 << 20)));
    Buffer key;
    while (lines.Next()) {
      if (!row.Read() || !filter.Keeps(row)) continue;
      key.Clear();
      AppendKey(key, row, keys);
      key.Append(kEndOfCells);
      const size_t group_bytes = key.size();
      order.Append(key, row);
      const std::string_view place = key.view().substr(group_bytes);
      std::string_view packed;
      if (cutoffs.RulesOut(key.view().substr(0, group_bytes), place) || !whole.Pack(row, packed))
        continue;
      cutoffs.NoteKept(place);
      out.Emit(key.view(), packed);
    }
  });
  job.GroupByPrefix(SizeOfCells);
  job.KeepFirst(limit);
  job.Repeatable();  // However many cutoffs fit, they drop only what KeepFirst would.
  if (keys.empty()) job.Reducers(1);
  job.Format([whole](std::string_view, std::string_view packed, mr::Output& out) mutable {
    whole.Write(packed, out);
  });
}

}  // namespace
}  // namespace millrace::tables

int main(int argc, char** argv) { return mr::Main(argc, argv, millrace::tables::Top); }
