#include <algorithm>
#include <chrono>
#include <cstdio>
#include <optional>

#include "common/limits.h"
#include "common/system/crash_point.h"
#include "common/text/utf8.h"
#include "engine/collect/bucket_collector.h"
#include "engine/collect/cutoff_collector.h"
#include "engine/collect/folding_collector.h"
#include "engine/collect/sorting_collector.h"
#include "engine/failure.h"
#include "engine/input/split_lines.h"
#include "engine/sort/buckets.h"
#include "engine/sort/groups.h"
#include "engine/sort/merge.h"
#include "engine/tasks/map_digest.h"
#include "engine/tasks/saved_runs.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

constexpr size_t kCutoffWindowBytes = 2 * kMiB;
constexpr size_t kShownReasonBytes = 1024;
// Up to this many, a partition's runs are left for the reducer, which has to merge anyway.
constexpr size_t kMaxRunsOfAPartition = 12;

// Writes the records of a job with no reducers, as they are emitted.
class FormattingCollector final : public WindowCollector, private RecordStream {
 public:
  FormattingCollector(TaskContext& context, PartFiles& files)
      : WindowCollector(context.max_record_bytes()), context_(context), files_(files) {}

 private:
  void Take(std::string_view records) override {
    unread_ = records;
    GroupedRecords port(*this, KeyOrder(context_.round()));
    context_.round().format(context_, port, files_);
  }

  Batch Next() override {
    size_t count = 0;
    for (; count < kBatchRecords && !unread_.empty(); ++count) {
      batch_[count] = unread_.data();
      unread_ = {ReadRecord(unread_.data()).end(), unread_.end()};
    }
    return {batch_.data(), count};
  }

  TaskContext& context_;
  PartFiles& files_;
  std::string_view unread_;
  std::array<const char*, kBatchRecords> batch_;
};

// `count` is of the bad records that the map has met under this one's limit.
void NoteBadRecord(TaskContext& context, SplitLines& lines, std::string_view why, uint64_t count) {
  const auto own = context.job().input_options.find(lines.input());
  const uint64_t allowed = own != context.job().input_options.end()
                               ? own->second.max_bad_records
                               : context.task().settings().max_bad_records();
  const bool describe = context.task().map().describe_bad_records() && count <= kMaxBadRecordsShown;
  if (count <= allowed && !describe) return;

  proto::BadRecord& record = *context.result().add_bad_records();
  record.set_path(std::string(lines.file()));
  record.set_line(lines.LineNumber());
  record.set_text(ShowRecord(lines.line()));
  record.set_why(Abridge(why, kShownReasonBytes));
  if (count <= allowed) return;
  FailJob(record.path() + ", line " + std::to_string(record.line()) + ": " + record.why() + ": " +
          record.text() + "\n" +
          (allowed == 0 ? "mend this bad record, or skip up to N of them with --max-bad-records N"
                        : "there are more than " + std::to_string(allowed) +
                              " bad records; mend them, or raise --max-bad-records"));
}

void MapInto(TaskContext& context, Collector& collector) {
  uint64_t bad_records = 0;
  std::map<std::string, uint64_t> bad_by_input;
  const auto on_reject = [&](SplitLines& from, std::string_view why) {
    ++bad_records;
    const bool has_own_limit = context.job().input_options.contains(from.input());
    NoteBadRecord(context, from, why,
                  ++bad_by_input[std::string(has_own_limit ? from.input() : "")]);
  };
  const auto on_piece_end = [&](const proto::Piece& piece, const InputFile& file) {
    for (const std::string& warning : file.Warnings()) context.Warn(warning);
    context.ReportFileChecks(piece);
  };
  const auto count_lines = [&](int64_t count) { context.Report("map_input_records", count); };
  const auto on_long_line = [&](size_t bytes) { collector.Expect(bytes); };
  EmitRecords(context, {on_reject, on_piece_end, count_lines, on_long_line}, collector);
  context.ReportJobChecks();
  context.Report("bad_records", static_cast<int64_t>(bad_records));
  context.result().set_emitted_records(static_cast<uint64_t>(collector.records()));
  collector.Finish();
}

