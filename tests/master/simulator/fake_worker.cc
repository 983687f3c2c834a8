// A worker's life and its stream.
#include "tests/master/simulator/fake_worker.h"

#include "common/text/text.h"

namespace millrace::simulator {

FakeWorker::FakeWorker(World& world, FakeMaster& master, uint32_t slots)
    : world_(world), master_(master) {
  hello_.set_address(std::to_string(world.workers.size()));
  hello_.set_slots(slots);
  world.workers.push_back(this);
}

void FakeWorker::Boot() {
  alive_ = true;
  Forget();
  Connect();
}

void FakeWorker::Forget() {
  hello_.set_worker_id(fmt::format("w{}-{}", hello_.address(), ++life_));
  jobs_.clear();
  attempts_.clear();
  draining_ = false;
  probed_.Clear();
}

void FakeWorker::Connect() {
  stream_ = std::make_shared<Stream>();
  stream_->worker = this;
  Greeting greeting = {hello_, {}};
  for (auto& [id, job] : jobs_) {
    job.opened_on_this_stream = false;
    proto::Holdings& page = greeting.holdings.emplace_back();
    page.set_job_id(id);
    for (const auto& [number, shuffle] : job.shuffles) {
      for (const auto& [attempt_id, runs] : shuffle.runs)
        page.add_finished_map_attempts(attempt_id);
    }
  }
  for (const auto& [key, attempt] : attempts_) {
    proto::Holdings& page = greeting.holdings.emplace_back();
    page.set_job_id(key.first);
    page.add_running_attempts(key.second);
  }
  world_.timeline.At(Arrival(stream_->last_up),
                     [this, stream = stream_, greeting = std::move(greeting)] {
                       master_.Greet(stream, greeting);
                     });
  if (draining_) Drain();
  for (const auto& [key, attempt] : attempts_) {
    if (attempt.ended) Say(*attempt.ended);
  }
}

// The master may hear of it at once, after the worker's next greeting, or never.
void FakeWorker::HangUp() {
  welcomed_ = false;
  const StreamRef stream = std::exchange(stream_, nullptr);
  if (!stream || world_.Befalls(30)) return;
  const Duration lag = world_.Befalls(50) ? world_.timeline.Within(2s) : 0s;
  world_.timeline.At(Arrival(stream->last_up) + lag,
                     [this, stream] { master_.NoteHangUp(*stream); });
}

void FakeWorker::Reconnect() {
  if (!stream_) return;
  HangUp();
  InThisLife(world_.timeline.Within(500ms), [this] { Connect(); });
}

void FakeWorker::Crash() {
  if (!std::exchange(alive_, false)) return;
  world_.timeline.Trace([&] { return hello_.worker_id() + " ends"; });
  HangUp();
  Forget();
  slowness_ = 1;
  InThisLife(world_.timeline.Within(3s), [this] { Boot(); });
}

void FakeWorker::Drain() {
  if (!alive_) return;
  if (!std::exchange(draining_, true)) InThisLife(5s, [this] { Crash(); });
  proto::WorkerMessage message;
  message.mutable_draining();
  Say(std::move(message));
}

void FakeWorker::Beat() {
  if (!welcomed_) return;
  const Time now = world_.timeline.now();
  proto::WorkerMessage message;
  proto::WorkerHeartbeat& heartbeat = *message.mutable_heartbeat();
  for (const auto& [key, attempt] : attempts_) {
    if (attempt.ended) continue;
    proto::WorkerHeartbeat::Running& running = *heartbeat.add_running();
    running.set_job_id(key.first);
    running.set_attempt_id(key.second);
    const Duration age = now - attempt.started;
    running.set_fetching(now < attempt.fetched);
    if (running.fetching()) {
      if (age > 500ms) ReportLink(attempt.slow_source->hello_.worker_id(), true, heartbeat);
    } else if (attempt.hangs) {
      running.set_silent_ms(age / 1ms);
    } else {
      running.mutable_progress()->set_fraction(1.0 * age / attempt.takes);
    }
  }
  if (Suffers(Ailment::kHung) && hung_since_ && now - *hung_since_ > 1500ms)
    heartbeat.set_hung_path("/in");
  for (const proto::ProbePeers::Peer& peer : probed_.peers()) {
    if (!Reaches(WorkerAt(peer.address()))) ReportLink(peer.worker_id(), false, heartbeat);
  }
  Say(std::move(message));
}

void FakeWorker::Afflict(Ailment ailment, Duration span) {
  world_.timeline.Trace([&] {
    return fmt::format("machine {} gets ailment {}", address(), static_cast<int>(ailment));
  });
  if (ailment == Ailment::kFreezes) CutOff(std::min<Duration>(span, 1min));
  ailment_ = ailment;
  ails_until_ = world_.timeline.now() + span;
  hung_since_.reset();
}

bool FakeWorker::Reaches(const FakeWorker& source) const {
  return &source == this ||
         (IsReachable() && source.IsReachable() && world_.timeline.now() >= world_.outage_ends &&
          !Suffers(Ailment::kFirewalled) && !source.Suffers(Ailment::kFirewalled) &&
          !source.Suffers(Ailment::kUnreachable));
}

bool FakeWorker::IsSlowFrom(const FakeWorker& source) const {
  return &source != this &&
         (source.Suffers(Ailment::kSendsSlowly) || Suffers(Ailment::kReceivesSlowly));
}

const FakeWorker& FakeWorker::WorkerAt(const std::string& address) const {
  return *world_.workers.at(*ParseDecimal<size_t>(address));
}

void FakeWorker::ReportLink(const std::string& worker_id, bool is_slow,
                            proto::WorkerHeartbeat& heartbeat) {
  world_.referee.NoteLinkTrouble(worker_id);
  world_.referee.NoteLinkTrouble(hello_.worker_id());
  proto::WorkerHeartbeat::LinkTrouble& trouble = *heartbeat.add_link_troubles();
  trouble.set_worker_id(worker_id);
  trouble.set_is_slow(is_slow);
}

Time FakeWorker::Arrival(Time& last_arrival) {
  const Duration transit = world_.timeline.Within(world_.Befalls(world_.weather.delay) ? 2s : 2ms);
  last_arrival = std::max(last_arrival, std::max(world_.timeline.now(), cut_off_until_) + transit);
  return last_arrival;
}

void FakeWorker::Say(proto::WorkerMessage message) {
  if (!stream_) return;
  if (!message.has_heartbeat() && world_.Befalls(world_.weather.duplicate)) {
    InThisLife(world_.timeline.Within(2s), [this, message] { Say(message); });
  }
  world_.timeline.At(Arrival(stream_->last_up),
                     [this, stream = stream_, message = std::move(message)]() mutable {
                       master_.Hear(*stream, std::move(message));
                     });
}

void FakeWorker::Deliver(const StreamRef& stream, SharedMessage letter) {
  world_.timeline.At(Arrival(stream->last_down), [this, stream, letter = std::move(letter)] {
    if (Uses(stream)) letter ? Obey(letter) : Reconnect();
  });
}

void FakeWorker::Obey(const SharedMessage& letter) {
  const proto::MasterMessage& order = *letter;
  if (order.welcome().given_up()) {
    if (draining_) return Crash();
    Forget();
    return Reconnect();
  }
  Require(order.has_welcome() != std::exchange(welcomed_, true), "a stream starts with Welcome");
  if (order.has_open_job()) {
    OpenJob& job = jobs_[order.open_job().job_id()];
    job.opened_on_this_stream = true;
    job.cut_shuffle.reset();
    for (auto& [number, shuffle] : job.shuffles) shuffle.entries_read = 0;
  } else if (order.has_probe_peers()) {
    probed_ = order.probe_peers();
  } else if (order.has_cut_points()) {
    Require(order.cut_points().cut_points() == "cut", "cut points are the cut task's");
    Opened(order.cut_points().job_id()).cut_shuffle = order.cut_points().shuffle();
  } else if (order.has_finished_maps()) {
    ReadPage(letter);
  } else if (order.has_prefetch()) {
    const proto::Prefetch& wanted = order.prefetch();
    Opened(wanted.job_id())
        .shuffles[wanted.shuffle()]
        .expected.assign(wanted.partitions().begin(), wanted.partitions().end());
    Prefetch(wanted.job_id(), wanted.shuffle());
  } else if (order.has_discard_runs()) {
    const proto::DiscardRuns& discard = order.discard_runs();
    for (auto& [attempt_id, runs] : Opened(discard.job_id()).shuffles[discard.shuffle()].runs) {
      runs.first_partition = std::max(runs.first_partition, discard.below_partition());
    }
  } else if (order.has_keep_shuffles()) {
    std::erase_if(Opened(order.keep_shuffles().job_id()).shuffles, [&](const auto& entry) {
      return std::ranges::count(order.keep_shuffles().shuffles(), entry.first) == 0;
    });
  } else if (order.has_drop_fetched()) {
    const proto::DropFetched& drop = order.drop_fetched();
    std::erase_if(Opened(drop.job_id()).shuffles[drop.shuffle()].fetched,
                  [&](const auto& entry) { return entry.first.first == drop.partition(); });
  } else if (order.has_start()) {
    Start(letter);
  } else if (order.has_stop()) {
    const auto attempt = attempts_.find({order.stop().job_id(), order.stop().attempt_id()});
    if (attempt != attempts_.end()) Stop(attempt->first, attempt->second);
  } else if (order.has_acknowledge()) {
    attempts_.erase({order.acknowledge().job_id(), order.acknowledge().attempt_id()});
  } else if (order.has_close_job()) {
    for (auto& [key, attempt] : attempts_) {
      if (key.first == order.close_job().job_id()) Stop(key, attempt);
    }
    jobs_.erase(order.close_job().job_id());
  } else if (order.has_dismiss()) {
    Require(draining_ && attempts_.empty(), "only a drained worker is dismissed");
    Crash();
  }
}

}  // namespace millrace::simulator
