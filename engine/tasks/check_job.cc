// Refuses a job whose declarations, or whose settings, cannot be run.
#include <algorithm>
#include <set>

#include "common/limits.h"
#include "engine/failure.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

using mr::internal::Definition;
using mr::internal::Round;
using mr::internal::Sources;

constexpr size_t kMaxDelimiterBytes = 1024;

void CheckParams(const Definition& job) {
  for (const auto& [name, value] : job.given) {
    if (name == kBufferBytesParam || name == kSaveEveryParam) {
      if (value.empty() || value.find_first_not_of("0123456789") != std::string::npos) {
        FailJob("-D " + name + "=" + value + ": want a whole number");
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

// What a message calls the round.
std::string Subject(const Round& round) {
  return round.is_one_of_many ? "the round " + round.name : "the job";
}

void CheckMappers(const Round& round) {
  const bool has_mapper = round.map || !round.map_by_input.empty();
  if (round.then && has_mapper) {
    FailJob(Subject(round) +
            " comes from Then and also has a mapper; give that a round of its "
            "own with AddRound, and join the two");
  }
  if (!round.then && !has_mapper) {
    FailJob(Subject(round) + " has no mapper; call Map, MapKeyValue or MapTask");
  }
  for (const auto& [input, mapper] : round.map_by_input) {
    if (!mapper) FailJob(Subject(round) + " has no mapper for " + input + "; call Map after From");
  }
}

void CheckPartitions(const Round& round) {
  const auto refuse = [&](const char* why) { FailJob(Subject(round) + " " + why); };
  if (round.partition && (round.partition_by || round.partition_by_range)) {
    refuse("calls PartitionWith and also PartitionBy or PartitionByRange; keep one");
  }
  if (round.has_buckets() && round.partition_by_range) {
    refuse("has buckets and calls PartitionByRange, which needs sorted maps; keep one");
  }
  if (round.reduce_buckets && (round.is_one_of_many || round.combine_buckets || round.fold)) {
    refuse("calls ReduceBuckets, which is for a job of one round with no combiner");
  }
  const bool only_orders = !round.fold && !round.combine_run && round.keep_first == 0 &&
                           !round.compare && !round.group_by && !round.same_group &&
                           !round.partition_by && !round.any_value_order;
  if (round.splits_groups && !(round.partition_by_range && only_orders)) {
    refuse(
        "calls SplitGroups, which needs PartitionByRange and the default order, and no combiner, "
        "grouping or KeepFirst");
  }
  if (round.group_by && round.same_group) refuse("calls GroupBy and GroupWith; keep one");
  if (round.partition_by && round.group_by && round.partition_by->fields > round.group_by->fields) {
    refuse(
        "has a PartitionBy that names more fields than GroupBy, which would split a group among "
        "reducers; partition by the group's fields, or fewer");
  }
}

void CheckJoin(const Sources& sources) {
  if (sources.rounds.size() < 2) return;
  const Round& first = *sources.rounds.front();
  const auto partition_leaves = [](const Round& round) {
    return round.partition_by ? round.partition_by->leaves : round.group_leaves();
  };
  for (const Round* round : sources.rounds) {
    if (round->compare || round->same_group || round->partition_by_range ||
        (round->partition && !sources.share_partitioner)) {
      FailJob(Subject(*round) +
              " is joined, and so cannot call SortWith, GroupWith, PartitionWith "
              "or PartitionByRange; do that in a later round");
    }
    const auto refuse = [&](const std::string& why) {
      FailJob("the rounds " + first.name + " and " + round->name + " are joined, but " + why);
    };
    if (round->group_leaves() != first.group_leaves()) {
      refuse("are grouped by " + std::to_string(first.group_leaves()) + " and " +
             std::to_string(round->group_leaves()) +
             " fields; call GroupBy with the fields to join on");
    }
    if (round != &first && first.group_leaves() > sources.shared_leaves) {
      refuse("field " + std::to_string(sources.shared_leaves + 1) +
             " of their keys differs in type; make it the same, or leave it out of GroupBy");
    }
    if (partition_leaves(*round) != partition_leaves(first)) {
      refuse("are partitioned by different fields; give both the same PartitionBy, or none");
    }
  }
}

// What nothing reads would be dropped without a word.
void CheckAllIsRead(const Definition& job) {
  std::vector<bool> is_read(job.rounds.size());
  for (const Round* source : job.output.rounds) is_read[source->number] = true;
  for (const Round& round : job.rounds) {
    for (const Round* source : round.sources.rounds) is_read[source->number] = true;
  }
  // A round may be there only for what it adds to a total, or for a loop that had no turns. And a
  // loop's last turn may make one that, like the earlier ones of its name, is for the next turn.
  const bool may_be_unread = !job.totals.empty() || job.loops.has_empty_loop;
  std::set<std::string_view> read_names;
  for (const Round& round : job.rounds) {
    if (is_read[round.number]) read_names.insert(round.name);
    if (may_be_unread || read_names.contains(round.name)) continue;
    FailJob("nothing reads " + Subject(round) + "; read it with Then or With, or take it out");
  }
  for (const mr::internal::NamedInput& input : job.inputs) {
    const auto reads_it = [&](const Round& round) {
      return round.map || round.map_by_input.contains(input.name);
    };
    if (std::ranges::none_of(job.rounds, reads_it)) {
      FailJob("no mapper reads the input " + input.name + "; give it one with From");
    }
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

void CheckReducers(const Definition& job, const Round& round, const proto::Settings& settings) {
  const std::optional<uint32_t> reducers = AskedReducers(round, settings);
  if (reducers > 1U && NeedsOneReducer(round)) {
    FailJob(Subject(round) + " groups with a comparator, which cannot be hashed, so " +
            std::to_string(*reducers) +
            " reducers would split its groups; use one, or call PartitionWith, PartitionBy or "
            "PartitionByRange");
  }
  if (reducers != 0U) return;
  const std::string wanted = ": want 1 to " + std::to_string(kMaxReducers);
  if (round.is_one_of_many) FailJob("a job of several rounds cannot have 0 reducers" + wanted);
  const bool needs_shuffle = job.reduce || round.fold || round.has_buckets() ||
                             round.keep_first != 0 || round.partition_by_range || round.compare;
  if (needs_shuffle && round.reducers != 0) {
    FailJob("--reducers 0 would skip this job's sorting and reducing" + wanted);
  }
}

void CheckDeclarations(const Definition& job, const proto::Settings& settings) {
  if (!job.refusal.empty()) FailJob(job.refusal);
  for (const Round& round : job.rounds) {
    CheckMappers(round);
    CheckPartitions(round);
    CheckJoin(round.sources);
    CheckReducers(job, round, settings);
  }
  CheckJoin(job.output);
  if (job.input.delimiter.size() > kMaxDelimiterBytes) {
    FailJob("the record delimiter has more than " + std::to_string(kMaxDelimiterBytes) + " bytes");
  }
}

}  // namespace

std::optional<uint32_t> AskedReducers(const Round& round, const proto::Settings& settings) {
  if (settings.has_reducers()) return settings.reducers();
  if (round.reducers) return static_cast<uint32_t>(*round.reducers);
  return std::nullopt;
}

bool NeedsOneReducer(const Round& round) {
  const bool comparator_groups = round.same_group || (round.compare && !round.group_by);
  return comparator_groups && !round.partition && !round.partition_by && !round.partition_by_range;
}

void CheckJob(const TaskContext& context) {
  const Definition& job = context.job();
  // A mistyped name is the likelier cause of a refusal for a missing parameter, so it comes first.
  CheckParams(job);
  CheckDeclarations(job, context.task().settings());
  CheckAllIsRead(job);
  CheckInputs(context);
}

std::unique_ptr<Definition> DeclareAndCheckNextTurn(const TaskContext& context) {
  std::unique_ptr<Definition> next = context.DeclareNextTurn();
  if (next) CheckDeclarations(*next, context.task().settings());
  return next;
}

}  // namespace millrace
