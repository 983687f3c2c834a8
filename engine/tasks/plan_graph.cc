#include "engine/tasks/plan_graph.h"

#include <algorithm>
#include <set>

#include "common/limits.h"
#include "engine/failure.h"
#include "engine/tasks/map_digest.h"
#include "engine/tasks/tasks.h"
#include "proto/rounds.h"

namespace millrace {
namespace {

using mr::internal::Definition;
using mr::internal::RoundSpan;
using mr::internal::Sources;

// Maps that fold or drop records write little, and the less for each byte the more they read.
uint64_t BytesPerReducer(const Round& round) {
  if (round.bytes_per_reducer != 0) return round.bytes_per_reducer;
  return round.fold || round.keep_first != 0 ? kGiB : 128 * kMiB;
}

// A sort writes as much as it reads, and holds both the runs and the output of each partition that
// is being reduced. With more of them, it touches fewer fresh pages and ends more evenly.
uint32_t LeastReducers(const Round& round, uint64_t input_bytes) {
  if (!round.partition_by_range || round.fold || round.keep_first != 0) return 1;
  return static_cast<uint32_t>(std::min<uint64_t>(input_bytes / (64 * kMiB) + 1, 16));
}

// A sample runs a whole Then, so it takes few partitions where a hash has made them all alike.
uint32_t MostSampleTasks(const Sources& sources) {
  const Round& source = *sources.rounds.front();
  return source.partition || source.partition_by || source.partition_by_range ? 8 : 2;
}

// The job's rounds, and those that it would have if its pending test let the loop go on. Either way
// may be taken, so the rounds before the test must suit both. Nodes are numbered as the job's
// rounds are, and then come the other way's own.
class Outlook {
 public:
  Outlook(const Definition& job, const Definition* next_turn)
      : certain_(job.loops.pending ? job.loops.pending->rounds
                                   : static_cast<uint32_t>(job.rounds.size())) {
    Add(job, 0);
    if (next_turn != nullptr) Add(*next_turn, certain_);
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      nodes_[LeaderOf(node)].joined.push_back(node);
    }
  }

  struct Node {
    const Round* round = nullptr;
    std::vector<uint32_t> sources = {};
    // Rounds that are joined, even by way of others, must be partitioned alike. The first leads.
    uint32_t leader = 0;
    std::vector<uint32_t> joined = {};  // In a leader: itself and those that it leads.
    uint32_t readers = 0;               // On the way that has more.
  };

  const Node& operator[](uint32_t node) const { return nodes_[node]; }
  uint32_t certain() const { return certain_; }  // How many rounds come before the test.
  const std::set<uint32_t>& read_later() const { return read_later_; }

  uint32_t LeaderOf(uint32_t node) {
    while (nodes_[node].leader != node)
      node = nodes_[node].leader = nodes_[nodes_[node].leader].leader;
    return node;
  }

 private:
  // Adds the job's rounds from `first` on.
  void Add(const Definition& job, uint32_t first) {
    const auto shift = static_cast<uint32_t>(nodes_.size()) - first;
    const auto node_of = [&](uint32_t round) { return round < first ? round : round + shift; };
    for (uint32_t round = first; round < job.rounds.size(); ++round) {
      nodes_.push_back({.round = &job.rounds[round], .leader = node_of(round)});
    }
    std::vector<uint32_t> readers(job.rounds.size());
    for (uint32_t reader = 0; reader <= job.rounds.size(); ++reader) {
      const bool is_output = reader == job.rounds.size();
      const Sources& sources = is_output ? job.output : job.rounds[reader].sources;
      for (const Round* source : sources.rounds) {
        const uint32_t node = node_of(source->number);
        nodes_[node].readers = std::max(nodes_[node].readers, ++readers[source->number]);
        if (reader < first) continue;
        if (!is_output) nodes_[node_of(reader)].sources.push_back(node);
        if (reader >= certain_ && node < certain_) read_later_.insert(node);
        const uint32_t one = LeaderOf(node), other = LeaderOf(node_of(sources.rounds[0]->number));
        nodes_[std::max(one, other)].leader = std::min(one, other);
      }
    }
  }

