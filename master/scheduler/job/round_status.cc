#include "master/scheduler/job/round_status.h"

#include <algorithm>

#include "common/exact_sum.h"

namespace millrace {
namespace {

// Every watcher is sent the status often, and the history keeps it.
constexpr uint32_t kMostRoundsShown = 1000;

// The round whose tasks may start. It lies before the frontier while lost runs are made again.
uint32_t CurrentRound(const Graph& graph) {
  const std::optional<StageId> stage = graph.CurrentStage();
  return stage ? stage->round : graph.frontier();
}

void ShowRound(const Graph& graph, uint32_t number, uint32_t current, Time now,
               proto::RoundStatus& shown) {
  const Round& round = graph[number];
  shown.set_number(number + 1);
  shown.set_name(round.spec.name());
  for (const uint32_t source : round.spec.sources()) shown.add_sources(source + 1);
  *shown.mutable_inputs() = round.spec.plan().inputs();
  *shown.mutable_tasks() = CountTasks(round.tasks, round.won_tasks);
  shown.set_records(round.records);
  shown.set_size_bytes(round.record_bytes);
  if (number > graph.frontier()) return shown.set_state("waiting");
  const bool is_done = number < graph.frontier() || graph.IsFrontierMade();
  shown.set_state(is_done ? "done" : "running");
  if (is_done) shown.mutable_tasks()->set_fraction(1);
  if (number < graph.frontier() && number == current) {
    shown.set_state("redoing");
    *shown.mutable_tasks() = CountTasks(round.tasks, round.tasks.finished());
  }
  const Time end = is_done ? round.last_end : now;
  shown.set_seconds(std::max(0.0, SecondsOf(end - round.opened)));
}

std::string NumeralOf(const proto::Total& total) {
  ExactSum sum;
  sum.AddSerialized(total.sum());
  const std::optional<int64_t> whole = total.is_whole() ? sum.ToInteger() : std::nullopt;
  return whole ? fmt::format("{}", *whole) : fmt::format("{}", sum.ToDouble());
}

}  // namespace

proto::TaskCount CountTasks(const Stage& stage, uint32_t done) {
  double work = done;
  for (const uint32_t index : stage.running()) {
    work +=
        std::ranges::max_element(stage[index].attempts, {}, &RunningAttempt::fraction)->fraction;
  }
  proto::TaskCount count;
  count.set_done(done);
  count.set_total(stage.size());
  if (stage.size() > 0) count.set_fraction(std::min(1.0, work / stage.size()));
  return count;
}

proto::TaskCount CountMaps(const Graph& graph) {
  const uint32_t current = CurrentRound(graph);
  proto::TaskCount all;
  uint32_t rounds = 0;
  for (; rounds < graph.size() && graph.MainStage(rounds).kind == StageKind::kMap; ++rounds) {
    const Stage& maps = graph[rounds].tasks;
    // Runs that were lost, or dropped once read, count against a round only while it is made again.
    const bool is_past = rounds < graph.frontier() && rounds != current;
    const proto::TaskCount count = CountTasks(maps, is_past ? maps.size() : maps.finished());
    all.set_done(all.done() + count.done());
    all.set_total(all.total() + count.total());
    all.set_fraction(all.fraction() + count.fraction());
  }
  if (rounds > 0) all.set_fraction(all.fraction() / rounds);
  return all;
}

void ShowRounds(const Graph& graph, Time now, proto::JobStatus& status) {
  const uint32_t done = graph.frontier() + (graph.IsFrontierMade() ? 1 : 0);
  for (const proto::Total& total : graph.TotalsBefore(done)) {
    proto::Param& shown = *status.add_totals();
    shown.set_name(total.name());
    shown.set_value(NumeralOf(total));
  }
  std::ranges::sort(*status.mutable_totals(), {}, &proto::Param::name);
  if (graph.size() == 0 || graph.HasOneRound()) return;

  constexpr uint32_t kFirst = kMostRoundsShown / 2, kAhead = kMostRoundsShown / 10;
  const uint32_t end =
      std::min(graph.size(), std::max(graph.frontier() + kAhead, kMostRoundsShown));
  status.set_more_rounds_follow(end < graph.size() || graph.output() == nullptr);
  const uint32_t current = CurrentRound(graph);
  for (uint32_t number = 0; number < end; ++number) {
    if (number == kFirst && end > kMostRoundsShown) number += end - kMostRoundsShown;
    ShowRound(graph, number, current, now, *status.add_rounds());
  }
}

}  // namespace millrace
