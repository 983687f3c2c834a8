#include "worker/shuffle/fetcher.h"

#include "worker/shuffle/run_receiver.h"
#include "worker/shuffle/thread_clock.h"

namespace millrace {

Fetcher::Fetcher(WorkFolder& folder, uint32_t calls_at_once, Nearby nearby, Transport transport)
    : folder_(folder),
      disk_id_(nearby == Nearby::kLink ? folder.disk_id() : ""),
      transport_(std::move(transport)) {
  while (threads_.size() < calls_at_once) {
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  }
}

void Fetcher::Open(const ShuffleId& id, const std::string& own_worker_id) {
  const std::lock_guard lock(mutex_);
  if (plans_.contains(id)) return;
  plans_[id] = std::make_shared<FetchPlan>(
      id, own_worker_id, [this] { return folder_.NewScratch("fetched"); }, disk_id_);
}

void Fetcher::CloseIf(const ShuffleFilter& is_unwanted) {
  const std::lock_guard lock(mutex_);
  std::erase_if(plans_, [&](const auto& entry) { return is_unwanted(entry.first); });
  for (Fetch& fetch : fetches_) {
    if (is_unwanted(ShuffleId::In(fetch.call.request))) fetch.cancel.request_stop();
  }
  may_gather_.notify_all();
}

void Fetcher::AddMaps(const proto::FinishedMaps& page) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<FetchPlan> plan = PlanOf(ShuffleId::In(page));
  if (plan == nullptr) return;
  plan->AddMaps(page);
  // The source may be slow or frozen, and the call would keep a thread from the new one.
  for (Fetch& fetch : fetches_) {
    if (fetch.plan != plan || !plan->IsOutdated(fetch.call)) continue;
    fetch.is_outdated = true;
    fetch.cancel.request_stop();
  }
  NoteChange();
}

void Fetcher::Expect(const proto::Prefetch& prefetch) {
  const std::lock_guard lock(mutex_);
  if (const auto plan = PlanOf(ShuffleId::In(prefetch))) {
    plan->Expect({prefetch.partitions().begin(), prefetch.partitions().end()});
  }
  NoteChange();
}

Gathered Fetcher::Gather(const ShuffleId& id, uint32_t partition, uint32_t maps,
                         const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<FetchPlan> plan = PlanOf(id);
  const absl::Status closed = absl::AbortedError("the runs that it reads are no longer wanted");
  if (plan == nullptr) return closed;
  const FetchPlan::Ticket ticket = plan->Demand(partition);
  std::optional<Gathered> gathered;
  may_gather_.wait(lock, stop, [&] {
    if (PlanOf(id) != plan) gathered = closed;
    if (!gathered) gathered = plan->Gather(ticket, maps);
    may_call_.notify_one();
    return gathered.has_value();
  });
  plan->Withdraw(ticket);
  return std::move(gathered).value_or(absl::AbortedError("it was stopped"));
}

void Fetcher::Forget(const ShuffleId& id, uint32_t partition) {
  const std::lock_guard lock(mutex_);
  if (const auto plan = PlanOf(id)) plan->Forget(partition);
}

void Fetcher::Retain(const ShuffleId& id, uint32_t partition) {
  const std::lock_guard lock(mutex_);
  if (const auto plan = PlanOf(id)) plan->Retain(partition);
}

proto::RunsLost Fetcher::MarkLost(const ShuffleId& id, MapLog::Position origin,
                                  const std::string& why) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<FetchPlan> plan = PlanOf(id);
  return plan == nullptr ? proto::RunsLost() : plan->MarkLost(origin, why);
}

void Fetcher::EndSilentCalls(std::chrono::milliseconds silence) {
  const std::lock_guard lock(mutex_);
  for (Fetch& fetch : fetches_) {
    if (fetch.pace.Silence(Clock::now()) > silence) fetch.cancel.request_stop();
  }
}

void Fetcher::AddSlowCalls(proto::WorkerHeartbeat& heartbeat) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  for (const Fetch& fetch : fetches_) {
    if (fetch.call.is_on_this_machine || !usual_pace_.IsSlow(fetch.pace, now)) continue;
    proto::WorkerHeartbeat::LinkTrouble& trouble = *heartbeat.add_link_troubles();
    trouble.set_worker_id(fetch.call.peer.worker_id);
    trouble.set_is_slow(true);
    trouble.set_why(fetch.pace.sent_bytes() == 0
                        ? fmt::format("no chunk in {:.1f} s",
                                      std::chrono::duration<double>(fetch.pace.Waited(now)).count())
                        : fmt::format("{:.1f} Mbit/s", 8e-6 * fetch.pace.MostBytesPerSecond(now)));
  }
}

std::shared_ptr<FetchPlan> Fetcher::PlanOf(const ShuffleId& id) const {
  const auto found = plans_.find(id);
  return found == plans_.end() ? nullptr : found->second;
}

// Jobs with an attempt that waits, and so holds a slot, come first.
bool Fetcher::StartFetch() {
  for (const bool urgent : {true, false}) {
    for (const auto& [id, plan] : plans_) {
      if (plan->has_demand() != urgent) continue;
      if (std::optional<FetchCall> call = plan->NextCall()) {
        // On loopback there is no link to spare.
        if (!call->is_on_this_machine) {
          call->request.mutable_packing()->set_credit_micros(
              static_cast<int32_t>(credits_.Of(call->peer.worker_id).balance().count()));
        }
        fetches_.emplace_front(plan, *std::move(call));
        return true;
      }
    }
  }
  return false;
}

FetchOutcome Fetcher::RunFetch(Fetch& fetch, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] { fetch.cancel.request_stop(); });
  RunReceiver receiver(fetch.call, links_);
  const ThreadClock clock;
  ThreadTime taken_at = clock.Now();
  const auto take = [&](const proto::FetchChunk& chunk) {
    const ThreadTime wait = clock.Now() - taken_at;
    std::unique_lock lock(mutex_);
    fetch.pace.NoteChunk(chunk, wait.awake(), Clock::now());
    lock.unlock();
    const bool wants_more = receiver.Take(chunk);
    taken_at = clock.Now();
    lock.lock();
    fetch.pace.NoteWaiting(Clock::now());
    return wants_more;
  };
  const absl::Status status =
      transport_(fetch.call.peer, fetch.call.request, take, fetch.cancel.get_token());
  const bool fell_silent = !status.ok() && fetch.cancel.stop_requested();
  return receiver.Finish(fell_silent ? absl::UnavailableError("it does not answer") : status);
}

void Fetcher::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (may_call_.wait(lock, stop, [&] { return !stop.stop_requested() && StartFetch(); })) {
    const auto fetch = fetches_.begin();
    may_call_.notify_one();  // There may be more to fetch, from another source.
    lock.unlock();
    const FetchOutcome outcome = RunFetch(*fetch, stop);
    lock.lock();
    if (fetch->call.request.has_packing())
      credits_.Set(fetch->call.peer.worker_id, fetch->pace.FinalCredit());
    usual_pace_.Add(fetch->pace, Clock::now());
    fetch->is_outdated ? fetch->plan->Abandon(fetch->call)
                       : fetch->plan->Finish(fetch->call, outcome);
    fetches_.erase(fetch);
    may_gather_.notify_all();
  }
}

void Fetcher::NoteChange() {
  may_call_.notify_one();
  may_gather_.notify_all();
}

}  // namespace millrace
