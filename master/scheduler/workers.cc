// Workers' coming and going.
#include <algorithm>

#include "master/scheduler/scheduler.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kStrikesToRest = 3;
constexpr auto kRest = 60s;

}  // namespace

// Often enough for a live display of progress, and several times within the timeout.
std::chrono::milliseconds Scheduler::heartbeat() const {
  return std::clamp(options_.worker_timeout / 5, 1ms, 250ms);
}

bool Scheduler::Attach(LinkId link, const Greeting& greeting, Time now) {
  now_ = now;
  const std::string& id = greeting.hello.worker_id();
  Worker* worker = roster_.FindById(id);
  if (worker == nullptr) {
    // A worker is stored before it hears of any job, so a stranger that has one was given up.
    if (!greeting.holdings.empty() || roster_.WasRemoved(id)) return false;
    worker = &roster_.Add(greeting.hello, now);
    effects_.records.emplace_back(WorkerRecord{greeting.hello});
  }
  if (worker->link != 0) effects_.orders.push_back({worker->link, nullptr});
  roster_.Connect(*worker, link);
  worker->last_contact = now;
  worker->dismissed = false;

  proto::Welcome& welcome = *Send(*worker).mutable_welcome();
  welcome.set_heartbeat_ms(heartbeat().count());
  welcome.set_timeout_ms(options_.worker_timeout.count());
  Reconcile(*worker, greeting);
  NoteUsableChanged(*worker);
  DismissIfDrained(*worker);
  if (roster_.attached() >= options_.awaited_workers) options_.awaited_workers = 0;
  Assign();
  return true;
}

void Scheduler::Hear(LinkId link, proto::WorkerMessage message, Time now) {
  now_ = now;
  Worker* worker = roster_.FindByLink(link);
  if (worker == nullptr) return;
  worker->last_contact = now;
  if (message.has_heartbeat()) return OnHeartbeat(*worker, *message.mutable_heartbeat());
  if (message.has_ended()) OnEnded(*worker, *message.mutable_ended());
  if (message.has_runs_lost()) OnRunsLost(message.runs_lost());
  if (message.has_draining()) OnDraining(*worker);
  DismissIfDrained(*worker);
  Assign();
}

void Scheduler::Detach(LinkId link, Time now) {
  now_ = now;
  if (Worker* worker = roster_.FindByLink(link)) GiveUp(*worker, "its connection ended");
  Assign();
}

std::vector<WorkerView> Scheduler::ListWorkers() const {
  std::vector<WorkerView> views;
  for (const auto& [key, worker] : roster_.all()) {
    if (worker.link == 0) continue;
    views.push_back({worker.hello, static_cast<uint32_t>(worker.slots.size()), worker.draining,
                     worker.rests_until.has_value(), worker.last_contact, worker.figures});
  }
  return views;
}

// What a worker misses while it is not attached goes to link 0, and Reconcile makes up for it.
proto::MasterMessage& Scheduler::Send(const Worker& worker) {
  const auto message = std::make_shared<proto::MasterMessage>();
  effects_.orders.push_back({worker.link, message});
  return *message;
}

void Scheduler::OnHeartbeat(Worker& worker, proto::WorkerHeartbeat& heartbeat) {
  for (const proto::WorkerHeartbeat::Running& running : heartbeat.running()) {
    const auto slot = worker.FindSlot(running.job_id(), running.attempt_id());
    RunningAttempt* attempt =
        slot == worker.slots.end() ? nullptr : FindWanted(slot->second).second;
    if (attempt == nullptr) continue;
    const double fraction = running.progress().fraction();
    attempt->fraction = fraction > 0 ? std::min(fraction, 1.0) : 0;
    attempt->fetching = running.fetching();
    if (attempt->fetching) attempt->working_since = now_;
  }
  heartbeat.clear_running();
  worker.figures = heartbeat;
}

void Scheduler::OnDraining(Worker& worker) {
  worker.draining = true;
  NoteUsableChanged(worker);
}

void Scheduler::DismissIfDrained(Worker& worker) {
  if (!worker.draining || worker.dismissed || !worker.slots.empty()) return;
  for (const Job& job : jobs_) {
    const auto share = job.shares.find(worker.key);
    if (share != job.shares.end() && !share->second.maps.empty()) return;
  }
  worker.dismissed = true;
  Send(worker).mutable_dismiss();
}

void Scheduler::GiveUp(Worker& worker, std::string_view why) {
  const std::string reason = fmt::format("its worker was lost: {}", why);
  for (const auto& [lane, slot] : worker.slots) {
    const auto [job, attempt] = FindWanted(slot);
    if (attempt != nullptr) Drop(*job, *attempt, Outcome::kLost, reason);
  }
  for (Job& job : jobs_) {
    job.needs_placement = true;
    const auto found = job.shares.find(worker.key);
    if (found == job.shares.end()) continue;
    Share& share = found->second;
    while (!share.maps.empty()) LoseMap(job, *share.maps.begin());
    while (!share.partitions.empty()) SetHome(job, *share.partitions.begin(), kNoWorker);
    job.log_readers -= share.reads_log ? 1 : 0;
    job.shares.erase(found);
  }
  if (!worker.dismissed) {
    effects_.warnings.push_back(fmt::format("gave up worker {} at {}: {}", worker.hello.worker_id(),
                                            worker.hello.address(), why));
  }
  effects_.records.emplace_back(WorkerRecord{worker.hello, /*gone=*/true});
  effects_.orders.push_back({worker.link, nullptr});
  roster_.Remove(worker);
}

// At most half of the workers rest: if more fail, the fault is unlikely to be theirs.
void Scheduler::Strike(WorkerKey key) {
  Worker* worker = roster_.Find(key);
  if (worker == nullptr || !worker->IsUsable() || ++worker->strikes < kStrikesToRest) return;
  if (2 * (roster_.usable() - 1) < roster_.attached()) return;
  worker->rests_until = now_ + kRest;
  NoteUsableChanged(*worker);
  effects_.warnings.push_back(
      fmt::format("resting worker {} at {} for {}s: it fails at what others finish",
                  worker->hello.worker_id(), worker->hello.address(), kRest.count()));
}

void Scheduler::ReviewWorkers() {
  for (auto next = roster_.all().begin(); next != roster_.all().end();) {
    Worker& worker = (next++)->second;
    if (now_ - worker.last_contact > options_.worker_timeout) {
      GiveUp(worker, "it was silent for longer than --worker-timeout");
    } else if (worker.rests_until && (*worker.rests_until <= now_ || roster_.usable() == 0)) {
      worker.rests_until.reset();
      worker.strikes = kStrikesToRest - 1;
      NoteUsableChanged(worker);
    }
  }
}

void Scheduler::NoteUsableChanged(Worker& worker) {
  roster_.Reindex(worker);
  for (Job& job : jobs_) job.needs_placement = true;
}

}  // namespace millrace
