// Counts, sums and other totals for each group of a table's rows.
//
// A group's totals travel under its cells. Each value for `distinct` travels as a record of its
// own, under the cells, kEndOfCells, its column's place in that list and the value, so a reducer
// counts them as they pass and holds none.
#include "jobs/tables/bytes/key_bytes.h"
#include "jobs/tables/group/combiner.h"
#include "jobs/tables/group/group_order.h"
#include "jobs/tables/group/totals.h"
#include "jobs/tables/rows/filter.h"
#include "jobs/tables/rows/lists.h"

namespace millrace::tables {
namespace {

constexpr size_t kMaxDistinctColumns = 256;

struct Grouping {
  std::vector<int> keys;
  Aggregates aggregates;
  std::vector<int> distinct;
  size_t width = 0;  // Of a row of the output.
  const mr::RowFormat* format = nullptr;
  std::optional<GroupOrder> order;

  bool has_hidden_cells() const { return order && order->hidden_cells() != 0; }
};

// A finished group, on its way to be ordered.
struct Ranked {
  bool is_any;             // The same for all, which makes them one group for KeepFirst.
  std::string_view order;  // Ends with the group's own key, which breaks ties.
};

// A vector that has just doubled takes twice what it holds.
size_t MemoryOfACombiner(const Grouping& grouping, const mr::Task& task) {
  return static_cast<size_t>(task.info().memory_bytes) / (grouping.distinct.empty() ? 2 : 4);
}

// MapRows for the commonest question: a count and at most one sum, of every row. It knows how many
// columns there are, and so has no loops over them.
template <size_t kKeys, bool kHasSum>
[[gnu::flatten, gnu::noinline]] void MapPlainRows(const Grouping& grouping, mr::RowCursor& row,
                                                  Totals& totals, mr::Lines lines,
                                                  Combiner& groups) {
  std::array<const std::string_view*, kKeys> keys;
  for (size_t i = 0; i < kKeys; ++i) keys[i] = &row.cell(grouping.keys[i]).text;
  const std::string_view* const summed =
      kHasSum ? &row.cell(grouping.aggregates.summed[0].column).text : nullptr;
  while (lines.Next()) {
    if (!row.Read()) continue;
    size_t most_bytes = Totals::kMostPlainBytes;
    for (const std::string_view* const cell : keys) most_bytes += 2 * cell->size() + 1;
    groups.Add(most_bytes, [&](char* to) {
      for (const std::string_view* const cell : keys) {
        to = WriteKeyCell(to, *cell);
        *to++ = kBetweenCells;
      }
      --to;
      return std::pair(to, totals.WritePlainRow(to, row, summed));
    });
  }
  groups.Finish();
}

[[gnu::flatten]] void MapRows(const Grouping& grouping, const mr::Rows& rows, Filter filter,
                              mr::Task& task, mr::Lines& lines, Combiner::Emitter& out) {
  mr::RowCursor row(rows, task, lines);
  Totals totals(grouping.aggregates, task);
  const size_t memory_bytes = MemoryOfACombiner(grouping, task);
  Combiner groups(&totals, memory_bytes, out), values(nullptr, memory_bytes, out);
  const std::span<const int> keys = grouping.keys, distinct = grouping.distinct;
  const bool has_hidden_cells = grouping.has_hidden_cells();
  const size_t sums = grouping.aggregates.summed.size();
  if (filter.keeps_all() && !totals.has_rest() && distinct.empty() && !has_hidden_cells &&
      sums <= 1 && (keys.size() == 1 || keys.size() == 2)) {
    constexpr std::array kLoops = {MapPlainRows<1, false>, MapPlainRows<1, true>,
                                   MapPlainRows<2, false>, MapPlainRows<2, true>};
    return kLoops[2 * (keys.size() - 1) + sums](grouping, row, totals, lines, groups);
  }
  Buffer hidden, scratch;
  const auto write_key = [&](char* to) {
    to = WriteKey(to, row, keys);
    return has_hidden_cells ? WritePadded(to, hidden.view()) : to;
  };
  while (lines.Next()) {
    if (!row.Read() || !filter.Keeps(row)) continue;
    size_t key_bytes = MaxKeyBytes(row, keys);
    if (has_hidden_cells) [[unlikely]] {
      hidden.Clear();
      grouping.order->AppendHiddenCells(hidden, row, scratch);
      key_bytes += hidden.size();
    }
    bool is_good = false;
    groups.Add(key_bytes + totals.MaxBytes(row), [&](char* key) {
      char* const value = write_key(key);
      char* const end = totals.WriteRow(value, row);
      is_good = end != nullptr;
      return std::pair(value, end);
    });
    for (size_t i = 0; i < distinct.size() && is_good; ++i) {
      const std::string_view cell = row[distinct[i]];
      if (cell.empty()) continue;
      values.Add(key_bytes + 2 + cell.size(), [&](char* to) {
        to = write_key(to);
        *to++ = kEndOfCells;
        *to++ = static_cast<char>(i);
        to = WritePadded(to, cell);
        return std::pair(to, to);
      });
    }
  }
  groups.Finish();
  values.Finish();
}

// Adds up what the mappers could not, so that only one record for each group is sorted.
[[gnu::flatten]] void CombineBuckets(const Grouping& grouping, mr::Task& task,
                                     mr::Groups<std::string_view, std::string_view>& buckets,
                                     Combiner::Emitter& out) {
  Totals totals(grouping.aggregates, task);
  const size_t memory_bytes = MemoryOfACombiner(grouping, task);
  Combiner groups(&totals, memory_bytes, out), values(nullptr, memory_bytes, out);
  const auto finish = [&] {
    groups.Finish();
    values.Finish();
  };
  static_assert(std::remove_reference_t<decltype(buckets)>::kBatchRecords <= KeyTable::kMostAtOnce);
  buckets.ForEachBatch([&](std::span<const ByteRecord> records, bool starts_bucket) {
    if (starts_bucket) finish();
    if (grouping.distinct.empty()) return groups.AddAll(records);
    for (const auto& [key, value] : records) (value.empty() ? values : groups).Add(key, value);
  });
  finish();
}

// Takes a partition's records in order, and passes a row on whenever a group ends: to the output,
// or to the round that orders them.
template <class Out>
class GroupWriter {
 public:
  GroupWriter(const Grouping& grouping, Out& out)
      : grouping_(grouping),
        out_(out),
        totals_(grouping.aggregates, out.task()),
        cells_(grouping.width),
        hidden_(grouping.order ? grouping.order->hidden_cells() : 0),
        distinct_(grouping.distinct.size()) {}

