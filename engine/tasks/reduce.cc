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

void ReduceSorted(Attempt& attempt, RecordStream& sorted) {
  const Definition& job = attempt.job();
  Reduction reduced(sorted, job, Reduction::Side::kReduce);
  GroupedRecords groups(reduced, KeyOrder(job));

  PartFiles files = attempt.MakePartFiles("part-r-");
  (job.reduce ? job.reduce : job.format)(attempt, groups, files);
  attempt.FinishPartFiles(files);
}

void MergeAndReduce(Attempt& attempt, std::vector<StoredRun> runs, double done) {
  const KeyOrder order(attempt.job());
  // The part files have the other quarter.
  const size_t merge_bytes = attempt.buffer_bytes() / 4 * 3;
  Merge merge(NarrowToOnePass(std::move(runs), order, merge_bytes, attempt.task().scratch_dir()),
              order);
  MergeWithProgress merged(merge, attempt.progress(), done);
  ReduceSorted(attempt, merged);
}

constexpr double kCombiningFraction = 0.5;

void CombineBuckets(Attempt& attempt, std::vector<StoredRun> runs, Collector& into) {
  const Partitioner partitioner(attempt.job(), attempt.task().reducers());
  BucketBlocks blocks(std::move(runs), partitioner, attempt.buffer_bytes() / 4);
  BucketRecords buckets(blocks, [&] {
    attempt.progress().set_fraction(kCombiningFraction * blocks.fraction_read());
  });
  attempt.job().combine_buckets(attempt, buckets, into);
}

// What the combiner emits is sorted here, and touches the disk only if it outgrows the buffer.
void CombineSortAndReduce(Attempt& attempt, std::vector<StoredRun> runs) {
  const Definition& job = attempt.job();
  RunWriter spills(attempt.task().scratch_dir() + "/combined");
  {
    const Partitioner whole(job, 1);
    SortingCollector sorter(job, whole, std::min(attempt.buffer_bytes() / 2, kMostSortBytes),
                            attempt.max_record_bytes(), SpillToRuns(job, spills));
    CombineBuckets(attempt, std::move(runs), sorter);
    if (spills.runs().empty()) {
      SortBuffer::Stream sorted = sorter.SortInPlace();
      return ReduceSorted(attempt, sorted);
    }
    sorter.Finish();
  }
  spills.Flush();
  std::vector<StoredRun> sorted;
  for (const Run& run : spills.runs()) sorted.push_back({spills.path(), run});
  MergeAndReduce(attempt, std::move(sorted), kCombiningFraction);
}

}  // namespace

void RunReduce(Attempt& attempt) {
  std::vector<StoredRun> runs;
  runs.reserve(attempt.task().reduce().sources().size());
  for (const proto::ReduceWork::Source& source : attempt.task().reduce().sources()) {
    const proto::Run& run = source.run();
    runs.push_back({source.path(),
                    {run.partition(), run.offset(), run.length(), run.largest_block_bytes()},
                    source.map()});
  }
  if (attempt.job().combine_buckets) return CombineSortAndReduce(attempt, std::move(runs));
  MergeAndReduce(attempt, std::move(runs), 0);
}

}  // namespace millrace
