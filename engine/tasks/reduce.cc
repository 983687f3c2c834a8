#include <algorithm>

#include "common/limits.h"
#include "engine/collect/sorting_collector.h"
#include "engine/sort/buckets.h"
#include "engine/sort/groups.h"
#include "engine/sort/merge.h"
#include "engine/sort/reduction.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

// A larger buffer is hardly quicker than spilling and merging, since it misses the caches more.
constexpr size_t kMostSortBytes = 32 * kMiB;

class MergeWithProgress final : public RecordStream {
 public:
  // `done` is the fraction of the task that came before the merge.
  MergeWithProgress(Merge& merge, Progress& progress, double done)
      : merge_(merge), progress_(progress), done_(done) {}

  Batch Next() override {
    progress_.set_fraction(done_ + (1 - done_) * merge_.fraction_read());
    return merge_.Next();
  }

 private:
  Merge& merge_;
  Progress& progress_;
  const double done_;
};

void ReduceSorted(TaskContext& context, RecordStream& sorted) {
  const Definition& job = context.job();
  Reduction reduced(sorted, job, Reduction::Side::kReduce);
  GroupedRecords groups(reduced, KeyOrder(job));

  PartFiles files = context.MakePartFiles("part-r-");
  (job.reduce ? job.reduce : job.format)(context, groups, files);
  context.FinishPartFiles(files);
}

void MergeAndReduce(TaskContext& context, std::vector<StoredRun> runs, double done) {
  const KeyOrder order(context.job());
  // The part files have the other quarter.
  const size_t merge_bytes = context.buffer_bytes() / 4 * 3;
  Merge merge(NarrowToOnePass(std::move(runs), order, merge_bytes, context.task().scratch_dir(),
                              context.spilled_bytes()),
              order);
  MergeWithProgress merged(merge, context.progress(), done);
  ReduceSorted(context, merged);
}

constexpr double kCombiningFraction = 0.5;

void CombineBuckets(TaskContext& context, std::vector<StoredRun> runs, Collector& into) {
  const Partitioner partitioner(context.job(), context.task().reducers());
  BucketBlocks blocks(std::move(runs), partitioner, context.buffer_bytes() / 4);
  BucketRecords buckets(blocks, [&] {
    context.progress().set_fraction(kCombiningFraction * blocks.fraction_read());
  });
  context.job().combine_buckets(context, buckets, into);
}

// What the combiner emits is sorted here, and touches the disk only if it outgrows the buffer.
void CombineSortAndReduce(TaskContext& context, std::vector<StoredRun> runs) {
  const Definition& job = context.job();
  RunWriter spills(context.task().scratch_dir() + "/combined");
  {
    const Partitioner whole(job, 1);
    SortingCollector sorter(job, whole, std::min(context.buffer_bytes() / 2, kMostSortBytes),
                            context.max_record_bytes(), SpillToRuns(job, spills));
    CombineBuckets(context, std::move(runs), sorter);
    if (spills.runs().empty()) {
      SortBuffer::Stream sorted = sorter.SortInPlace();
      return ReduceSorted(context, sorted);
    }
    sorter.Finish();
  }
  spills.Flush();
  context.spilled_bytes() += spills.file_bytes();
  std::vector<StoredRun> sorted;
  for (const Run& run : spills.runs()) sorted.push_back({spills.path(), run});
  MergeAndReduce(context, std::move(sorted), kCombiningFraction);
}

}  // namespace

void RunReduce(TaskContext& context) {
  std::vector<StoredRun> runs;
  runs.reserve(context.task().reduce().sources().size());
  for (const proto::ReduceWork::Source& source : context.task().reduce().sources()) {
    const proto::Run& run = source.run();
    runs.push_back({source.path(),
                    {run.partition(), run.offset(), run.length(), run.largest_block_bytes()},
                    source.map()});
  }
  if (context.job().combine_buckets) return CombineSortAndReduce(context, std::move(runs));
  MergeAndReduce(context, std::move(runs), 0);
}

}  // namespace millrace
