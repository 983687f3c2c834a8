// What a job does when something goes wrong, and whom it blames.
#include "master/limits.h"
#include "master/scheduler/job/job.h"
#include "master/scheduler/job/retries.h"
#include "master/scheduler/job/saving.h"

namespace millrace {
namespace {

// Reducers that cannot reach a worker would otherwise be started and lost as fast as they can fail.
constexpr auto kFetchRetryPause = std::chrono::milliseconds(500);
// Trouble may pass, so work is given up only once it has lasted a tenth of the time to redo it.
constexpr int kWorkPerWait = 10;
constexpr auto kLeastHang = std::chrono::milliseconds(1500);

bool AnotherHasMoreMemory(const Worker& worker, const Roster& roster) {
  return std::ranges::any_of(roster.all(), [&](const auto& entry) {
    return entry.second.IsUsable() && entry.second.hello.task_bytes() > worker.hello.task_bytes();
  });
}

const char* RemedyForMissingRuns(const Worker& source, const Roster& roster) {
  const auto is_at_its_address = [&](const auto& entry) {
    return entry.second.hello.address() == source.hello.address();
  };
  return std::ranges::count_if(roster.all(), is_at_its_address) > 1
             ? "; another worker has the same address, so give each its own --advertise"
             : "; check the workers' disks (--work-dir)";
}

}  // namespace

void Job::Fail(RunningAttempt& attempt, const proto::AttemptEnded& ended) {
  const std::string& message = ended.failure().message();
  const TaskId id = attempt.record.task;
  if (!tasks_[id].saved_by.empty()) return FailRestore(attempt, message);
  const Worker& worker = cluster_.roster[attempt.worker];
  const proto::Failure::Kind kind = ended.failure().kind();
  // A task that was stopped for its memory may be leaking, which only the largest share can show.
  const bool lacks_memory =
      kind == proto::Failure::KIND_MEMORY ||
      (ended.overran_memory() && AnotherHasMoreMemory(worker, cluster_.roster));
  const bool blames_worker = lacks_memory || kind == proto::Failure::KIND_MACHINE;
  Task& task = tasks_[id];
  using enum Setback::Kind;
  AddSetback(task,
             lacks_memory    ? kTooLittleMemory
             : blames_worker ? kMachineFailed
                             : kTaskFailed,
             worker, message);
  if (!blames_worker) ++task.failures;
  if (kind == proto::Failure::KIND_MACHINE) health_.NoteMachineFailure(worker);
  attempt.record.blames_worker = blames_worker;
  attempts_.End(attempt, Outcome::kFailed, message);

  if (blames_worker && AnotherWorkerMightDo(task, cluster_.roster)) return;
  if (kind == proto::Failure::KIND_JOB || kind == proto::Failure::KIND_MEMORY)
    return FailForTask(id, message, "");
  uint32_t tries = task.failures;
  if (blames_worker)
    tries += CountSetbacks(task, kMachineFailed) + CountSetbacks(task, kTooLittleMemory);
  if (tries < spec().submission.max_attempts() || !task.attempts.empty()) return;
  const std::string times = tries == 1 ? "" : fmt::format(" {} times", tries);
  FailForTask(id, fmt::format("{} failed{}: {}", tasks_.Describe(id), times, message),
              ended.crashed() ? id.Name() : "");
}

// A copy is only a short cut. If two workers cannot read it, the task runs again in full.
void Job::FailRestore(RunningAttempt& attempt, const std::string& message) {
  const TaskId id = attempt.record.task;
  Task& task = tasks_[id];
  using enum Setback::Kind;
  AddSetback(task, kMachineFailed, cluster_.roster[attempt.worker], message);
  const bool gives_up =
      CountSetbacks(task, kMachineFailed) > 1 || !AnotherWorkerMightDo(task, cluster_.roster);
  if (gives_up) {
    task.setbacks.clear();
    ForgetCopy(tasks_.graph()[id.round], id.index);
  }
  attempt.record.blames_worker = true;
  attempts_.End(attempt, Outcome::kFailed, message);
  if (gives_up) attempts_.StopAll(id, "its saved runs cannot be read");
}

void Job::LoseAttempt(RunningAttempt& attempt, std::string_view why) {
  attempts_.End(attempt, Outcome::kLost, why);
}

void Job::LoseAttemptWithWorker(RunningAttempt& attempt, const Worker& worker,
                                std::string_view why) {
  const TaskId id = attempt.record.task;
  Task& task = tasks_[id];
  // The end of a drain is the operator's doing.
  if (!worker.draining) {
    AddSetback(task, Setback::Kind::kWorkerDied, worker, "");
    task.setbacks.back().ran_for = cluster_.now - attempt.record.started;
  }
  LoseAttempt(attempt, fmt::format("its worker was lost: {}", why));

  const uint32_t deaths = CountSetbacks(task, Setback::Kind::kWorkerDied);
  if (!worker.IsReserved() || worker.draining ||
      deaths < std::max(kLeastWorkerDeaths, spec().submission.max_attempts()) ||
      MayBlameOneMachine(task, cluster_.roster)) {
    return;
  }
  Abort(proto::JOB_STATE_FAILED,
        fmt::format("{} seems to kill its workers: {} were lost while they ran it, and the last, "
                    "at {}, ran nothing else ({}); look in mrctl logs and in that machine's log, "
                    "or if the workers were stopped on purpose, raise --max-attempts",
                    tasks_.Describe(id), deaths, worker.hello.address(), why));
}

void Job::RunsLost(const Worker& reader, const proto::RunsLost& lost) {
  for (const std::string& attempt_id : lost.map_attempts()) {
    const std::optional<TaskId> map = shuffles_.FindMapWonBy(attempt_id);
    if (!map || !is_working()) continue;
    const Worker& source = cluster_.roster[tasks_[*map].winner_worker];
    if (lost.unreachable()) {
      // Either end may be at fault, or neither for long. Health decides.
      health_.network().Report(reader.key, source.key, Network::Evidence::kFailedFetch, lost.why());
      readers_paused_until_ = cluster_.now + kFetchRetryPause;
      return;
    }
    cluster_.Warn("job {} attempt {}: the output of {} could not be had from the worker at {}: {}",
                  id(), attempt_id, map->Name(), source.hello.address(), lost.why());
    // If these runs came from a copy, it may be the copy that is damaged.
    if (tasks_[*map].saved_by != attempt_id) ForgetCopy(tasks_.graph()[map->round], map->index);
    LoseRuns(*map, Setback::Kind::kRunsDamaged,
             lost.why() + RemedyForMissingRuns(source, cluster_.roster));
  }
}

void Job::AvoidCutOffWorker(const Worker& worker, const Network::Verdict& verdict) {
  if (!is_working() || !workers_.Contains(worker.key)) return;
  const std::string why =
      fmt::format("the worker at {} is cut off: {}", worker.hello.address(), verdict.why);
  const std::vector<TaskId> maps = shuffles_.MapsOn(worker.key);
  Duration work{};
  for (const TaskId map : maps) work += tasks_.stage(map.stage_id()).Expected(BytesOf(map));
  for (const auto& [number, slot] : worker.slots) {
    RunningAttempt* attempt = slot.job_id == id() ? FindAttempt(slot) : nullptr;
    if (attempt == nullptr) continue;
    if (attempt->fetching) {
      attempts_.Stop(*attempt, why);
    } else if (tasks_.MakesRuns(*slot.task)) {
      work += cluster_.now - attempt->record.started;
    }
  }
  const auto slots = static_cast<int64_t>(cluster_.roster.usable() * worker.hello.slots());
  if (verdict.lasted * kWorkPerWait * slots < work) return;

  attempts_.StopIf(why, [&](const RunningAttempt& attempt) {
    return attempt.worker == worker.key && tasks_.MakesRuns(attempt.record.task);
  });
  if (maps.empty()) return;
  // Their slots are needed for the maps. What they have fetched stays on their workers.
  attempts_.StopIf(why, &RunningAttempt::fetching);
  cluster_.Warn("job {}: the output of {} maps could not be had from the worker at {}", id(),
                maps.size(), worker.hello.address());
  for (const TaskId map : maps) {
    if (is_working()) LoseRuns(map, Setback::Kind::kRunsUnreachable, verdict.why);
  }
}

// Each move doubles the patience, so a file system that is slow for everyone still gets its work.
void Job::MoveIfStalled(RunningAttempt& attempt, Duration unheard) {
  constexpr uint32_t kMostDoublings = 16;
  Task& task = tasks_[attempt.record.task];
  const Duration silent = attempt.silent + unheard;
  const Duration work = cluster_.now - attempt.working_since - silent;
  if (silent < kLeastHang * (1 << std::min(task.moves, kMostDoublings)) ||
      silent * kWorkPerWait < work) {
    return;
  }
  ++task.moves;
  attempts_.Stop(attempt, "its worker is stuck: " + health_.LastTrouble(attempt.worker)->why);
}

void Job::AddSetback(Task& task, Setback::Kind kind, const Worker& worker, std::string_view why) {
  constexpr size_t kMaxSetbackWhyBytes = 512;
  task.setbacks.push_back(
      {kind, worker.key, worker.machine, worker.hello.task_bytes(), cluster_.now,
       std::string(why.substr(0, std::min(why.find('\n'), kMaxSetbackWhyBytes)))});
}

// The task has been finished on `winner`, so what went wrong on other workers was their doing.
void Job::BlameOthers(TaskId id, WorkerKey winner) {
  std::vector<Setback>& setbacks = tasks_[id].setbacks;
  for (const Setback& setback : setbacks) {
    if (setback.worker == winner || !setback.IsWorkersFault()) continue;
    health_.Blame(
        setback.worker, setback.ConcernsFiles(),
        fmt::format("{} of job {} went wrong only here: {}", id.Name(), this->id(), setback.why));
  }
  // The winner's part may be lost too, and must not then go back to a worker that lost it before.
  std::erase_if(setbacks,
                [](const Setback& each) { return each.kind != Setback::Kind::kPartLost; });
}

void Job::LoseRuns(TaskId map, Setback::Kind kind, const std::string& why) {
  Task& task = tasks_[map];
  const Worker& source = cluster_.roster[task.winner_worker];
  if (++task.lost_runs > kMaxLostRuns) {
    return Abort(proto::JOB_STATE_FAILED,
                 fmt::format("the output of {} was lost {} times, last from the worker at {}: {}",
                             map.Name(), task.lost_runs, source.hello.address(), why));
  }
  AddSetback(task, kind, source, why);
  shuffles_.Of(map.round).LoseMap(map.index);
}

void Job::FailForTask(TaskId id, const std::string& message, const std::string& crashed_task) {
  if (id.stage != StageKind::kMap || id.round != tasks_.graph().frontier() ||
      tasks_.ReadsRuns(id.stage_id())) {
    return Abort(proto::JOB_STATE_FAILED, message, crashed_task);
  }
  if (MayStart(id.index)) failure_ = {id.round, id.index, message, crashed_task};
  AbortIfFailureIsDue();
}

void Job::AbortIfFailureIsDue() {
  const auto patience = std::max<Duration>(std::chrono::seconds(2), 3 * cluster_.heartbeat());
  const Graph& graph = tasks_.graph();
  if (graph.CurrentStage() != StageId{StageKind::kMap, failure_->round} ||
      failure_->IsDue(graph[failure_->round].tasks, cluster_.now, patience)) {
    Abort(proto::JOB_STATE_FAILED, failure_->message, failure_->crashed_task);
  }
}

}  // namespace millrace