// Maps into `next`, by way of a hash table of `table_bytes` if that is not 0.
void MapAndFoldInto(TaskContext& context, Collector& next, size_t table_bytes,
                    const DenseTable::Target& runs, MapDigest& digest,
                    FoldingCollector::ReplaceNext replace_next = {}) {
  if (table_bytes == 0) {
    digest.WatchMapper(next);
    return MapInto(context, next);
  }
  FoldingCollector folder(context.round(), table_bytes, context.max_record_bytes(), next,
                          std::move(replace_next), runs, context.progress(),
                          digest.needs_emitted());
  MapInto(context, folder);
  digest.AddEmitted(folder.digest());
}

// Records that the table cannot fold go into buckets, so that only reducers sort, and each key
// once.
void MapAndFoldOrDeal(TaskContext& context, size_t table_bytes, const DenseTable::Target& runs,
                      MapDigest& digest) {
  const size_t bytes = context.collect_bytes() - table_bytes;
  std::optional<SortingCollector> sorter(std::in_place, context.round(), runs.partitioner, bytes,
                                         context.max_record_bytes(),
                                         SpillToRuns(context.round(), runs.writer));
  std::optional<BucketCollector> buckets;
  MapAndFoldInto(context, *sorter, table_bytes, runs, digest, [&](size_t more) -> Collector& {
    sorter->Finish();
    sorter.reset();
    return buckets.emplace(runs.partitioner, bytes + more, context.max_record_bytes(), runs.writer);
  });
}

void MapAndPrune(TaskContext& context, const Partitioner& partitioner, RunWriter& writer,
                 MapDigest& digest) {
  const Round& round = context.round();
  const size_t window_bytes = std::min<size_t>(context.collect_bytes() / 8, kCutoffWindowBytes);
  std::optional<CutoffCollector> filter;
  PruningCollector pruner(round, partitioner, context.collect_bytes() - 3 * window_bytes,
                          context.max_record_bytes(), writer, [&](std::string_view key) {
                            if (filter) filter->Tighten(LoadHead(key));
                          });
  if (CutoffCollector::Suits(round)) {
    return MapInto(context,
                   filter.emplace(round, window_bytes, context.max_record_bytes(), pruner));
  }
  digest.WatchMapper(pruner);
  MapInto(context, pruner);
}

void MapToRuns(TaskContext& context, RunWriter& writer, MapDigest& digest) {
  const Round& round = context.round();
  const Partitioner partitioner(round, context.task().reducers(), context.task().cut_points());
  const size_t max_record = context.max_record_bytes();
  const size_t table_bytes = round.fold_in_place ? context.collect_bytes() / 2 : 0;
  const DenseTable::Target runs = {partitioner, writer};
  if (round.has_buckets()) {
    // Such runs cost little to read, so a few spills from one buffer beat fresh pages for them all.
    size_t split_bytes = 0;
    for (const auto& source : context.task().read().sources()) split_bytes += source.run().length();
    for (const mr::Piece& piece : context.split()) split_bytes += static_cast<size_t>(piece.length);
    const size_t bytes = std::min(context.collect_bytes() - table_bytes,
                                  std::max<size_t>(split_bytes / 8, 8 * kMiB));
    BucketCollector buckets(partitioner, bytes, max_record, writer);
    return MapAndFoldInto(context, buckets, table_bytes, runs, digest);
  }
  if (Reduction::PrunesOnMapSide(round)) return MapAndPrune(context, partitioner, writer, digest);
  if (MayFoldInBuckets(round)) return MapAndFoldOrDeal(context, table_bytes, runs, digest);

  const size_t sort_bytes = (context.collect_bytes() - table_bytes) / (round.combine_run ? 2 : 1);
  SortingCollector sorter(round, partitioner, sort_bytes, max_record, SpillToRuns(round, writer));
  if (!round.combine_run) return MapAndFoldInto(context, sorter, table_bytes, runs, digest);

  digest.WatchCombiner(sorter);
  SortingCollector combiner(round, partitioner, sort_bytes, max_record,
                            [&](const SortBuffer& full) {
                              SortBuffer::Stream sorted = full.All();
                              Reduction folded(sorted, round, Reduction::Side::kMap);
                              MapDigest::CombinerInput input(folded, digest);
                              GroupedRecords groups(input, KeyOrder(round));
                              round.combine_run(context, groups, sorter);
                            });
  MapAndFoldInto(context, combiner, table_bytes, runs, digest);
  sorter.Finish();
}

