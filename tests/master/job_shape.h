// A made-up job for the scheduler: no file is behind it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/check.h"
#include "common/limits.h"
#include "master/scheduler/records.h"

namespace millrace {

struct RoundShape {
  // Each is the number of a round before the loop or, if negative, how far back its round is.
  std::vector<int> sources = {};
  uint32_t reducers = 1;  // 0 leaves it to the size of its first source.
  uint32_t sample_tasks = 0;
  bool is_kept = false;
  bool is_repeatable = false;  // So its digests are all 0.
};

struct JobShape {
  static constexpr uint64_t kSplitBytes = 100;

  std::string id = "job";
  uint32_t maps = 1;
  uint32_t reducers = 1;
  uint32_t sample_tasks = 0;
  uint32_t max_attempts = 4;
  uint64_t timeout_ms = 0;
  int32_t priority = 0;
  bool no_backups = false;
  uint64_t run_bytes = 10;  // Of each map, for each partition.

  // For a job of several rounds, these take the place of `reducers` and `sample_tasks`. The loop
  // has a test after each turn. The last round is the output.
  std::vector<RoundShape> before_loop = {};
  std::vector<RoundShape> turn = {};
  std::vector<RoundShape> after_loop = {};
  std::optional<uint64_t> save_every_ms = {};

  bool has_graph() const { return !before_loop.empty(); }

  std::shared_ptr<JobSpec> MakeSpec(Time now) const {
    auto spec = std::make_shared<JobSpec>();
    spec->id = id;
    spec->submitted = now;
    spec->submission.set_request_id(id);
    spec->submission.set_max_attempts(max_attempts);
    spec->submission.set_timeout_ms(timeout_ms);
    spec->submission.set_priority(priority);
    spec->submission.set_no_map_backups(no_backups);
    spec->submission.set_no_reduce_backups(no_backups);
    proto::Piece& file = *spec->input.add_files();
    file.set_path("/in");
    file.set_file_bytes(maps * kSplitBytes);
    spec->input.set_input_bytes(file.file_bytes());
    spec->input.set_input_files(1);
    return spec;
  }

  // What the plan task answers that is to declare the round `first`. `goes_on` is its loop's test.
  proto::Plan MakePlan(uint32_t first = 0, bool goes_on = true) const {
    if (!has_graph()) return Reading({.reducers = reducers, .sample_tasks = sample_tasks});
    proto::Plan plan;
    proto::Graph& graph = *plan.mutable_graph();
    if (save_every_ms) graph.set_save_every_ms(*save_every_ms);
    if (first != 0) graph.set_decisions(goes_on ? "g" : "e");
    uint32_t number = first;
    for (const RoundShape& round : Declared(first, goes_on))
      *graph.add_rounds() = Spec(round, number++);
    if (turn.empty() || !goes_on) {
      graph.mutable_rounds()->rbegin()->set_is_output(true);
      graph.mutable_rounds()->rbegin()->clear_plan();
      return plan;
    }
    graph.add_totals_before(number);
    for (const std::vector<RoundShape>* way : {&turn, &after_loop}) {
      for (uint32_t place = 0; place < way->size(); ++place) {
        for (const uint32_t source : SourcesOf((*way)[place], number + place)) {
          if (source < number) graph.add_read_later(source);
        }
      }
    }
    return plan;
  }

  // The rounds that that plan task declares.
  std::vector<RoundShape> Declared(uint32_t first, bool goes_on) const {
    std::vector<RoundShape> rounds = first == 0 ? before_loop : std::vector<RoundShape>();
    const std::vector<RoundShape>& more = turn.empty() || !goes_on ? after_loop : turn;
    rounds.insert(rounds.end(), more.begin(), more.end());
    return rounds;
  }

  static std::vector<uint32_t> SourcesOf(const RoundShape& round, uint32_t number) {
    std::vector<uint32_t> sources;
    for (const int source : round.sources) sources.push_back(source < 0 ? number + source : source);
    return sources;
  }

 private:
  static proto::Plan Reading(const RoundShape& round) {
    proto::Plan plan;
    plan.set_reducers(round.reducers);
    plan.set_split_bytes(kSplitBytes);
    plan.set_sample_tasks(round.sample_tasks);
    plan.set_sample_pieces(round.sample_tasks);
    plan.set_sample_piece_bytes(1);
    return plan;
  }

  static proto::Round Spec(const RoundShape& round, uint32_t number) {
    proto::Round spec;
    spec.set_name("r" + std::to_string(number));
    *spec.mutable_plan() = Reading(round);
    for (const uint32_t source : SourcesOf(round, number)) spec.add_sources(source);
    if (!round.sources.empty()) spec.add_sized_by(spec.sources(0));
    spec.set_bytes_per_reducer(kGiB);
    spec.set_has_steady_size(true);
    spec.set_is_kept(round.is_kept);
    spec.add_totals_before(number);
    return spec;
  }
};

inline TaskId IdOf(const proto::Task& task) {
  const int step = task.work_case() - proto::Task::kPlan;
  CHECK(step >= 0 && std::cmp_less(step, kStageNames.size()));
  return {static_cast<StageKind>(step), task.index(), task.round()};
}

}  // namespace millrace
