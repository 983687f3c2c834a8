#include "proto/rounds.h"

#include <algorithm>

#include "common/exact_sum.h"
#include "common/limits.h"

namespace millrace {

proto::Graph GraphOf(const proto::Plan& plan) {
  if (plan.has_graph()) return plan.graph();
  proto::Graph graph;
  proto::Round& maps = *graph.add_rounds();
  *maps.mutable_plan() = plan;
  maps.mutable_plan()->clear_surveys();
  maps.set_is_output(plan.reducers() == 0);
  if (maps.is_output()) return graph;
  proto::Round& reducers = *graph.add_rounds();
  reducers.set_is_output(true);
  reducers.add_sources(0);
  reducers.add_totals_before(1);
  return graph;
}

std::optional<std::string> FaultOf(const proto::Graph& graph, uint32_t first) {
  const auto are_below = [](const auto& rounds, uint32_t limit) {
    return std::ranges::all_of(rounds, [&](uint32_t round) { return round < limit; });
  };
  uint32_t number = first;
  bool is_sound = !graph.rounds().empty();
  for (const proto::Round& round : graph.rounds()) {
    if (round.plan().reducers() > kMaxReducers) {
      return "the job wants " + std::to_string(round.plan().reducers()) +
             " reducers, and the limit is " + std::to_string(kMaxReducers);
    }
    is_sound = is_sound && number <= kMaxRounds && round.name().size() <= kMaxRoundNameBytes &&
               are_below(round.sources(), number) && are_below(round.sized_by(), number) &&
               are_below(round.totals_before(), number + 1) &&
               (!round.has_partitioned_like() || round.partitioned_like() < number) &&
               (!round.is_output() || &round == &*graph.rounds().rbegin());
    ++number;
  }
  if (is_sound && are_below(graph.read_later(), number) &&
      are_below(graph.totals_before(), number + 1)) {
    return std::nullopt;
  }
  return "the job's plan is malformed: its rounds do not form a graph";
}

uint32_t ReducersFor(uint64_t bytes, uint64_t bytes_per_reducer) {
  // Up to a quarter of one reducer's share, more of them would cost about as much as they save.
  if (bytes <= std::min(bytes_per_reducer / 4, 32 * kMiB) || bytes_per_reducer == 0) return 1;
  return static_cast<uint32_t>(std::clamp<uint64_t>((bytes - 1) / bytes_per_reducer + 1, 4, 2000));
}

RoundSize EstimateSize(const proto::Round& round,
                       const std::function<RoundSize(uint32_t)>& size_of) {
  RoundSize size = {round.plan().reducers(), round.input_bytes()};
  // The greatest and not the sum, which would grow with each turn of a loop.
  for (const uint32_t other : round.sized_by()) {
    size.bytes = std::max(size.bytes, size_of(other).bytes);
  }
  if (round.has_partitioned_like()) {
    size.reducers = size_of(round.partitioned_like()).reducers;
  } else if (size.reducers == 0 && !round.is_output()) {
    size.reducers = ReducersFor(size.bytes, round.bytes_per_reducer());
  }
  return size;
}

std::string UnevenJoin(const proto::Round& one, const proto::Round& other) {
  return "the rounds " + one.name() + " and " + other.name() +
         " are joined only late in a loop, and were given different numbers of reducers before "
         "that was known; call Reducers on both, or give --reducers";
}

void AddTotals(TotalList& totals, const TotalList& more) {
  for (const proto::Total& addend : more) {
    const auto total = std::ranges::find(totals, addend.name(), &proto::Total::name);
    if (total == totals.end()) {
      *totals.Add() = addend;
      continue;
    }
    ExactSum sum;
    sum.AddSerialized(total->sum());
    sum.AddSerialized(addend.sum());
    total->set_sum(sum.Serialize());
  }
}

bool AreEqual(const TotalList& a, const TotalList& b) {
  return std::ranges::equal(a, b, [](const proto::Total& one, const proto::Total& other) {
    return one.name() == other.name() && one.sum() == other.sum();
  });
}

}  // namespace millrace