  const uint32_t certain_;
  std::vector<Node> nodes_;
  std::set<uint32_t> read_later_;
};

// Says how many bytes reach `nodes`, in terms of what is known when the round `number` starts.
void PlanSize(const Outlook& outlook, uint32_t number, std::vector<uint32_t> nodes,
              const proto::PlanWork& input, proto::Round& planned) {
  std::set<uint32_t> seen(nodes.begin(), nodes.end());
  while (!nodes.empty()) {
    const Outlook::Node& node = outlook[nodes.back()];
    nodes.pop_back();
    planned.set_input_bytes(std::max(planned.input_bytes(), InputBytesOf(*node.round, input)));
    for (const uint32_t source : node.sources) {
      if (!seen.insert(source).second) continue;
      source < number ? planned.add_sized_by(source) : nodes.push_back(source);
    }
  }
}

// For the first of some rounds that are joined, or for one that is not.
void PlanReducers(const TaskContext& context, const Outlook& outlook, uint32_t leader,
                  proto::Round& planned) {
  const Round& first = *outlook[leader].round;
  std::optional<uint32_t> asked;
  planned.set_bytes_per_reducer(BytesPerReducer(first));
  for (const uint32_t node : outlook[leader].joined) {
    const Round& round = *outlook[node].round;
    const std::optional<uint32_t> own = AskedReducers(round, context.task().settings());
    if (own && asked && own != asked) {
      FailJob("the round " + round.name + " asks for " + std::to_string(*own) +
              " reducers, but is joined with one that asks for " + std::to_string(*asked) +
              "; ask for the same, or on one of them only");
    }
    if (own) asked = own;
    planned.set_bytes_per_reducer(std::min(planned.bytes_per_reducer(), BytesPerReducer(round)));
  }
  if (!asked && NeedsOneReducer(first)) asked = 1;
  if (!asked && planned.sized_by().empty()) {
    asked = std::max(ReducersFor(planned.input_bytes(), planned.bytes_per_reducer()),
                     LeastReducers(first, planned.input_bytes()));
  }
  planned.mutable_plan()->set_reducers(asked.value_or(0));
}

void PlanSources(const Definition& job, uint32_t number, const Sources& sources,
                 RoundSpan last_turn, proto::Round& planned) {
  for (const Round* source : sources.rounds) planned.add_sources(source->number);
  if (job.totals.empty()) return;
  for (const uint32_t round : std::set{last_turn.begin, last_turn.end, number}) {
    planned.add_totals_before(round);
  }
}

}  // namespace

uint64_t InputBytesOf(const Round& round, const proto::PlanWork& input) {
  if (round.map) return input.input_bytes();
  uint64_t bytes = 0;
  for (const proto::PlanWork::NamedInput& named : input.named_inputs()) {
    if (round.map_by_input.contains(named.name())) bytes += named.size_bytes();
  }
  return bytes;
}

proto::Graph PlanGraph(const TaskContext& context) {
  const Definition& job = context.job();
  const std::unique_ptr<Definition> next_turn = DeclareAndCheckNextTurn(context);
  Outlook outlook(job, next_turn.get());
  proto::Graph graph;
  for (uint32_t number = context.task().round(); number < outlook.certain(); ++number) {
    const Round& round = job.rounds[number];
    proto::Round& planned = *graph.add_rounds();
    planned.set_name(round.name);
    planned.set_has_steady_size(MapDigest::HasSteadySize(round));
    planned.set_is_kept(outlook[number].readers > 1);
    PlanSources(job, number, round.sources, round.last_turn, planned);
    if (round.then && round.partition_by_range) {
      planned.mutable_plan()->set_sample_tasks(MostSampleTasks(round.sources));
    }
    const uint32_t leader = outlook.LeaderOf(number);
    PlanSize(outlook, number, leader == number ? outlook[number].joined : std::vector{number},
             context.task().plan(), planned);
    leader == number ? PlanReducers(context, outlook, leader, planned)
                     : planned.set_partitioned_like(leader);
  }

  if (const auto& test = job.loops.pending) {
    graph.mutable_read_later()->Add(outlook.read_later().begin(), outlook.read_later().end());
    graph.mutable_totals_before()->Add(test->turn_starts.begin(), test->turn_starts.end());
    graph.add_totals_before(test->rounds);
  } else {
    proto::Round& output = *graph.add_rounds();
    output.set_name("output");
    output.set_is_output(true);
    PlanSources(job, outlook.certain(), job.output, job.loops.last_turn, output);
  }
  graph.set_decisions(job.loops.decisions.substr(context.task().decisions().size()));
  if (const auto period = context.TestParam(kSaveEveryParam)) graph.set_save_every_ms(*period);
  return graph;
}

}  // namespace millrace
