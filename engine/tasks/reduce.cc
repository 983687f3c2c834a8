#include "engine/tasks/round_reader.h"
#include "engine/tasks/tasks.h"

namespace millrace {

void RunReduce(TaskContext& context) {
  const mr::internal::Definition& job = context.job();
  PartFiles files = context.MakePartFiles("part-r-");
  const RoundReaders readers(context, job.output, context.buffer_bytes(), &files);
  if (job.reduce) {
    job.reduce(context, readers.ports(), files);
  } else {
    job.output.rounds[0]->format(context, *readers.ports()[0], files);
  }
  context.FinishPartFiles(files);
}

}  // namespace millrace
