// Workers' coming and going, and what they report.
#include <algorithm>

#include "common/limits.h"
#include "master/scheduler/scheduler.h"

namespace millrace {

bool Scheduler::Attach(LinkId link, const Greeting& greeting, Time now) {
  cluster_.now = now;
  Roster& roster = cluster_.roster;
  const std::string& id = greeting.hello.worker_id();
  Worker* worker = roster.FindById(id);
  if (worker == nullptr) {
    // A worker is stored before it hears of any job, so a stranger that has one was given up.
    if (!greeting.holdings.empty() || roster.WasRemoved(id)) return false;
    worker = &roster.Add(greeting.hello, now);
    cluster_.effects.records.emplace_back(WorkerRecord{greeting.hello});
  }
  if (worker->link != 0) cluster_.effects.orders.push_back({worker->link, nullptr});
  roster.Connect(*worker, link);
  worker->last_contact = now;
  worker->dismissed = false;

  proto::Welcome& welcome = *cluster_.Send(*worker).mutable_welcome();
  welcome.set_heartbeat_ms(heartbeat().count());
  welcome.set_timeout_ms(cluster_.options.worker_timeout.count());
  Reconcile(*worker, greeting);
  if (roster.attached() >= cluster_.options.private_workers) awaits_workers_ = false;
  Settle();
  return true;
}

void Scheduler::Hear(LinkId link, proto::WorkerMessage message, Time now) {
  cluster_.now = now;
  Worker* worker = cluster_.roster.FindByLink(link);
  if (worker == nullptr) return;
  worker->last_contact = now;
  if (message.has_heartbeat()) return OnHeartbeat(*worker, *message.mutable_heartbeat());
  if (message.has_ended()) {
    OnEnded(*worker, *message.mutable_ended());
  } else if (message.has_runs_lost()) {
    Job* job = jobs_.FindWorking(message.runs_lost().job_id());
    if (job != nullptr) job->RunsLost(*worker, message.runs_lost());
  } else if (message.has_draining()) {
    worker->draining = true;
    cluster_.roster.Reindex(*worker);
    draining_.insert(worker->key);
  }
  Settle();
}

void Scheduler::Detach(LinkId link, Time now) {
  cluster_.now = now;
  if (Worker* worker = cluster_.roster.FindByLink(link)) {
    std::string why = "its connection ended";
    if (health_.IsStuck(worker->key))
      why += "; before that, " + health_.LastTrouble(worker->key)->why;
    GiveUp(*worker, why);
  }
  Settle();
}

std::vector<WorkerView> Scheduler::ListWorkers() const {
  std::vector<WorkerView> views;
  for (const auto& [key, worker] : cluster_.roster.all()) {
    if (worker.link == 0) continue;
    const char* state = worker.draining ? "draining" : worker.IsUsable() ? "ready" : "resting";
    views.push_back({worker.hello, state, health_.LastTrouble(key), worker.last_contact,
                     static_cast<uint32_t>(worker.slots.size()), worker.figures});
  }
  return views;
}

const LiveReport* Scheduler::FindLiveReport(const AttemptRecord& attempt) {
  Worker* worker = cluster_.roster.FindById(attempt.worker_id);
  if (worker == nullptr) return nullptr;
  const auto slot = worker->FindSlot(attempt.job_id, attempt.id);
  return slot == worker->slots.end() ? nullptr : &slot->second.report;
}

void Scheduler::OnHeartbeat(Worker& worker, proto::WorkerHeartbeat& heartbeat) {
  for (proto::WorkerHeartbeat::Running& running : *heartbeat.mutable_running()) {
    const auto slot = worker.FindSlot(running.job_id(), running.attempt_id());
    if (slot == worker.slots.end()) continue;
    LiveReport& report = slot->second.report;
    report.Add(running);
    slot->second.last_heard = cluster_.now;
    RunningAttempt* attempt = jobs_.FindWanted(slot->second).second;
    if (attempt == nullptr) continue;
    attempt->fraction = report.progress.fraction();
    attempt->silent = std::chrono::milliseconds(running.silent_ms());
    attempt->fetching = running.fetching();
    if (attempt->fetching) attempt->working_since = cluster_.now;
  }
  health_.NoteHeartbeat(worker, heartbeat);
  heartbeat.clear_running();
  heartbeat.clear_link_troubles();
  worker.figures = heartbeat;
}

void Scheduler::OnEnded(Worker& worker, proto::AttemptEnded& ended) {
  proto::AttemptRef& acknowledged = *cluster_.Send(worker).mutable_acknowledge();
  acknowledged.set_job_id(ended.job_id());
  acknowledged.set_attempt_id(ended.attempt_id());

  const auto slot = worker.FindSlot(ended.job_id(), ended.attempt_id());
  if (slot == worker.slots.end()) return;
  const auto [job, attempt] = jobs_.FindWanted(slot->second);
  worker.slots.erase(slot);
  cluster_.roster.Reindex(worker);
  const LogText log = {ended.log().substr(0, kMaxAttemptLogBytes), ended.printed_bytes()};
  cluster_.effects.records.emplace_back(
      ReportRecord{ended.job_id(), ended.attempt_id(), log, ended.usage()});
  if (attempt != nullptr) job->AttemptEnded(*attempt, ended);
}

void Scheduler::Reconcile(Worker& worker, const Greeting& greeting) {
  Holdings running;
  Holdings held;  // A map whose end the worker has not seen acknowledged may be in either list.
  for (const proto::Holdings& page : greeting.holdings) {
    const auto& attempts = page.running_attempts();
    const auto& finished = page.finished_map_attempts();
    running[page.job_id()].insert(attempts.begin(), attempts.end());
    held[page.job_id()].insert(attempts.begin(), attempts.end());
    held[page.job_id()].insert(finished.begin(), finished.end());
  }
  ReconcileSlots(worker, running);
  for (const auto& [job_id, attempts] : held) {
    if (jobs_.FindWorking(job_id) != nullptr) continue;
    cluster_.Send(worker).mutable_close_job()->set_job_id(job_id);
  }
  for (Job& job : jobs_) job.Reconcile(worker, held.contains(job.id()) ? &held[job.id()] : nullptr);
}

void Scheduler::ReconcileSlots(Worker& worker, const Holdings& running) {
  std::erase_if(worker.slots, [&](const auto& taken) {
    const Slot& slot = taken.second;
    const auto of_job = running.find(slot.job_id);
    if (of_job != running.end() && of_job->second.contains(slot.attempt_id)) return false;
    const auto [job, attempt] = jobs_.FindWanted(slot);
    if (attempt != nullptr) job->LoseAttempt(*attempt, "it never reached its worker");
    return true;
  });
  for (const auto& [job_id, attempts] : running) {
    const Job* job = jobs_.FindWorking(job_id);
    for (const std::string& id : attempts) {
      auto slot = worker.FindSlot(job_id, id);
      if (slot == worker.slots.end()) {
        slot = worker.slots.emplace(worker.FirstFreeSlot(), Slot{job_id, id, std::nullopt}).first;
      }
      slot->second.last_heard = cluster_.now;
      slot->second.report = {};  // The new stream tells it all again.
      const bool won = job != nullptr && job->TakesRunsFrom(id);
      if (!won && jobs_.FindWanted(slot->second).second == nullptr)
        cluster_.SendStop(worker, job_id, id);
    }
  }
  cluster_.roster.Reindex(worker);
}

void Scheduler::DismissDrainedWorkers() {
  for (const WorkerKey key : draining_) {
    Worker& worker = cluster_.roster[key];
    const auto needs_it = [&](const Job& job) { return job.HasRunsOn(key); };
    if (worker.dismissed || !worker.slots.empty() || std::ranges::any_of(jobs_, needs_it)) continue;
    worker.dismissed = true;
    cluster_.Send(worker).mutable_dismiss();
  }
}

void Scheduler::ReviewWorkers() {
  std::map<WorkerKey, Worker>& workers = cluster_.roster.all();
  for (auto next = workers.begin(); next != workers.end();) {
    Worker& worker = (next++)->second;
    if (cluster_.now - worker.last_contact > cluster_.options.worker_timeout) {
      GiveUp(worker, "it was silent for longer than --worker-timeout");
    }
  }
  cluster_.roster.EndReservations(cluster_.now);
  health_.Tick();
  // The workers of one `mrctl run` have no network between them.
  if (cluster_.options.private_workers == 0) health_.network().SendProbeLists();
  for (const auto& [key, verdict] : health_.network().cut_off()) {
    for (Job& job : jobs_) job.AvoidCutOffWorker(workers.at(key), verdict);
  }
  for (const auto& [key, worker] : workers) {
    if (worker.rest != Rest::kUnfit || !health_.IsStuck(key)) continue;
    for (const auto& [number, slot] : worker.slots) {
      const auto [job, attempt] = jobs_.FindWanted(slot);
      if (attempt == nullptr) continue;
      job->MoveIfStalled(*attempt,
                         std::max(cluster_.now - slot.last_heard, worker.WithoutOrders()));
    }
  }
}

void Scheduler::GiveUp(Worker& worker, std::string_view why) {
  for (const auto& [number, slot] : worker.slots) {
    if (slot.report.printed_bytes > 0) {
      cluster_.effects.records.emplace_back(
          ReportRecord{slot.job_id, slot.attempt_id, slot.report.text()});
    }
    const auto [job, attempt] = jobs_.FindWanted(slot);
    if (attempt != nullptr) job->LoseAttemptWithWorker(*attempt, worker, why);
  }
  for (Job& job : jobs_) job.ForgetWorker(worker.key);
  health_.Forget(worker);
  draining_.erase(worker.key);
  if (!worker.dismissed) {
    cluster_.Warn("gave up worker {} at {}: {}", worker.hello.worker_id(), worker.hello.address(),
                  why);
    cluster_.effects.records.emplace_back(
        LostWorker{worker.hello, {cluster_.now, std::string(why)}});
  }
  cluster_.effects.records.emplace_back(WorkerRecord{worker.hello, /*gone=*/true});
  cluster_.effects.orders.push_back({worker.link, nullptr});
  cluster_.roster.Remove(worker);
}

}  // namespace millrace