  void WriteAll(mr::Groups<std::string_view, std::string_view>& groups) {
    for (const auto& [key, value] : groups.records()) Add(key, value);
    // With no `by`, the first reducer writes a row even if there were none.
    if (is_open_ || (grouping_.keys.empty() && out_.task().index() == 0)) Write();
  }

 private:
  struct Distinct {
    int64_t count = 0;
    Buffer text;
  };

  [[gnu::flatten]] void Add(std::string_view key, std::string_view value) {
    if (value.empty()) {
      if (ArePaddedEqual(key, last_value_.view())) return;
      ++distinct_[static_cast<unsigned char>(key[key_.size() + 1])].count;
      return last_value_.AssignShortPadded(key);
    }
    if (!is_open_ || !ArePaddedEqual(key, key_.view())) {
      if (std::exchange(is_open_, true)) Write();
      key_.AssignShortPadded(key);
    }
    totals_.Add(value.data());
  }

  [[gnu::noinline, gnu::flatten]] void Write() {
    const std::span<mr::Cell> cells = cells_, keys = cells.first(grouping_.keys.size());
    ReadKey(OwnKey(), keys, unescaped_);
    if constexpr (std::same_as<Out, mr::Output>) {
      if (WriteWhole(keys)) return totals_.Clear();
    }
    totals_.Finish(keys, cells.subspan(keys.size()));
    mr::Cell* cell = cells.last(distinct_.size()).data();
    for (Distinct& distinct : distinct_) {
      distinct.text.Clear();
      distinct.text.AppendNumber(std::exchange(distinct.count, 0));
      *cell++ = {distinct.text.view(), mr::Cell::kJson};
    }
    PassOn(out_);
    totals_.Clear();
  }

