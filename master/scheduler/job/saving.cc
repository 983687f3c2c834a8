#include "master/scheduler/job/saving.h"

#include <algorithm>

namespace millrace {
namespace {

// A loss may cost this share of the job's time so far. A short job saves nothing.
constexpr int kTimePerLoss = 16;
constexpr Duration kShortestPeriod = std::chrono::seconds(5);
// A kept round is copied once, and spares all the rounds that read it.
constexpr int kKeptSooner = 4;

Duration RedoOfSources(const Graph& graph, const Round& round) {
  Duration longest{};
  for (const uint32_t source : round.spec.sources())
    longest = std::max(longest, graph[source].redo);
  return longest;
}

}  // namespace

std::string SavedFolder(const JobSpec& job, const Round& round) {
  return fmt::format("{}/saved-{}", job.attempts_dir, round.shuffle);
}

std::optional<Duration> SaveAfter(const JobSpec& job, const Graph& graph, const Round& round,
                                  Time now) {
  // Maps of the input need nothing that can be lost, so only the lost ones run again.
  if (round.reads_input() && !round.spec.is_kept()) return std::nullopt;
  Duration period = std::max(kShortestPeriod, (now - job.submitted) / kTimePerLoss);
  if (graph.last_plan().has_save_every_ms()) {
    period = std::chrono::milliseconds(static_cast<uint32_t>(graph.last_plan().save_every_ms()));
  }
  if (round.spec.is_kept()) period /= kKeptSooner;
  return std::max(Duration(), period - RedoOfSources(graph, round) - (now - round.opened));
}

void NoteSaving(Graph& graph, const AttemptRecord& winner) {
  Round& round = graph[winner.task.round];
  Task& task = round.tasks[winner.task.index];
  ForgetCopy(round, winner.task.index);
  if (winner.result->is_saved()) {
    task.saved_by = winner.id;
    ++round.saved_tasks;
    round.has_copies = true;
  } else if (task.winner.empty()) {
    round.redo = std::max(round.redo, RedoOfSources(graph, round) + (winner.ended - round.opened));
  }
}

void ForgetCopy(Round& round, uint32_t index) {
  if (!std::exchange(round.tasks[index].saved_by, "").empty()) --round.saved_tasks;
}

}  // namespace millrace
