// Uses each released name of the <mr/...> headers. It is compiled and never run. Only add to it.
#include <mr/job.h>
#include <mr/rows.h>
#include <mr/table.h>
#include <mr/testing.h>

using Text = std::string_view;

struct Key {
  int year;
  mr::Desc<double> heat;
  std::string place;
};
using Job = mr::Job<Key, int64_t>;
using Emitter = mr::Emitter<Key, int64_t>;
using Group = mr::Group<Key, int64_t>;
using Groups = mr::Groups<Key, int64_t>;
static_assert(mr::Encodable<Key> && mr::Encodable<mr::None> && mr::Printable<const char*>);

template <class... T>
void Use(const T&...);

void UseSettings(mr::JobSettings& job) {
  job.Summary("text");
  Use<std::string, int, double, bool>(job.Param("a", "text", "help"), job.Param("b", 1, "help"),
                                      job.Param("c", 0.5, "help"), job.Param("d", true, "help"));
  Use<std::string>(job.AllParams().at("a"));
  job.Refuse("why");
  job.RefuseParam("a", "wanted");
  const mr::Counter counter = job.AddCounter("name");
  counter.Add();
  counter.Add(2);
  job.Input(mr::InputFormat{.as_hadoop = true,
                            .delimiter = ";",
                            .lines_per_split = 1,
                            .one_file_per_split = true,
                            .largest_split_first = true,
                            .min_splits = 2});
  using enum mr::Compression;
  for (const mr::Compression format : {kNone, kGzip, kZstd, kBzip2, kDeflate}) {
    job.Parts(mr::PartFormat{.prefix = "part-", .skip_empty = true, .compression = format});
  }
  job.Reducers(1);
  job.LeaveMemory(0.5);
  job.Repeatable();
  job.KeepFirst(3);
  job.PartitionByRange();
}

void UseTask(mr::Task& task) {
  const mr::TaskInfo& info = task.info();
  Use<std::string, std::string, std::string>(info.job_id, info.job_name, info.output);
  Use(task.index(), info.index, info.attempt, info.maps, info.reducers, info.sampling);
  for (const mr::Piece& piece : task.split()) Use(piece.file, piece.offset, piece.length);
  task.CounterNamed("name").Add();
  if (task.index() < 0) task.FailFileAccess("read", "path");
  task.Progress();
  task.Progress("status");
  task.Warn("text");
  task.Fail("why");
}

void UseLines(mr::Task&, mr::Lines& lines, Emitter& out) {
  Key key;
  for (const Text line : lines) {
    if (mr::Scan(line, "{} {} {}", key.year, key.heat, key.place)) Use<double>(key.heat.value);
    for (const Text word : mr::Words(line)) Use(word);
  }
  while (lines.Next()) Use<Text, Text, Text>(lines.current(), lines.file(), lines.head());
  Use<int, int64_t, Text>(lines.file_number(), lines.offset(), out.file());
  lines.Reject("why");
  out.Reject("why");
  out.Emit(key);
  out.Emit(key, 1);
  UseTask(out.task());
}

void UseGroups(mr::Task&, Groups& groups, mr::Output& out) {
  for (Group& group : groups) {
    for (const auto& [key, value] : group) out.Line(group.key(), key, value, "text");
  }
  while (groups.Next() && groups.current().Next()) Use(groups.current().current().key);
  mr::Records<Key, int64_t> records = groups.records();
  for (const mr::Record<Key, int64_t>& record : records) Use(record.key, record.value);
  while (records.Next()) Use(records.current());
  mr::Writer& file = out.File("name", 1);
  file.Write("bytes");
  UseTask(out.task());
}

void UseTable(Job& job) {
  const mr::Table table(
      job, mr::Column<Text>{.name = "a", .synonyms = {"b"}, .resembles = [](Text) { return true; }},
      mr::Column<int64_t>{"c"}, mr::Column<std::optional<double>>{"d"}, mr::Column<mr::Count>{"e"},
      mr::Column<mr::Date>{"f"}, mr::Column<mr::Temperature>{"g"});
  job.MapTask(table.ForEachRow([]<class... T>(const mr::Row<T...>& row, Emitter&) {
    const auto& [text, whole, real, count, date, heat] = row.cells;
    Use(row.line, text, whole, real, count.value, count.digits);
    Use(date.year, date.month, date.day, date.second, date.nanosecond, date.utc_offset_seconds);
    Use(heat.degrees, mr::NameOfUnit(heat.unit));
  }));
}

void Define(Job& job) {
  UseSettings(job);
  job.Map([](Text, Emitter&) {});
  job.MapKeyValue([](Text, Text, Emitter&) {});
  job.MapKeyValue([](Text, Text, Emitter&) {}, ',');
  job.MapTask(UseLines);
  job.Combine([](int64_t a, int64_t b) { return a + b; });
  job.CombineRun([](mr::Task&, Groups&, Emitter&) {});
  job.Reduce([](Group&, mr::Output&) {});
  job.ReduceTask(UseGroups);
  job.Format([](const Key&, int64_t, mr::Output&) {});
  job.SortWith([](const Key& a, const Key& b) { return a.heat <=> b.heat; });
  job.GroupBy<&Key::year, &Key::heat>();
  job.GroupWith([](const Key& a, const Key& b) { return a.heat == b.heat; });
  job.PartitionBy<&Key::year>();
  job.PartitionWith([](const Key& key, int count) { return key.year % count; });
}

