#include "master/scheduler/turns.h"

#include "common/limits.h"

namespace millrace {
namespace {

// How long a job must have had no slot, and no job a new one, before an attempt is stopped for it.
constexpr auto kStarvation = std::chrono::seconds(2);
constexpr uint64_t kSmallInputBytes = 32 * kMiB;
// A job loses its only slot to one of equal priority only if its input is this many times larger.
constexpr uint64_t kFarLarger = 4;
// So that a stream of small jobs cannot keep one long task from ever finishing.
constexpr uint32_t kMostPreemptionsByEquals = 3;

bool MayPreempt(const Job& job, const Job& victim, const Task& task) {
  if (job.priority() != victim.priority()) return job.priority() > victim.priority();
  const uint64_t bytes = job.spec().input.input_bytes();
  return bytes <= kSmallInputBytes && task.preemptions < kMostPreemptionsByEquals &&
         (victim.running_attempts() > 1 || victim.spec().input.input_bytes() > kFarLarger * bytes);
}

}  // namespace

void Turns::FillFreeSlots() {
  if (cluster_.roster.Idlest() == nullptr) return;
  std::vector<Job*> wanting;
  for (Job& job : jobs_) {
    if (job.HasWaitingTasks()) wanting.push_back(&job);
  }
  while (!wanting.empty() && cluster_.roster.Idlest() != nullptr) {
    const auto first =
        std::ranges::min_element(wanting, {}, [&](const Job* job) { return Rank(job); });
    const Worker* worker = (*first)->StartTask();
    if (worker == nullptr) {
      wanting.erase(first);
      continue;
    }
    Turn& turn = turns_[*first];
    turn.last = ++starts_;
    turn.starved_since.reset();
    next_preemption_ = cluster_.now + kStarvation;
    if (worker->IsReserved()) ClearForAttemptThatRunsAlone(*worker);
  }
}

void Turns::Preempt() {
  const std::vector<Job*> starved = FindStarvedJobs();
  if (starved.empty() || cluster_.now < next_preemption_) return;
  next_preemption_ = cluster_.now + kStarvation;
  const std::vector<Victim> victims = ListVictims();
  for (const Job* job : starved) {
    for (const auto& [victim, attempt] : victims) {
      if (!MayPreempt(*job, *victim, victim->task(attempt->record.task)) ||
          !job->WouldUse(cluster_.roster[attempt->worker])) {
        continue;
      }
      turns_[job].has_preempted = true;
      return victim->Preempt(*attempt, fmt::format("job {} needed its slot", job->id()));
    }
  }
}

void Turns::ClearForAttemptThatRunsAlone(const Worker& worker) {
  for (const auto& [number, slot] : worker.slots) {
    const auto [job, attempt] = jobs_.FindWanted(slot);
    if (attempt == nullptr || slot.alone_until) continue;
    job->Preempt(*attempt, "a task that may be killing its workers needed this one to itself");
  }
}

// Only those that would get a slot that came free, and in that order.
std::vector<Job*> Turns::FindStarvedJobs() {
  std::vector<Job*> starved;
  int32_t top_priority = INT32_MIN;
  for (Job& job : jobs_) {
    if (!job.HasWaitingTasks()) continue;
    top_priority = std::max(top_priority, job.priority());
    if (job.running_attempts() > 0) continue;
    std::optional<Time>& since = turns_[&job].starved_since;
    if (!since) since = cluster_.now;
    if (cluster_.now - *since >= kStarvation) starved.push_back(&job);
  }
  std::erase_if(starved, [&](const Job* job) { return job->priority() < top_priority; });
  std::ranges::stable_sort(starved, {}, [&](const Job* job) { return Rank(job); });
  return starved;
}

// The youngest first, since stopping it undoes the least.
std::vector<Turns::Victim> Turns::ListVictims() const {
  std::vector<Victim> victims;
  for (const auto& [key, worker] : cluster_.roster.all()) {
    if (!worker.IsUsable() || worker.IsReserved()) continue;
    for (const auto& [number, slot] : worker.slots) {
      const auto [job, attempt] = jobs_.FindWanted(slot);
      if (attempt != nullptr) victims.push_back({job, attempt});
    }
  }
  std::ranges::stable_sort(victims, std::greater(),
                           [](const Victim& victim) { return victim.attempt->working_since; });
  return victims;
}

}  // namespace millrace
