#include "master/scheduler/job/graph.h"

#include <algorithm>

namespace millrace {

Graph::Graph(const Input& input) : input_(input) { OpenFrontier({}).IgnoreError(); }

const Round* Graph::output() const {
  return !rounds_.empty() && rounds_.back().spec.is_output() ? &rounds_.back() : nullptr;
}

const proto::Graph& Graph::last_plan() const {
  if (rounds_.empty()) return proto::Graph::default_instance();
  return std::prev(plans_.lower_bound(size()))->second.graph;
}

const TotalList& Graph::TotalsBefore(uint32_t round) const {
  static const TotalList kNone;
  return round == 0 ? kNone : rounds_.at(round - 1).totals;
}

const Stage* Graph::FindStage(StageId id) const {
  if (id.kind == StageKind::kPlan) {
    const auto plan = plans_.find(id.round);
    return plan == plans_.end() ? nullptr : &plan->second.stage;
  }
  if (id.round >= size()) return nullptr;
  const Round& round = rounds_[id.round];
  if (id.kind == StageKind::kSample) return &round.samples;
  return id.kind == StageKind::kCut ? &round.cuts : &round.tasks;
}

StageId Graph::MainStage(uint32_t round) const {
  const bool reduces = rounds_[round].spec.is_output() && !rounds_[round].reads_input();
  return {reduces ? StageKind::kReduce : StageKind::kMap, round};
}

std::optional<StageId> Graph::CurrentStage() const {
  if (frontier_ == size()) return StageId{StageKind::kPlan, frontier_};
  const Round& next = rounds_[frontier_];
  StageId id = MainStage(frontier_);
  if (!next.samples.IsComplete()) {
    id.kind = StageKind::kSample;
  } else if (!next.cuts.IsComplete()) {
    id.kind = StageKind::kCut;
  } else if (next.tasks.IsComplete()) {
    return std::nullopt;
  }
  while (WaitsForSources(id)) {
    uint32_t first = id.round;
    for (const uint32_t source : rounds_[id.round].spec.sources()) {
      if (!rounds_[source].tasks.IsComplete()) first = std::min(first, source);
    }
    if (first == id.round) break;
    id = {StageKind::kMap, first};
  }
  return id;
}

// Lost runs are made again only for a task that has yet to start, since the rest may have fetched
// them; and not for one whose own runs are saved.
bool Graph::WaitsForSources(StageId id) const {
  if (id.kind == StageKind::kCut || rounds_[id.round].reads_input()) return false;
  const Stage& stage = *FindStage(id);
  const auto is_unsaved = [&](uint32_t index) { return stage[index].saved_by.empty(); };
  return std::ranges::any_of(stage.fresh(), is_unsaved) ||
         std::ranges::any_of(stage.retries(), is_unsaved);
}

absl::Status Graph::Extend(proto::Graph graph, Time now) {
  if (const auto fault = FaultOf(graph, size())) return absl::InvalidArgumentError(*fault);
  for (proto::Round& spec : *graph.mutable_rounds()) rounds_.emplace_back().spec = std::move(spec);
  graph.clear_rounds();
  decisions_ += graph.decisions();
  plans_.at(frontier_).graph = graph;  // A copy, since clearing gives no memory back.
  return OpenFrontier(now);
}

bool Graph::IsFrontierMade() const {
  if (frontier_ == size()) return false;
  const Round& round = rounds_[frontier_];
  return round.cuts.IsComplete() && round.won_tasks == round.tasks.size();
}

absl::Status Graph::Advance(Time now) {
  while (IsFrontierMade()) {
    Round& round = rounds_[frontier_];
    round.totals = TotalsBefore(frontier_);
    for (const Task& task : round.tasks.tasks()) AddTotals(round.totals, task.totals);
    if (round.spec.is_output()) break;
    if (round.spec.has_steady_size()) round.size.bytes = round.record_bytes;
    ++frontier_;
    RETURN_IF_ERROR(OpenFrontier(now));
  }
  return absl::OkStatus();
}

absl::Status Graph::OpenFrontier(Time now) {
  if (frontier_ == size()) {
    plans_[frontier_].earlier_decisions = decisions_.size();
    Fill({StageKind::kPlan, frontier_}, std::vector<Split>(1));
    return absl::OkStatus();
  }
  Round& round = rounds_[frontier_];
  const proto::Plan& plan = round.spec.plan();
  round.size = EstimateSize(round.spec, [&](uint32_t other) { return rounds_[other].size; });
  round.shuffle = shuffles_++;
  round.opened = now;
  std::vector<Split> samples;
  if (round.reads_input()) {
    ASSIGN_OR_RETURN(std::vector<Split> splits, MakeMapSplits(input_, plan));
    ASSIGN_OR_RETURN(samples, MakeSampleSplits(input_, plan));
    Fill({StageKind::kMap, frontier_}, std::move(splits));
  } else {
    RETURN_IF_ERROR(AddReaders(frontier_));
    if (round.size.reducers > 1) samples.resize(std::min(plan.sample_tasks(), round.tasks.size()));
  }
  Fill({StageKind::kCut, frontier_}, std::vector<Split>(samples.empty() ? 0 : 1));
  Fill({StageKind::kSample, frontier_}, std::move(samples));

  // The next round's tasks are known early, so that their workers can fetch meanwhile.
  if (frontier_ + 1 == size() || rounds_[frontier_ + 1].reads_input()) return absl::OkStatus();
  return AddReaders(frontier_ + 1);
}

// One task for each partition of the round's sources, unless it has them.
absl::Status Graph::AddReaders(uint32_t number) {
  const Round& round = rounds_[number];
  const Round& first = rounds_[round.spec.sources(0)];
  for (const uint32_t source : round.spec.sources()) {
    if (rounds_[source].size.reducers == first.size.reducers) continue;
    return absl::InvalidArgumentError(UnevenJoin(first.spec, rounds_[source].spec));
  }
  if (round.tasks.size() == 0) Fill(MainStage(number), std::vector<Split>(first.size.reducers));
  return absl::OkStatus();
}

void Graph::Fill(StageId id, std::vector<Split> splits) {
  FindStage(id)->Fill(std::move(splits), [&](uint32_t index) {
    if (rolled_back_.empty()) return TaskHistory();
    auto kept = rolled_back_.extract(TaskId::In(id, index).Name());
    return kept ? std::move(kept.mapped()) : TaskHistory();
  });
}

void Graph::KeepHistories(StageId id) {
  const Stage& stage = *FindStage(id);
  for (uint32_t index = 0; index < stage.size(); ++index) {
    if (stage[index].attempts_started > 0)
      rolled_back_[TaskId::In(id, index).Name()] = stage[index];
  }
}

void Graph::RollBack(uint32_t round) {
  for (uint32_t later = round + 1; later < size(); ++later) {
    KeepHistories({StageKind::kSample, later});
    KeepHistories({StageKind::kCut, later});
    KeepHistories(MainStage(later));
    Round fresh;
    fresh.spec = std::move(rounds_[later].spec);
    rounds_[later] = std::move(fresh);
  }
  while (plans_.rbegin()->first > round) {
    const auto& [first, plan] = *plans_.rbegin();
    KeepHistories({StageKind::kPlan, first});
    rounds_.resize(first);
    decisions_.resize(plan.earlier_decisions);
    plans_.erase(std::prev(plans_.end()));
  }
  frontier_ = round;
}

Graph::Needs Graph::FindNeeds() const {
  Needs needs = {std::vector<bool>(size()), std::vector<bool>(size())};
  for (const uint32_t round : last_plan().read_later())
    needs.runs[round] = needs.copies[round] = true;
  for (uint32_t number = size(); number-- > 0;) {
    const Round& round = rounds_[number];
    const bool is_ahead = number >= frontier_;
    if (is_ahead) needs.runs[number] = needs.copies[number] = true;
    for (const uint32_t source : round.spec.sources()) {
      if (is_ahead || (needs.runs[number] && !round.tasks.IsComplete())) needs.runs[source] = true;
      if (is_ahead || (needs.copies[number] && !round.IsSaved())) needs.copies[source] = true;
    }
  }
  return needs;
}

}  // namespace millrace