void UseChecks(mr::JobSettings& job) {
  Use(mr::CheckRule::kAnyInEachFile, mr::CheckRule::kMostInEachFile);
  const mr::Check check = job.AddCheck("name", mr::CheckRule::kAnyInJob);
  check.Pass();
  check.Fail([] { return "why"; });
  const mr::Agreement units = job.AddAgreement("units", "remedy");
  units.Note("value", "place");
  job.Input({.as_text = true});
  job.Parts({.suffix = ".txt"});
  Use(mr::Column<mr::Count>{.name = "a", .counts_bytes = true});
}

void UseRows(mr::Job<Text, Text>& job) {
  job.AddInput("name", "help");
  Use(job.OptionalFlag("name", "help"), job.RepeatedParam("name", "help"));
  Use(job.Survey([](mr::Task& task, mr::Inputs& inputs) {
    Use(task.info().memory_bytes, task.info().scratch_dir, inputs.files("name"));
    Use<std::string>(inputs.ReadStored(inputs.files().at(0), 0, 1));
    Use<Text>(inputs.Read().ahead());
    Use<int64_t>(inputs.Read().line_number() + inputs.Sample("name", 1).line_number());
    return std::string(inputs.Read("name").input());
  }));
  job.AnyValueOrder();
  job.CombineBuckets([](mr::Task&, auto& buckets, auto&) {
    buckets.ForEachBatch([&](auto records, bool) { Use(records[0].key, buckets.kBatchRecords); });
  });
  job.ReduceBuckets([](Text key) { return key.empty(); },
                    [](mr::Task&, auto&, mr::Output&, auto&) {});
  job.SplitGroups();
  job.Input({.min_split_bytes = 1});
  job.GroupByPrefix([](Text key) { return key.size(); });

  const mr::RowOptions options = {
      .separator = ",", .decimal = ".", .quotes = true, .ragged = true, .header = true};
  mr::Rows rows(job, "name", options);
  rows.AllowUnknownHeader();
  rows.PresumeHeader();
  Use(mr::Rows(job), mr::Rows::Params(job), rows.Column("name"), rows.AllColumns(),
      mr::FoldCase("A"));
  Use(rows.is_surveyed(), rows.is_json(), rows.has_header(), rows.format(), rows.Has("name"));
  Use(rows.name(0), rows.PlaceOf(0), rows.header_line());
  job.MapTask(rows.ForEachRow([](mr::RowCursor& row, auto& out) {
    Use(row.Read(), row[0], row.cell(0).text, row.cell(0).type, row.Number(0), row.Numeral(0));
    Use(row.is_json(), row.line(), out.input());
    row.Reject("why");
    row.RejectNumber(0);
    out.EmitInPlace(1, [](char* to) { return std::pair(to, mr::PrintNumber(to, 1)); });
  }));

  job.MapTask(
      [rows](mr::Task& task, mr::Lines& lines, auto&) { Use(mr::RowCursor(rows, task, lines)); });

  Use(mr::TableFormat::kTsv, mr::TableFormat::kJsonLines, mr::TableFormat::kAligned,
      mr::Cell::kText, mr::Cell::kJson);
  Use(job.Columns({"name"}), mr::RowFormat::kMaxEndBytes, mr::RowFormat::kNotUtf8);
  const mr::RowFormat& format =
      job.Columns({"name"}, job.FormatParam(mr::TableFormat::kCsv), false);
  Use(format.format(), format.columns(), format.MaxBytes(0, {}),
      format.End(nullptr, format.Write(nullptr, 0, {}), 0), format.WritePadded(nullptr, 0, {}));
  job.Format([](Text, Text, mr::Output& out) {
    out.LineInPlace(1, [](char* to) { return to; });
    out.Row("text", 1, 1.5, true, std::optional<int>(), mr::Cell{"", mr::Cell::kNull});
    out.File("name").Cells({});
  });
}

void UseRounds(Job& job) {
  static_assert(mr::Encodable<std::vector<int>> && mr::Encodable<std::optional<Key>>);
  const mr::Total<double> total = job.Total<double>("name");
  total.Add(0.5);
  Use<double, int64_t>(total.value(), job.Total<int64_t>("other").last_turn());

  job.Name("name");
  mr::Mappers<Key, int64_t> mappers = job.From("input", "help");
  mappers.Map([](Text, Emitter&) {});
  mappers.MapKeyValue([](Text, Text, Emitter&) {});
  job.From("input").MapTask(UseLines);

  Job& other = job.AddRound<Key, int64_t>("name");
  Job& next = job.Then<Key, int64_t>("name", [](Group& group, Emitter&) {
    Use<bool, std::optional<int64_t>>(group.empty(), group.first());
  });
  Use<mr::Job<int>>(
      job.ThenTask<int>("name", [](mr::Task&, Groups&, mr::Emitter<int, mr::None>&) {}));
  mr::Join<Job, Job> join = job.With(other);
  Use<Job>(join.Then<Key, int64_t>("name", [](const Key&, Group&, Group&, Emitter&) {}));
  job.With(other, next).Reduce([](const Key&, Group&, Group&, Group&, mr::Output&) {});

  Use<Job>(mr::Repeat(job, 2, [](Job& last) -> Job& { return last; }));
  Use<Job>(mr::RepeatUntil(job, 2, [](Job& last, int) { return last; }, [] { return true; }));
}

void UseTesting() {
  const mr::testing::Options options = {.input = "text",
                                        .files = {{"name", "text"}},
                                        .params = {{"name", "value"}},
                                        .reducers = 1,
                                        .split_bytes = 1,
                                        .max_bad_records = 1,
                                        .inputs = {{"name", "text"}}};
  const mr::testing::Result result = mr::testing::Run(Define, options);
  Use(result.error, result.parts.at("name"), result.counters.at("name"), result.warnings.at(0),
      result.text(), result.totals.at("name"));
}

int main(int argc, char** argv) { return mr::Main(argc, argv, Define); }
