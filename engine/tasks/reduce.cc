#include "engine/sort/groups.h"
#include "engine/sort/merge.h"
#include "engine/sort/reduction.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

class MergeWithProgress final : public RecordStream {
 public:
  MergeWithProgress(Merge& merge, Progress& progress) : merge_(merge), progress_(progress) {}

  Batch Next() override {
    progress_.set_fraction(merge_.fraction_read());
    return merge_.Next();
  }

 private:
  Merge& merge_;
  Progress& progress_;
};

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
  const Definition& job = attempt.job();
  const KeyOrder order(job);
  // The part files have the other quarter.
  const size_t merge_bytes = attempt.buffer_bytes() / 4 * 3;
  Merge merge(NarrowToOnePass(std::move(runs), order, merge_bytes, attempt.task().scratch_dir()),
              order);
  MergeWithProgress merged(merge, attempt.progress());
  Reduction reduced(merged, job, Reduction::Side::kReduce);
  GroupedRecords groups(reduced, order);

  PartFiles files = attempt.MakePartFiles("part-r-");
  (job.reduce ? job.reduce : job.format)(attempt, groups, files);
  attempt.FinishPartFiles(files);
}

}  // namespace millrace
