#include "master/scheduler/workers/roster.h"

#include <algorithm>

namespace millrace {
namespace {

constexpr size_t kRememberedIds = 4096;

}  // namespace

void LiveReport::Add(proto::WorkerHeartbeat::Running& news) {
  proto::Progress& told = *news.mutable_progress();
  progress.set_fraction(told.fraction() > 0 ? std::min(told.fraction(), 1.0) : 0);
  progress.set_status(told.status());
  if (!told.counters().empty()) progress.mutable_counters()->Swap(told.mutable_counters());
  log.Append(news.log());
  printed_bytes = news.printed_bytes();
}

bool Worker::IsReserved() const {
  return std::ranges::any_of(
      slots, [](const auto& taken) { return taken.second.alone_until.has_value(); });
}

uint32_t Worker::FirstFreeSlot() const {
  uint32_t number = 0;
  for (auto taken = slots.begin(); taken != slots.end() && taken->first == number; ++taken)
    ++number;
  return number;
}

std::map<uint32_t, Slot>::iterator Worker::FindSlot(std::string_view job_id,
                                                    std::string_view attempt_id) {
  return std::ranges::find_if(slots, [&](const auto& taken) {
    return taken.second.attempt_id == attempt_id && taken.second.job_id == job_id;
  });
}

Worker& Roster::Add(const proto::Hello& hello, Time now) {
  Worker& worker = workers_[++last_key_];
  worker.key = last_key_;
  worker.hello = hello;
  worker.machine = hello.host_name() + " " + hello.address().substr(0, hello.address().rfind(':'));
  worker.last_contact = now;
  by_id_[hello.worker_id()] = &worker;
  return worker;
}

void Roster::Connect(Worker& worker, LinkId link) {
  by_link_.erase(worker.link);
  worker.link = link;
  if (link != 0) by_link_[link] = &worker;
  Reindex(worker);
}

void Roster::Remove(Worker& worker) {
  Connect(worker, 0);
  if (removed_ids_.size() == kRememberedIds) removed_ids_.pop_front();
  removed_ids_.push_back(worker.hello.worker_id());
  by_id_.erase(worker.hello.worker_id());
  workers_.erase(WorkerKey{worker.key});
}

void Roster::Reindex(Worker& worker) {
  free_.erase({-worker.counted_free_slots, worker.key});
  usable_ -= worker.counted_usable ? 1 : 0;
  if (std::exchange(worker.counted_usable, worker.IsUsable()) != worker.IsUsable()) ++version_;
  worker.counted_free_slots = int64_t{worker.hello.slots()} - std::ssize(worker.slots);
  if (!worker.counted_usable) return;
  ++usable_;
  if (worker.HasFreeSlot()) free_[{-worker.counted_free_slots, worker.key}] = &worker;
}

void Roster::EndReservations(Time now) {
  for (auto& [key, worker] : workers_) {
    for (auto& [number, slot] : worker.slots) {
      if (!slot.alone_until || now < *slot.alone_until) continue;
      slot.alone_until.reset();
      Reindex(worker);
    }
  }
}

Worker* Roster::Find(WorkerKey key) {
  const auto found = workers_.find(key);
  return found == workers_.end() ? nullptr : &found->second;
}

Worker* Roster::FindById(const std::string& id) {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

Worker* Roster::FindByLink(LinkId link) {
  const auto found = by_link_.find(link);
  return found == by_link_.end() ? nullptr : found->second;
}

bool Roster::WasRemoved(const std::string& id) const {
  return std::ranges::count(removed_ids_, id) > 0;
}

}  // namespace millrace
