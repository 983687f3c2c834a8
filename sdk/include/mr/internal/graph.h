// How the calls of a job's function build its graph of rounds. A mistake refuses the job.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "mr/internal/definition.h"

namespace mr {
template <class K, class V>
class Job;
}

namespace mr::internal {

Round& AddRound(Definition& job, std::string_view name, Sources sources);
void NameRound(Definition& job, Round& round, std::string_view name);
// Says which rounds the output is written from.
void SetOutput(Definition& job, Sources sources);

// A handle that lasts as long as the definition.
template <class K, class V>
Job<K, V>& HandleOf(Definition& job, Round& round) {
  const auto handle = std::make_shared<Job<K, V>>(job, round);
  job.handles.push_back(handle);
  return *handle;
}

// Follows one loop while its turns are declared.
class Loop {
 public:
  // `most` is the number of turns, or the limit on them if the loop has a test.
  Loop(Definition& job, int most, bool has_test);

  // False once the loop has had all its turns.
  bool BeginTurn();
  void EndTurn();
  // For a loop with a test, after each turn. `test` is only run if this task is to decide it.
  bool IsOver(const std::function<bool()>& test);

  int turn() const { return turn_; }  // From 0.

 private:
  uint32_t rounds() const { return static_cast<uint32_t>(job_.rounds.size()); }
  bool Decide(const std::function<bool()>& test);

  Definition& job_;
  const int most_;
  int turn_ = -1;
  size_t surveys_;
};

// Reaches what JobSettings keeps from job code.
struct JobAccess {
  static Definition& JobOf(const auto& handle) { return handle.definition_; }
  static Round& RoundOf(const auto& handle) { return handle.round_; }
};

}  // namespace mr::internal