  // Whole numbers need no quotes, so they are printed straight into the line.
  bool WriteWhole(std::span<const mr::Cell> keys) {
    constexpr size_t kMostNumberBytes = 21;  // With its separator.
    const mr::RowFormat& format = *grouping_.format;
    if (format.format() == mr::TableFormat::kJsonLines || keys.empty() || !distinct_.empty() ||
        !totals_.PrintsWhole()) {
      return false;
    }
    const char separator = format.format() == mr::TableFormat::kTsv ? '\t' : ',';
    out_.LineInPlace(format.MaxBytes(0, keys) + cells_.size() * kMostNumberBytes, [&](char* to) {
      char* const end = totals_.PrintWhole(format.WritePadded(to, 0, keys), separator);
      return format.End(to, end, cells_.size());
    });
    return true;
  }

  // Without any hidden cells.
  std::string_view OwnKey() const {
    return hidden_.empty() ? key_.view() : key_.view().substr(0, SizeOfCells(key_.view()));
  }

  void PassOn(mr::Output& out) {
    const mr::RowFormat& format = *grouping_.format;
    if (format.format() == mr::TableFormat::kJsonLines || !grouping_.aggregates.extremes.empty()) {
      return out.Cells(cells_);
    }
    // Every cell is in a Buffer, and so is padded.
    out.LineInPlace(format.MaxBytes(0, cells_), [&](char* to) {
      return format.End(to, format.WritePadded(to, 0, cells_), cells_.size());
    });
  }

  void PassOn(mr::Emitter<Ranked, std::vector<mr::Cell>>& out) {
    const std::string_view own = OwnKey();
    if (!hidden_.empty()) {
      if (last_own_key_ == own) FailTwoOrders();
      last_own_key_ = own;
      ReadCells(key_.view().substr(own.size() + 1), hidden_, unescaped_hidden_);
    }
    order_.Clear();
    grouping_.order->Append(order_, cells_, hidden_, totals_, scratch_);
    order_.Append(own);
    out.Emit({true, order_.view()}, cells_);
  }

  [[gnu::noinline]] void FailTwoOrders() {
    std::string group;
    for (size_t i = 0; i < grouping_.keys.size(); ++i) {
      group.append(i == 0 ? "" : " / ").append(cells_[i].text);
    }
    out_.task().Fail("the group " + group +
                     " has no one place in the order, since its files differ in their decimal "
                     "marks; say which is meant with --decimal, or order by COLUMN:text");
  }

