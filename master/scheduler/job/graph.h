// A job's rounds, and how far it has got through them.
//
// Rounds are made in order, and the first that is not yet made is the frontier. A round is made
// once each of its tasks has had a winner, even if some of their runs are lost by then. So the
// frontier, and all that is decided as it moves, follows from the order of wins alone, and a
// restarted master comes to the same answers.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "master/scheduler/job/stage.h"

namespace millrace {

struct Round {
  bool reads_input() const { return spec.sources().empty(); }
  bool IsSaved() const { return saved_tasks == tasks.size(); }

  proto::Round spec;
  Stage samples;
  Stage cuts;
  Stage tasks;  // Maps, or the output's reducers.

  // From when it becomes the frontier.
  RoundSize size;
  uint32_t shuffle = 0;  // What workers know its runs by.
  Time opened;
  std::string cut_points;

  // Of its tasks' winners.
  uint32_t won_tasks = 0;
  uint32_t saved_tasks = 0;
  bool has_copies = false;  // Some may be in the shared folder, even if they are of no use.
  uint64_t records = 0;
  uint64_t record_bytes = 0;
  Time last_end;
  Duration redo{};   // The time that it would take to make again, from what is saved.
  TotalList totals;  // Once it is made: those of all the rounds up to its end.
};

class Graph {
 public:
  explicit Graph(const Input& input);

  uint32_t size() const { return rounds_.size(); }  // Of the rounds declared so far.
  uint32_t frontier() const { return frontier_; }
  Round& operator[](uint32_t number) { return rounds_.at(number); }
  const Round& operator[](uint32_t number) const { return rounds_.at(number); }
  // Null until a plan has declared it.
  const Round* output() const;
  bool HasOneRound() const { return output() != nullptr && size() <= 2; }
  const std::string& decisions() const { return decisions_; }
  // What the last plan said, less its rounds. It is empty before the first.
  const proto::Graph& last_plan() const;
  const TotalList& TotalsBefore(uint32_t round) const;

  // Null if the job has no such stage now.
  const Stage* FindStage(StageId id) const;
  Stage* FindStage(StageId id) { return const_cast<Stage*>(std::as_const(*this).FindStage(id)); }
  // The stage that makes the round's runs, or writes the output.
  StageId MainStage(uint32_t round) const;
  // The stage whose tasks may start now, or nothing once all that is needed has finished.
  std::optional<StageId> CurrentStage() const;

  // Takes in the rounds of the plan at the frontier. An error, here and below, fails the job.
  absl::Status Extend(proto::Graph graph, Time now);
  bool IsFrontierMade() const;
  // Moves the frontier past the rounds that are made.
  absl::Status Advance(Time now);
  // Makes `round` the frontier again, and forgets all that has been made or decided since.
  // REQUIRES: no later task runs, or has anything counted.
  void RollBack(uint32_t round);

  // For each round:
  struct Needs {
    std::vector<bool> runs;    // Whether a task that has yet to finish may read them.
    std::vector<bool> copies;  // Whether they might be wanted for making such runs again.
  };
  Needs FindNeeds() const;

 private:
  struct Planning {
    Stage stage;
    proto::Graph graph;
    size_t earlier_decisions = 0;  // In bytes.
  };

  absl::Status OpenFrontier(Time now);
  absl::Status AddReaders(uint32_t number);
  void Fill(StageId id, std::vector<Split> splits);
  void KeepHistories(StageId id);
  bool WaitsForSources(StageId id) const;

  const Input& input_;
  std::deque<Round> rounds_;
  std::map<uint32_t, Planning> plans_;  // By the first round that each declares.
  uint32_t frontier_ = 0;
  std::string decisions_;
  uint32_t shuffles_ = 0;
  std::map<std::string, TaskHistory> rolled_back_;  // By name, until the task is made again.
};

}  // namespace millrace
