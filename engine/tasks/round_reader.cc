#include "engine/tasks/round_reader.h"

#include <algorithm>
#include <optional>

#include "common/limits.h"
#include "engine/collect/fold_table.h"
#include "engine/collect/sorting_collector.h"
#include "engine/sort/buckets.h"
#include "engine/sort/groups.h"
#include "engine/sort/merge.h"
#include "engine/sort/reduction.h"

namespace millrace {
namespace {

// A larger buffer is hardly quicker than spilling and merging, since it misses the caches more.
constexpr size_t kMostSortBytes = 32 * kMiB;

// A few spills from one small buffer cost no more than sorting all at once, and far less where
// fresh pages are dear.
size_t SortBytesFor(const std::vector<StoredRun>& in_buckets) {
  size_t bytes = 0;
  for (const StoredRun& stored : in_buckets) bytes += stored.run.length;
  return std::clamp(bytes / 8, 4 * kMiB, kMostSortBytes);
}
constexpr double kCombiningFraction = 0.5;

std::vector<StoredRun> RunsOf(const proto::Task& task, uint32_t place) {
  std::vector<StoredRun> runs;
  for (const auto& source : (task.has_reduce() ? task.reduce() : task.read()).sources()) {
    if (source.round() != place) continue;
    const proto::Run& run = source.run();
    runs.push_back({source.path(),
                    {run.partition(), run.offset(), run.length(), run.largest_block_bytes()},
                    source.map()});
  }
  return runs;
}

}  // namespace

class RoundReaders::Reader final : private RecordStream {
 public:
  // `place` is the round's among the task's sources.
  Reader(TaskContext& context, const Round& round, uint32_t place, size_t memory_bytes,
         mr::internal::FilesPort* files)
      : context_(context),
        files_(files),
        round_(round),
        place_(place),
        memory_bytes_(memory_bytes),
        scratch_(context.task().scratch_dir() + "/read-" + std::to_string(place) + "-"),
        whole_(round, 1),
        reduced_(*this, round, Reduction::Side::kReduce),
        groups_(reduced_, KeyOrder(round)) {
    std::vector<StoredRun> runs = RunsOf(context.task(), place);
    std::vector<StoredRun> in_buckets = TakeRunsInBuckets(round, runs);
    // A job's own function for buckets is called even if there are none.
    if (round.has_buckets() || !in_buckets.empty()) CombineAndSort(std::move(in_buckets), runs);
    if (!sorted_) StartMerge(std::move(runs));
  }

  mr::internal::RecordPort& port() { return groups_; }

 private:
  Batch Next() override {
    if (sorted_) return sorted_->Next();
    const double done = spills_ ? kCombiningFraction : 0;
    ReportProgress(done + (1 - done) * merge_->fraction_read());
    return merge_->Next();
  }

  // Joined rounds are read in step, so one speaks for all.
  void ReportProgress(double fraction) {
    if (place_ == 0) context_.progress().set_fraction(fraction);
  }

  void StartMerge(std::vector<StoredRun> runs) {
    const KeyOrder order(round_);
    // A reducer's part files have the other quarter.
    merge_.emplace(NarrowToOnePass(std::move(runs), order, memory_bytes_ / 4 * 3, scratch_,
                                   context_.spilled_bytes()),
                   order);
  }

  void FoldBuckets(BucketBlocks& blocks, const std::function<void()>& on_block, Collector& into) {
    FoldTable table(round_, memory_bytes_ / 2, {.next = [&]() -> Collector& { return into; }});
    for (BucketBlocks::Block block; !(block = blocks.Next()).records.empty(); on_block()) {
      if (block.starts_bucket) table.DrainAndFit();
      table.Add(block.records);
    }
    table.Drain();
  }

  void CombineBuckets(std::vector<StoredRun> runs, Collector& into) {
    const proto::Task& task = context_.task();
    const Partitioner partitioner(round_, task.has_reduce() ? task.reducers() : task.maps());
    BucketBlocks blocks(std::move(runs), partitioner);
    const auto report = [&] { ReportProgress(kCombiningFraction * blocks.fraction_read()); };
    if (!round_.has_buckets()) return FoldBuckets(blocks, report, into);
    BucketRecords buckets(blocks, report);
    round_.reduce_buckets ? round_.reduce_buckets(context_, buckets, *files_, into)
                          : round_.combine_buckets(context_, buckets, into);
  }

  // What the combiner emits is sorted here. It is spilled, and added to `sorted`, only if it
  // outgrows the buffer or has those to be merged with.
  void CombineAndSort(std::vector<StoredRun> in_buckets, std::vector<StoredRun>& sorted) {
    RunWriter& spills = spills_.emplace(scratch_ + "combined");
    sorter_.emplace(round_, whole_, std::min(memory_bytes_ / 2, SortBytesFor(in_buckets)),
                    context_.max_record_bytes(), SpillToRuns(round_, spills));
    CombineBuckets(std::move(in_buckets), *sorter_);
    if (spills.runs().empty() && sorted.empty()) {
      sorted_.emplace(sorter_->SortInPlace());
      return;
    }
    sorter_->Finish();
    sorter_.reset();
    spills.Flush();
    context_.spilled_bytes() += spills.file_bytes();
    for (const Run& run : spills.runs()) sorted.push_back({spills.path(), run});
  }

  TaskContext& context_;
  mr::internal::FilesPort* const files_;
  const Round& round_;
  const uint32_t place_;
  const size_t memory_bytes_;
  const std::string scratch_;  // How the paths of its files start.
  const Partitioner whole_;
  std::optional<RunWriter> spills_;
  std::optional<SortingCollector> sorter_;
  // One of these two gives the records.
  std::optional<SortBuffer::Stream> sorted_;
  std::optional<Merge> merge_;
  Reduction reduced_;
  GroupedRecords groups_;
};

RoundReaders::RoundReaders(TaskContext& context, const mr::internal::Sources& sources,
                           size_t memory_bytes, mr::internal::FilesPort* files) {
  for (const Round* round : sources.rounds) {
    readers_.push_back(std::make_unique<Reader>(context, *round, readers_.size(),
                                                memory_bytes / sources.rounds.size(), files));
    ports_.push_back(&readers_.back()->port());
  }
}

RoundReaders::~RoundReaders() = default;

}  // namespace millrace
