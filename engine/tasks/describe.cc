#include <algorithm>

#include "common/limits.h"
#include "engine/failure.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

using mr::internal::Definition;

constexpr size_t kMaxDelimiterBytes = 1024;

void CheckParams(const Definition& job) {
  for (const auto& [name, value] : job.given) {
    if (name == kBufferBytesParam) {
      if (value.empty() || value.find_first_not_of("0123456789") != std::string::npos) {
        FailJob("-D " + name + "=" + value + ": want a number of bytes");
      }
    } else if (!job.takes_any_parameter &&
               std::ranges::count(job.parameters, name, &mr::internal::Parameter::name) == 0) {
      std::string known;
      for (const auto& parameter : job.parameters)
        known += (known.empty() ? "" : ", ") + parameter.name;
      FailJob("unknown parameter " + name + "; this job takes " + (known.empty() ? "none" : known));
    }
  }
}

void CheckDeclarations(const Definition& job) {
  if (!job.map) FailJob("the job has no mapper; call Map, MapKeyValue or MapTask");
  if (job.partition && (job.partition_by || job.partition_by_range)) {
    FailJob("the job calls PartitionWith and also PartitionBy or PartitionByRange; keep one");
  }
  if (job.combine_buckets && job.partition_by_range) {
    FailJob("the job calls CombineBuckets and PartitionByRange, which needs sorted maps; keep one");
  }
  if (job.group_by && job.same_group) FailJob("the job calls GroupBy and GroupWith; keep one");
  if (job.partition_by && job.group_by && job.partition_by->fields > job.group_by->fields) {
    FailJob(
        "PartitionBy names more fields than GroupBy, which would split a group among reducers; "
        "partition by the group's fields, or fewer");
  }
  if (job.input.delimiter.size() > kMaxDelimiterBytes) {
    FailJob("the record delimiter has more than " + std::to_string(kMaxDelimiterBytes) + " bytes");
  }
}

// A file that no mapper expects would be dropped without a word.
void CheckInputs(const TaskContext& context) {
  const auto& declared = context.job().inputs;
  for (const proto::Piece& piece : context.Pieces()) {
    if (declared.empty()
            ? !piece.input().empty()
            : std::ranges::count(declared, piece.input(), &mr::internal::NamedInput::name) == 0) {
      FailJob(piece.path() + " was given as the input '" + piece.input() +
              "', which the job does not have; a job with named inputs needs a master that knows "
              "them");
    }
  }
}

void CheckReducers(const Definition& job, const proto::Settings& settings) {
  if (!settings.has_reducers() && !job.reducers) return;
  const uint32_t reducers =
      settings.has_reducers() ? settings.reducers() : static_cast<uint32_t>(*job.reducers);
  if (reducers > 1 && NeedsOneReducer(job)) {
    FailJob("this job groups with a comparator, which cannot be hashed, so " +
            std::to_string(reducers) +
            " reducers would split its groups; use one, or call PartitionWith, PartitionBy or "
            "PartitionByRange");
  }
  const bool needs_shuffle = job.reduce || job.fold || job.combine_buckets || job.keep_first != 0 ||
                             job.partition_by_range || job.compare;
  if (reducers == 0 && needs_shuffle && job.reducers != 0) {
    FailJob("--reducers 0 would skip this job's sorting and reducing: want 1 to " +
            std::to_string(kMaxReducers));
  }
}

}  // namespace

bool NeedsOneReducer(const Definition& job) {
  const bool comparator_groups = job.same_group || (job.compare && !job.group_by);
  return comparator_groups && !job.partition && !job.partition_by && !job.partition_by_range;
}

void CheckJob(const TaskContext& context) {
  const Definition& job = context.job();
  // A mistyped name is the likelier cause of a refusal for a missing parameter, so it comes first.
  CheckParams(job);
  if (!job.refusal.empty()) FailJob(job.refusal);
  CheckDeclarations(job);
  CheckInputs(context);
  CheckReducers(job, context.task().settings());
}

void RunDescribe(TaskContext& context) {
  const Definition& job = context.job();
  proto::Description& description = *context.result().mutable_description();
  description.set_summary(job.summary);
  description.set_plan_reads_files(job.input.lines_per_split > 0 || job.surveys != 0);
  description.set_reads_encodings(true);
  for (const auto& [name, help] : job.inputs) {
    proto::Description::Input& input = *description.add_inputs();
    input.set_name(name);
    input.set_help(help);
  }
  for (const auto& [name, fallback, help, is_flag] : job.parameters) {
    proto::Description::Parameter& parameter = *description.add_parameters();
    parameter.set_name(name);
    parameter.set_fallback(fallback);
    parameter.set_help(help);
    parameter.set_is_flag(is_flag);
  }
}

}  // namespace millrace
