#include "worker/worker.h"

#include <set>

#include "common/log.h"
#include "common/system/random.h"
#include "worker/supervisor/process_tree.h"

namespace millrace {
namespace {

constexpr size_t kIdentityDigits = 12;
constexpr int kMapsPerHoldingsPage = 10'000;
// A task that moves says so ten times a second.
constexpr uint64_t kSuspiciousSilenceMs = 750;
// Past this, logs and counters wait, so that talkative tasks cannot hold up the worker's stream.
constexpr size_t kFullHeartbeatBytes = 256 * kKiB;

}  // namespace

Worker::Worker(const WorkerServices& services, proto::Hello hello, Prober::Probe probe)
    : services_(services), prober_(std::move(probe)), hello_(std::move(hello)) {
  hello_.set_worker_id(RandomHex(kIdentityDigits));
}

Worker::~Worker() { StartAfresh(); }

void Worker::Greet() {
  const std::lock_guard lock(mutex_);
  outbox_.clear();
  *Post().mutable_hello() = hello_;
  std::set<std::string> job_ids;
  for (const auto& [job_id, job] : jobs_) job_ids.insert(job_id);
  for (const auto& [key, slot] : slots_) job_ids.insert(key.first);
  for (const std::string& job_id : job_ids) PostHoldings(job_id);
  Post().mutable_ready();

  if (draining_since_) Post().mutable_draining();
  for (const auto& [key, slot] : slots_) {
    if (slot.ended) *Post().mutable_ended() = *slot.ended;
    if (!slot.ended) slot.attempt->news().TellAllAgain();
  }
}

std::optional<proto::WorkerMessage> Worker::NextMessage(Clock::time_point deadline,
                                                        const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!posted_.wait_until(lock, stop, deadline, [&] { return !outbox_.empty(); })) return {};
  proto::WorkerMessage message = std::move(outbox_.front());
  outbox_.pop_front();
  return message;
}

proto::WorkerMessage Worker::Heartbeat() {
  proto::WorkerMessage message;
  proto::WorkerHeartbeat& heartbeat = *message.mutable_heartbeat();
  heartbeat.set_disk_used_bytes(services_.folder.used_bytes());
  heartbeat.set_disk_free_bytes(services_.folder.FreeBytes());
  std::vector<std::string> doubtful_paths;
  size_t told_bytes = 0;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, slot] : slots_) {
      if (slot.ended) continue;
      proto::WorkerHeartbeat::Running& running = *heartbeat.add_running();
      running.set_job_id(key.first);
      running.set_attempt_id(key.second);
      slot.attempt->news().Tell(running, /*has_room=*/told_bytes < kFullHeartbeatBytes);
      told_bytes += running.ByteSizeLong();
      if (running.silent_ms() < kSuspiciousSilenceMs) continue;
      std::ranges::copy(slot.attempt->shared_paths(), std::back_inserter(doubtful_paths));
    }
  }
  mounts_.Check(std::move(doubtful_paths));
  heartbeat.set_hung_path(mounts_.HungPath());
  prober_.AddTroubles(heartbeat);
  services_.fetcher.AddSlowCalls(heartbeat);
  const uint64_t tasks_bytes = heartbeat.running().empty() ? 0 : DescendantsResidentBytes(getpid());
  heartbeat.set_memory_used_bytes(ResidentBytes(getpid()) + tasks_bytes);
  return message;
}

void Worker::Obey(proto::MasterMessage order) {
  if (order.has_probe_peers()) return prober_.Follow(order.probe_peers());
  if (order.has_drop_fetched()) {
    const proto::DropFetched& drop = order.drop_fetched();
    return services_.fetcher.Forget(ShuffleId::In(drop), drop.partition());
  }
  if (order.has_discard_runs()) {
    const proto::DiscardRuns& discard = order.discard_runs();
    return services_.runs.Discard(ShuffleId::In(discard), discard.below_partition());
  }

  const std::lock_guard lock(mutex_);
  if (order.has_finished_maps()) {
    OpenToFetch(ShuffleId::In(order.finished_maps()));
    services_.fetcher.AddMaps(order.finished_maps());
  } else if (order.has_prefetch()) {
    OpenToFetch(ShuffleId::In(order.prefetch()));
    services_.fetcher.Expect(order.prefetch());
  } else if (order.has_keep_shuffles()) {
    const auto& kept = order.keep_shuffles().shuffles();
    CloseShuffles(order.keep_shuffles().job_id(), {kept.data(), static_cast<size_t>(kept.size())});
  } else if (order.has_open_job()) {
    OpenJob(std::move(*order.mutable_open_job()));
  } else if (order.has_close_job()) {
    CloseJob(order.close_job().job_id());
  } else if (order.has_start()) {
    Start(std::move(*order.mutable_start()));
  } else if (order.has_cut_points()) {
    const auto job = jobs_.find(order.cut_points().job_id());
    if (job != jobs_.end()) job->second.cut_points = order.cut_points();
  } else if (order.has_stop()) {
    const auto slot = slots_.find({order.stop().job_id(), order.stop().attempt_id()});
    if (slot != slots_.end()) slot->second.thread.request_stop();
  } else if (order.has_acknowledge()) {
    const auto slot = slots_.find({order.acknowledge().job_id(), order.acknowledge().attempt_id()});
    if (slot != slots_.end() && slot->second.ended) slots_.erase(slot);
  }
}

