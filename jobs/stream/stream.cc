// Hadoop Streaming: commands as the mapper, combiner and reducer. `mrctl stream` submits it, and
// docs/hadoop.md says what it does.
#include <mr/job.h>
#include <mr/rows.h>

#include <memory>

#include "jobs/lib/option_text.h"
#include "jobs/stream/aggregate.h"
#include "jobs/stream/command/command.h"
#include "jobs/stream/command/line_buffer.h"
#include "jobs/stream/command/side_files.h"
#include "jobs/stream/keys/shuffle.h"

namespace millrace::stream {
namespace {

constexpr double kMemoryForCommands = 0.5;

void Prepare(const Config& config, mr::Task& task) {
  for (const std::string& warning : config.warnings) task.Warn(warning);
  LayOutSideFiles(config.properties, task);
}

// The input's current line as a row, whose key lasts until the next call.
class InputRows {
 public:
  explicit InputRows(const Config& config)
      : config_(config), needs_key_(config.mapper.input.with_key || !config.mapper.is_command()) {}

  Row Of(const mr::Lines& lines) {
    if (config_.key_value_input) return config_.key_value_input->Of(lines.current());
    if (needs_key_) offset_ = std::to_string(lines.offset());
    return {offset_, lines.current()};
  }

 private:
  const Config& config_;
  const bool needs_key_;
  std::string offset_;
};

// Makes a CommandIo::take that cuts each printed line into a row, and calls `visit` with it.
template <class Visit>
auto EachPrintedRow(const Role& role, Visit visit) {
  return [&role, visit](std::string_view lines) {
    ForEachLine(lines, [&](std::string_view line) { visit(role.output.Of(line)); });
  };
}

void Map(const Config& config, mr::Task& task, mr::Lines& lines, Emitter& out) {
  Prepare(config, task);
  const Role& mapper = config.mapper;
  InputRows input(config);
  RowEmitter rows(config, out);
  if (!mapper.is_command()) {
    while (lines.Next()) rows.Emit(input.Of(lines));
    return;
  }
  bool more = true;
  const auto feed = [&](std::string& batch) {
    while (batch.size() < kBatchBytes && (more = lines.Next())) {
      mapper.input.Append(batch, input.Of(lines));
    }
    return more;
  };
  RunCommand(config, mapper, task,
             {feed, EachPrintedRow(mapper, [&](Row row) { rows.Emit(row); })});
  // Read on, so that the counters do not depend on when the command stopped reading.
  while (more) more = lines.Next();
}

// The map of a job with --csv. The command reads the header, and then whole records.
void MapRecords(const Config& config, const mr::Rows& table, mr::Task& task, mr::Lines& lines,
                Emitter& out) {
  Prepare(config, task);
  mr::RowCursor record(table, task, lines);
  bool more = lines.Next();
  const std::string header(table.header_line());
  bool has_sent_header = header.empty();
  const auto feed = [&](std::string& batch) {
    if (!std::exchange(has_sent_header, true)) batch.append(header) += '\n';
    for (; more && batch.size() < kBatchBytes; more = lines.Next()) {
      if (!record.Read()) continue;
      if (record.is_json() || table.header_line() != header) {
        task.Fail(std::string(lines.file()) +
                  (record.is_json()
                       ? " is JSON Lines, whose records are lines; leave out --csv"
                       : " has another header than the file before it in the archive; unpack it"));
      }
      batch.append(lines.current()) += '\n';
    }
    return more;
  };
  RowEmitter rows(config, out);
  RunCommand(config, config.mapper, task,
             {feed, EachPrintedRow(config.mapper, [&](Row row) { rows.Emit(row); })});
  while (more) more = lines.Next();
}

// Appends the line that a combiner or reducer reads.
void AppendInput(const Config& config, const Role& role, Row row, std::string& batch) {
  if (config.mapper.output.key_only) row.value = "(null)";  // Hadoop's NullWritable, as text.
  role.input.Append(batch, row);
}

void Combine(const Config& config, mr::Task& task, Groups& groups, Emitter& out) {
  const Role& combiner = config.combiner;
  SortedRows input(config, groups);
  RowEmitter rows(config, out);
  // A row bypasses the combiner if its line would be cut into another key, even were the combiner
  // `cat`. That happens where the key holds the separator.
  const auto feed = [&](std::string& batch) {
    for (; batch.size() < kBatchBytes && !input.done(); input.Advance()) {
      const Row row = input.current();
      const size_t start = batch.size();
      AppendInput(config, combiner, row, batch);
      const std::string_view line(&batch[start], batch.size() - start - 1);
      if (combiner.input.separator != combiner.output.separator ||
          combiner.output.Of(line).key == row.key) {
        continue;
      }
      batch.resize(start);
      rows.Emit(row);
    }
    return !input.done();
  };
  if (input.done()) return;
  RunCommand(config, combiner, task,
             {feed, EachPrintedRow(combiner, [&](Row row) { rows.Emit(row); })});
}

void Write(const Config& config, Row row, mr::Output& out) {
  const Join& join = config.output;
  if (!join.with_value) return out.Line(row.key);
  if (join.separator.size() == 1 && join.separator[0] == '\t') return out.Line(row.key, row.value);
  out.Line(std::string(row.key).append(join.separator).append(row.value));
}

void Reduce(const Config& config, mr::Task& task, Groups& groups, mr::Output& out) {
  Prepare(config, task);
  const Role& reducer = config.reducer;
  SortedRows input(config, groups);
  const auto feed = [&](std::string& batch) {
    for (; batch.size() < kBatchBytes && !input.done(); input.Advance()) {
      AppendInput(config, reducer, input.current(), batch);
    }
    return !input.done();
  };
  // As in Hadoop, the reducer of an empty partition runs, but what it prints is dropped.
  const auto write = [&, keep = !input.done()](Row row) {
    if (keep) Write(config, row, out);
  };
  RunCommand(config, reducer, task, {feed, EachPrintedRow(reducer, write)});
}

// Calls `put` with each key and the aggregate of its values. While `combining`, the rows of a key
// whose aggregate cannot be taken in parts are passed on unchanged.
template <class Put>
void Aggregate(const Config& config, mr::Task& task, Groups& groups, bool combining, Put put) {
  std::string key;
  try {
    for (SortedRows input(config, groups); !input.done();) {
      key = input.current().key;
      const std::unique_ptr<Aggregator> aggregator = Aggregator::For(key);
      const bool folds = !combining || aggregator->Combines();
      for (; !input.done() && input.current().key == key; input.Advance()) {
        folds ? aggregator->Add(input.current().value) : put(input.current());
      }
      if (folds) put({key, aggregator->Report()});
    }
  } catch (const BadAggregate& error) {
    task.Fail("-reducer aggregate, at the key '" + key.substr(0, 200) + "': " + error.what());
  }
}

// The job's functions share the configuration, and outlive the function that declares them.
using SharedConfig = std::shared_ptr<const Config>;

void DeclareAggregate(StreamJob& job, const SharedConfig& config) {
  job.CombineRun([config](mr::Task& task, Groups& groups, Emitter& out) {
    RowEmitter rows(*config, out);
    Aggregate(*config, task, groups, /*combining=*/true, [&](Row row) { rows.Emit(row); });
  });
  job.ReduceTask([config](mr::Task& task, Groups& groups, mr::Output& out) {
    Aggregate(*config, task, groups, /*combining=*/false,
              [&](Row row) { Write(*config, {Aggregator::IdOf(row.key), row.value}, out); });
  });
}

void Declare(StreamJob& job, const SharedConfig& config) {
  job.Input(config->input);
  job.Parts(config->parts);
  job.Reducers(config->reducers);
  job.LeaveMemory(kMemoryForCommands);
  if (config->csv) {
    job.MapTask([config, table = mr::Rows(job, "", *config->csv)](auto&... task) {
      MapRecords(*config, table, task...);
    });
  } else {
    job.MapTask([config](auto&... task) { Map(*config, task...); });
  }
  job.Format([config](std::string_view key, const Row& value, mr::Output& out) {
    Write(*config, RowOf(*config, key, value), out);
  });
  if (config->aggregate) DeclareAggregate(job, config);
  if (config->combiner.is_command()) {
    job.CombineRun([config](auto&... task) { Combine(*config, task...); });
  }
  if (config->reducer.is_command()) {
    job.ReduceTask([config](auto&... task) { Reduce(*config, task...); });
  }
  if (config->total_order) return job.PartitionByRange();
  job.PartitionWith(
      [config](std::string_view key, int count) { return PartitionOf(*config, key, count); });
}

void Stream(StreamJob& job) {
  job.Summary("Runs Hadoop Streaming's commands; start it with mrctl stream");
  try {
    Declare(job, std::make_shared<const Config>(Properties(job.AllParams())));
  } catch (const BadSetting& error) {
    job.Refuse(error.what());
  }
}

}  // namespace
}  // namespace millrace::stream

int main(int argc, char** argv) { return mr::Main(argc, argv, millrace::stream::Stream); }
