// The plan follows from the job and its input alone, so that one command writes the same files on
// any cluster.
#include <algorithm>

#include "common/limits.h"
#include "engine/failure.h"
#include "engine/input/line_chunks.h"
#include "engine/input/packing.h"
#include "engine/tasks/plan_graph.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

using mr::internal::Definition;
using mr::internal::Round;

uint64_t DivideUp(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

uint64_t ChooseSplitBytes(const TaskContext& context, const Round& round, uint64_t input_bytes) {
  if (const uint64_t asked = context.task().settings().split_bytes()) return asked;
  const Definition& job = context.job();
  // Maps that fold or drop records do better the more they have seen.
  const uint64_t scale = round.fold || round.has_buckets() || round.keep_first != 0 ? 2 : 1;
  // A little over the even share, so that an input of just over 16 shares is not cut into 17.
  uint64_t bytes = std::clamp(input_bytes / 16 * scale + kKiB, 4 * kMiB, 128 * kMiB * scale);
  if (job.input.min_splits > 0) {
    bytes = std::min(bytes, DivideUp(input_bytes, static_cast<uint64_t>(job.input.min_splits)));
  }
  return std::max({bytes, DivideUp(input_bytes, kMaxSplits / 4), uint64_t{1}});
}

// In "aaa", whether "aa" ends a record at the second byte or the third depends on all before it.
bool OverlapsItself(std::string_view delimiter) {
  for (size_t shift = 1; shift < delimiter.size(); ++shift) {
    if (delimiter.starts_with(delimiter.substr(shift))) return true;
  }
  return false;
}

void PlanByLines(const TaskContext& context, proto::Plan& plan) {
  const mr::InputFormat& format = context.job().input;
  LineChunks chunks(format, context.max_line_bytes());
  uint32_t splits = 0;
  for (const proto::Piece& piece : context.Pieces()) {
    proto::Plan::Starts& starts = *plan.add_starts();
    InputFile file(piece, context.MakeReading().decoding);
    if (file.is_sequential()) {
      FailJob(piece.path() + " is compressed or encoded, so it cannot be cut by lines; convert it");
    }
    chunks.Start(file, 0, piece.file_bytes());
    for (int64_t line = 0; chunks.Next();) {
      uint64_t start = line == 0 ? 0 : chunks.chunk_offset();
      for (const uint32_t end : chunks.ends()) {
        if (line++ % format.lines_per_split == 0) {
          starts.add_offsets(start);
          if (++splits > kMaxSplits) {
            FailJob("the input makes more than " + std::to_string(kMaxSplits) +
                    " splits; give each more lines");
          }
        }
        start = chunks.chunk_offset() + end + chunks.terminator_bytes();
      }
    }
  }
}

// Fills in how a round that reads the input has it split and sampled.
void PlanReading(const TaskContext& context, const Round& round, proto::Plan& plan) {
  const Definition& job = context.job();
  const uint64_t input_bytes = InputBytesOf(round, context.task().plan());
  if (!round.map) {
    for (const auto& [input, mapper] : round.map_by_input) plan.add_inputs(input);
  }
  plan.set_split_bytes(ChooseSplitBytes(context, round, input_bytes));
  if (job.input.min_split_bytes > 0 && context.task().settings().split_bytes() == 0) {
    plan.set_min_split_bytes(static_cast<uint64_t>(job.input.min_split_bytes));
  }
  plan.set_one_file_per_split(job.input.one_file_per_split);
  plan.set_largest_split_first(job.input.largest_split_first);
  for (const Packing& packing : AllPackings()) {
    if (!packing.suffix.empty()) plan.add_whole_file_suffixes(std::string(packing.suffix));
  }
  if (OverlapsItself(job.input.delimiter) || !context.task().settings().encoding().empty()) {
    plan.add_whole_file_suffixes("");
  }
  if (job.input.lines_per_split > 0) PlanByLines(context, plan);

  if (round.partition_by_range && plan.reducers() > 1) {
    // Input that is already in order gives one point a piece, so pieces grow with reducers.
    const uint32_t pieces = std::clamp(32 * plan.reducers(), 256U, 20'000U);
    plan.set_sample_pieces(pieces);
    plan.set_sample_piece_bytes(plan.reducers() > 64 ? 2 * kKiB : 8 * kKiB);
    plan.set_sample_tasks(std::clamp(pieces / 1024, input_bytes > 32 * kMiB ? 2U : 1U, 8U));
  }
}

}  // namespace

void RunPlan(TaskContext& context) {
  RunSurveys(context);
  const Definition& job = context.job();
  const bool needs_graph = job.rounds.size() > 1 || job.output.rounds.size() > 1;
  if ((needs_graph || !job.totals.empty()) && !context.task().plan().takes_graph()) {
    FailJob(
        "this job has several rounds, or totals, and needs a master that knows them; upgrade it");
  }
  proto::Plan& plan = *context.result().mutable_plan();
  if (job.row_format) {
    plan.mutable_table()->set_header(job.part_header);
    plan.mutable_table()->set_aligned(job.is_aligned);
  }
  proto::Graph graph = PlanGraph(context);
  if (!needs_graph) {
    plan.set_reducers(graph.rounds(0).plan().reducers());
    return PlanReading(context, job.rounds.front(), plan);
  }
  uint32_t number = context.task().round();
  for (proto::Round& round : *graph.mutable_rounds()) {
    if (round.sources().empty()) PlanReading(context, job.rounds[number], *round.mutable_plan());
    ++number;
  }
  *plan.mutable_graph() = std::move(graph);
}

}  // namespace millrace