void Worker::StartAfresh() {
  prober_.Follow({});
  std::map<AttemptKey, Slot> dropped;  // Their threads are joined after the lock is let go.
  const std::lock_guard lock(mutex_);
  while (!jobs_.empty()) CloseJob(std::string(jobs_.begin()->first));
  dropped.swap(slots_);
  hello_.set_worker_id(RandomHex(kIdentityDigits));
}

void Worker::Drain() {
  const std::lock_guard lock(mutex_);
  draining_since_ = Clock::now();
  Post().mutable_draining();
}

void Worker::EndSilentFetches(std::chrono::milliseconds silence) {
  services_.fetcher.EndSilentCalls(silence);
}

std::string Worker::id() const {
  const std::lock_guard lock(mutex_);
  return hello_.worker_id();
}

bool Worker::has_jobs() const {
  const std::lock_guard lock(mutex_);
  return !jobs_.empty();
}

std::optional<Worker::Clock::time_point> Worker::draining_since() const {
  const std::lock_guard lock(mutex_);
  return draining_since_;
}

proto::WorkerMessage& Worker::Post() {
  posted_.notify_one();
  return outbox_.emplace_back();
}

void Worker::PostHoldings(const std::string& job_id) {
  const auto new_page = [&] {
    proto::Holdings* page = Post().mutable_holdings();
    page->set_job_id(job_id);
    return page;
  };
  proto::Holdings* page = new_page();
  for (const auto& [key, slot] : slots_) {
    if (key.first == job_id) page->add_running_attempts(key.second);
  }
  for (std::string& attempt_id : services_.runs.Attempts(job_id)) {
    if (page->finished_map_attempts_size() == kMapsPerHoldingsPage) page = new_page();
    page->add_finished_map_attempts(std::move(attempt_id));
  }
}

void Worker::OpenJob(proto::OpenJob order) {
  const std::string job_id = order.job_id();
  if (jobs_.contains(job_id)) return;
  const auto job = std::make_shared<OpenedJob>();
  job->executable = services_.blobs.Hold(order.executable());
  for (const proto::SideFile& file : order.files()) {
    job->files.push_back(services_.blobs.Hold(file.blob()));
  }
  job->order = std::move(order);
  jobs_[job_id].opened = job;
}

void Worker::CloseJob(const std::string& job_id) {
  for (auto& [key, slot] : slots_) {
    if (key.first == job_id) slot.thread.request_stop();
  }
  CloseShuffles(job_id, {});
  jobs_.erase(job_id);
  FreeSpares();
}

void Worker::FreeSpares() {
  services_.blobs.Trim();
  services_.fetch_memories.Clear();
}

void Worker::CloseShuffles(const std::string& job_id, std::span<const uint32_t> kept) {
  const auto is_unwanted = [&](const ShuffleId& id) {
    return id.job_id == job_id && std::ranges::count(kept, id.number) == 0;
  };
  services_.fetcher.CloseIf(is_unwanted);
  services_.runs.CloseIf(is_unwanted);
}

void Worker::OpenToFetch(const ShuffleId& id) {
  if (jobs_.contains(id.job_id)) services_.fetcher.Open(id, hello_.worker_id());
}

void Worker::Start(proto::StartAttempt order) {
  proto::Task& task = *order.mutable_task();
  const auto [found, is_new] = slots_.try_emplace({order.job_id(), task.attempt_id()});
  if (!is_new) return;
  Slot& slot = found->second;
  const auto job = jobs_.find(order.job_id());
  if (job == jobs_.end()) {
    slot.ended.emplace().set_job_id(order.job_id());
    slot.ended->set_attempt_id(task.attempt_id());
    slot.ended->mutable_failure()->set_message("the worker was not told of the job");
    *Post().mutable_ended() = *slot.ended;
    return;
  }
  const proto::SetCutPoints& cuts = job->second.cut_points;
  if (task.has_map() && cuts.shuffle() == order.shuffle()) task.set_cut_points(cuts.cut_points());
  for (const auto& source : order.sources()) OpenToFetch({order.job_id(), source.shuffle()});
  slot.attempt = std::make_unique<AttemptRunner>(services_, job->second.opened, std::move(order));
  slot.thread = std::jthread([this, attempt = slot.attempt.get()](const std::stop_token& stop) {
    OnEnded(attempt->Run(stop));
  });
}

void Worker::OnEnded(AttemptRunner::Ending ending) {
  const proto::AttemptEnded& ended = ending.ended;
  if (ended.has_failure() || ending.lost) {
    const std::string& why = ending.lost ? ending.lost->why() : ended.failure().message();
    LogWarning("job {} task {} attempt {}: {}", ended.job_id(), ending.task, ended.attempt_id(),
               why.substr(0, why.find('\n')));
  }
  const std::lock_guard lock(mutex_);
  if (!jobs_.contains(ended.job_id())) FreeSpares();
  const auto slot = slots_.find({ended.job_id(), ended.attempt_id()});
  if (slot == slots_.end()) return;
  if (ending.lost) *Post().mutable_runs_lost() = *std::move(ending.lost);
  *Post().mutable_ended() = ended;
  slot->second.ended = std::move(ending.ended);
}

}  // namespace millrace