  const Grouping& grouping_;
  Out& out_;
  Totals totals_;
  std::vector<mr::Cell> cells_;
  std::vector<mr::Cell> hidden_;
  std::vector<Distinct> distinct_;
  bool is_open_ = false;
  std::optional<std::string> last_own_key_;
  Buffer key_, last_value_, unescaped_, unescaped_hidden_, order_, scratch_;
};

// Adds the round that writes the groups in order, and only the first `limit` unless that is 0.
void OrderGroups(TableJob& job, const std::shared_ptr<const Grouping>& grouping, int64_t limit) {
  job.Name("groups");
  auto& ordered = job.ThenTask<Ranked, std::vector<mr::Cell>>(
      "order", [grouping](mr::Task&, auto& groups, auto& out) {
        GroupWriter(*grouping, out).WriteAll(groups);
      });
  ordered.Format([](const Ranked&, const auto& cells, mr::Output& out) { out.Cells(cells); });
  ordered.Repeatable();
  if (limit == 0) return ordered.PartitionByRange();
  ordered.GroupBy<&Ranked::is_any>();
  ordered.KeepFirst(limit);
  ordered.Reducers(1);
}

void Group(TableJob& job) {
  job.Summary("Counts and adds up the rows of a table, for each group");
  const auto by =
      ListParam(job, "by", "The columns that make a group. By default, all rows are one");
  const bool count = job.Param("count", false, "Count the rows");
  const auto sum = ListParam(job, "sum", "Columns to add up, exactly");
  const auto min = ListParam(job, "min", "Columns to find the least number of");
  const auto max = ListParam(job, "max", "Columns to find the greatest number of");
  const auto mean = ListParam(job, "mean", "Columns to average");
  const auto distinct = ListParam(job, "distinct", "Columns whose different values to count");
  const std::vector<std::string> order = ListParam(
      job, "order", "The output's columns to order by, as in count:desc, with commas between");
  const bool has_limit =
      !job.Param("limit", "", "Write only this many groups, the first in order").empty();
  const auto limit = has_limit ? job.Param<int64_t>("limit", 0, "") : 0;
  if (has_limit && limit < 1) job.RefuseParam("limit", "1 or more");
  const std::vector<Condition> conditions = Condition::FromParams(job);
  if (distinct.size() > kMaxDistinctColumns) job.RefuseParam("distinct", "at most 256 columns");

  mr::Rows rows(job);
  const auto grouping = std::make_shared<Grouping>();
  Aggregates& aggregates = grouping->aggregates;
  grouping->keys = AskFor(rows, by);
  std::vector<OutputColumn> output;
  for (size_t i = 0; i < by.size(); ++i) {
    output.push_back({by[i], rows.name(grouping->keys[i]), grouping->keys[i]});
  }
  if ((aggregates.count = count)) output.push_back({"count", "count"});
  const auto ask_for = [&](const std::string& prefix, const std::vector<std::string>& typed) {
    const std::vector<int> columns = AskFor(rows, typed);
    for (size_t i = 0; i < columns.size(); ++i) {
      output.push_back({prefix + typed[i], prefix + rows.name(columns[i])});
    }
    return columns;
  };
  const auto add_sum = [&](int column) {
    aggregates.summed.push_back({column, (rows.has_header() ? "" : "column ") + rows.name(column)});
  };
  std::ranges::for_each(ask_for("sum_", sum), add_sum);
  aggregates.sums = sum.size();
  for (const int column : ask_for("min_", min)) aggregates.extremes.push_back({column, false});
  for (const int column : ask_for("max_", max)) aggregates.extremes.push_back({column, true});
  for (size_t i = 0; i < aggregates.extremes.size(); ++i) {
    output[output.size() - aggregates.extremes.size() + i].extreme = i;
  }
  std::ranges::for_each(ask_for("mean_", mean), add_sum);
  grouping->distinct = ask_for("distinct_", distinct);
  grouping->width = output.size();
  std::vector<std::string> names;
  for (const OutputColumn& column : output) names.push_back(column.name);
  if (names.empty()) job.Refuse("say what to work out, as in --by store --count --sum amount");

  const mr::TableFormat format = job.FormatParam(rows.format());
  if (format == mr::TableFormat::kJsonLines) aggregates.typed_keys = grouping->keys;
  grouping->format = &job.Columns(names, format, rows.has_header());
  job.MapTask([grouping, rows, filter = Filter(rows, conditions)](auto&... task) {
    MapRows(*grouping, rows, filter, task...);
  });
  job.CombineBuckets([grouping](auto&... task) { CombineBuckets(*grouping, task...); });
  if (has_limit || !order.empty()) {
    grouping->order.emplace(job, rows, order, output);
    OrderGroups(job, grouping, limit);
  } else {
    job.ReduceTask([grouping](mr::Task&, auto& groups, mr::Output& out) {
      GroupWriter(*grouping, out).WriteAll(groups);
    });
  }
  job.AnyValueOrder();
  job.Repeatable();  // Totals are exact, so it does not matter when a mapper's table was emptied.
  if (by.empty()) {
    job.Reducers(1);
    job.PartitionWith([](std::string_view, int) { return 0; });
  } else if (!distinct.empty() || grouping->has_hidden_cells()) {
    job.GroupByPrefix(SizeOfCells);
  }
}

}  // namespace
}  // namespace millrace::tables

int main(int argc, char** argv) { return mr::Main(argc, argv, millrace::tables::Group); }