void ReportRuns(TaskContext& context, const RunWriter& writer, const MapDigest& digest) {
  context.result().set_digest(digest.Finish(writer.digest()));
  context.result().set_record_bytes(digest.RecordBytes(writer.record_bytes()));
  for (const Run& run : writer.runs()) {
    proto::Run& reported = *context.result().add_runs();
    reported.set_partition(run.partition);
    reported.set_offset(run.offset);
    reported.set_length(run.length);
    reported.set_largest_block_bytes(run.largest_block_bytes);
  }
}

// Leaves one that is sorted, one that is in buckets, or one of each.
void MergeRuns(TaskContext& context, std::vector<StoredRun> runs, uint32_t partition,
               RunWriter& writer) {
  const Round& round = context.round();
  const std::string scratch = context.task().scratch_dir() + "/";
  const Partitioner partitioner(round, context.task().reducers());
  BucketBlocks(TakeRunsInBuckets(round, runs), partitioner).WriteTo(writer, partition);
  const KeyOrder order(round);
  Merge merge(NarrowToOnePass(std::move(runs), order, context.buffer_bytes(), scratch,
                              context.spilled_bytes()),
              order);
  Reduction reduced(merge, round, Reduction::Side::kMap);
  writer.Append(partition, reduced);
}

// Leaves a few runs at most for each partition, in the file that the worker named.
void MergeSpills(TaskContext& context, const RunWriter& spills, const MapDigest& digest) {
  std::vector<std::vector<Run>> by_partition(context.task().reducers());
  size_t most = 0;
  for (const Run& run : spills.runs()) {
    by_partition[run.partition].push_back(run);
    most = std::max(most, by_partition[run.partition].size());
  }
  const size_t allowed = digest.needs_one_run() ? 1 : kMaxRunsOfAPartition;
  if (most <= allowed) return ReportRuns(context, spills, digest);

  RunWriter merged(context.task().scratch_dir() + "/runs", digest.needs_runs());
  // The last partition comes first, as in a spill.
  for (uint32_t partition = context.task().reducers(); partition-- != 0;) {
    std::vector<StoredRun> runs;
    for (const Run& run : by_partition[partition]) runs.push_back({spills.path(), run});
    MergeRuns(context, std::move(runs), partition, merged);
  }
  merged.Flush();
  context.spilled_bytes() += merged.file_bytes();
  if (std::rename(merged.path().c_str(), spills.path().c_str()) != 0) {
    FailFileAccess("replace", spills.path());
  }
  ReportRuns(context, merged, digest);
}

}  // namespace

void RunMap(TaskContext& context) {
  if (context.task().reducers() == 0) {
    PartFiles files = context.MakePartFiles("part-m-");
    FormattingCollector collector(context, files);
    MapInto(context, collector);
    context.FinishPartFiles(files);
  } else {
    const auto started = std::chrono::steady_clock::now();
    const proto::MapWork& work = context.task().map();
    MapDigest digest(context.round());
    RunWriter spills(work.runs_path(), digest.needs_runs(), digest.key_sample());
    MapToRuns(context, spills, digest);
    spills.Flush();
    context.spilled_bytes() += spills.file_bytes();
    MergeSpills(context, spills, digest);
    const auto took = std::chrono::steady_clock::now() - started;
    if (!work.save_path().empty() && took >= std::chrono::milliseconds(work.save_after_ms())) {
      SaveRuns(context);
    }
  }
  CrashPoint("map-before-report");
}

}  // namespace millrace
