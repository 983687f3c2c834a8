#include "mr/internal/graph.h"

#include "common/limits.h"
#include "engine/failure.h"
#include "engine/totals.h"
#include "mr/groups.h"
#include "mr/settings.h"

namespace mr::internal {
namespace {

void Refuse(Definition& job, const std::string& why) {
  JobSettings(job, job.rounds.front()).Refuse(why);
}

}  // namespace

Round& AddRound(Definition& job, std::string_view name, Sources sources) {
  // A refusal would let a loop in the job's function go on.
  if (job.rounds.size() == millrace::kMaxRounds) {
    millrace::FailJob("the job passes the limit of " + std::to_string(millrace::kMaxRounds) +
                      " rounds, at one named " + std::string(name) + "; " +
                      (job.loops.tests == 0 ? "ask for fewer"
                                            : "check that its loop converges, or loosen its test"));
  }
  Round& round = job.rounds.emplace_back();
  round.number = static_cast<uint32_t>(job.rounds.size() - 1);
  round.sources = std::move(sources);
  round.last_turn = job.loops.last_turn;
  job.rounds.front().is_one_of_many = round.is_one_of_many = round.number > 0;
  NameRound(job, round, name);
  return round;
}

void NameRound(Definition& job, Round& round, std::string_view name) {
  if (name.empty() || name.size() > millrace::kMaxRoundNameBytes) {
    return Refuse(job, "a round's name must have 1 to " +
                           std::to_string(millrace::kMaxRoundNameBytes) + " bytes");
  }
  round.name = name;
}

void SetOutput(Definition& job, Sources sources) {
  if (!job.output.rounds.empty() && job.output.rounds != sources.rounds) {
    Refuse(job, "the rounds " + job.output.rounds[0]->name + " and " + sources.rounds[0]->name +
                    " both have a Reduce or a Format, and a job has one output; keep one, and "
                    "use Then for the other");
  }
  job.output = std::move(sources);
}

void FailEmptyGroup() {
  millrace::FailJob(
      "job code asked for the key of an empty group in a join; use the key that the function is "
      "given, or ask empty() first");
}

Loop::Loop(Definition& job, int most, bool has_test)
    : job_(job), most_(most), surveys_(job.surveys) {
  if (const int least = has_test ? 1 : 0; most < least) {
    Refuse(job, "a loop of rounds cannot have " + std::to_string(most) + " turns: want " +
                    std::to_string(least) + " or more");
  }
  job.loops.has_empty_loop |= most <= 0;
  if (job.loops.last_turn.end == 0) job.loops.last_turn = {0, rounds()};
}

bool Loop::BeginTurn() {
  if (turn_ + 1 >= most_ || !job_.refusal.empty()) return false;
  ++turn_;
  job_.loops.turn_starts.push_back(rounds());
  return true;
}

void Loop::EndTurn() {
  LoopState& loops = job_.loops;
  loops.last_turn = {loops.turn_starts.back(), rounds()};
  loops.turn_starts.pop_back();
  if (loops.last_turn.begin == rounds()) {
    Refuse(job_, "a loop's body declares no round; return what Then gives");
  }
  if (job_.surveys != surveys_) {
    Refuse(job_, "a loop's body declares a survey or an mr::Rows; declare it before the loop");
  }
}

bool Loop::IsOver(const std::function<bool()>& test) {
  LoopState& loops = job_.loops;
  loops.tested_rounds = rounds();
  if (loops.pending) return true;
  if (loops.tests == loops.decisions.size() && loops.decide_after == rounds()) {
    loops.decisions += Decide(test) ? LoopState::kEnds : LoopState::kGoesOn;
  }
  if (loops.tests < loops.decisions.size()) {
    return loops.decisions[loops.tests++] == LoopState::kEnds;
  }
  loops.pending = {rounds(), turn_ + 1 < most_, loops.turn_starts};
  loops.pending->turn_starts.push_back(loops.last_turn.begin);
  return true;
}

bool Loop::Decide(const std::function<bool()>& test) {
  millrace::ShowTotals(job_, rounds(), job_.loops.last_turn);
  const bool is_over = test();
  if (!is_over && turn_ + 1 == most_) {
    millrace::FailJob("the loop that makes the round " + job_.rounds.back().name +
                      " has not converged after its limit of " + std::to_string(most_) +
                      (most_ == 1 ? " turn" : " turns") + millrace::DescribeLastTurn(job_) +
                      "; allow it more, or loosen its test");
  }
  millrace::HideTotals(job_);
  return is_over;
}

}  // namespace mr::internal
