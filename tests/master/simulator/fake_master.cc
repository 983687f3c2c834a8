#include "tests/master/simulator/fake_master.h"

#include "tests/master/simulator/fake_worker.h"

namespace millrace::simulator {

void FakeMaster::Submit(const JobShape& shape) {
  if (!scheduler_) return world_.timeline.After(world_.beat, [this, shape] { Submit(shape); });
  world_.timeline.Trace([&] {
    return fmt::format("submit {}: {} maps, {} reducers", shape.id, shape.maps, shape.reducers);
  });
  const std::shared_ptr<const JobSpec> spec = shape.MakeSpec(now());
  world_.referee.store().AddJob(spec);
  scheduler_->Submit(spec, now());
  NoteEvent();
}

void FakeMaster::Cancel(const std::string& job_id) {
  if (!scheduler_) return world_.timeline.After(world_.beat, [this, job_id] { Cancel(job_id); });
  world_.timeline.Trace([&] { return "cancel " + job_id; });
  world_.referee.job(job_id).may_be_cancelled = true;
  scheduler_->Cancel(job_id, now());
  NoteEvent();
}

void FakeMaster::Greet(const StreamRef& stream, const Greeting& greeting) {
  if (!scheduler_) return Close(stream);
  const std::string& id = greeting.hello.worker_id();
  const LinkId link = ++last_link_;
  world_.timeline.Trace([&] { return fmt::format("{} attaches on link {}", id, link); });
  if (!scheduler_->Attach(link, greeting, now())) {
    const auto refusal = std::make_shared<proto::MasterMessage>();
    refusal->mutable_welcome()->set_given_up(true);
    return stream->worker->Deliver(stream, refusal);
  }
  stream->link = link;
  streams_[link] = stream;
  // A later greeting may have overtaken this one, which then tells less than the worker holds.
  if (!stream->worker->Uses(stream)) doubted_.push_back(id);
  NoteEvent();
}

void FakeMaster::Hear(const Stream& stream, proto::WorkerMessage message) {
  if (stream.link == 0) return;
  const bool is_heartbeat = message.has_heartbeat();
  if (!is_heartbeat) {
    world_.timeline.Trace(
        [&] { return fmt::format("link {} > {}", stream.link, message.ShortDebugString()); });
  }
  // A map's partitions are all one size, and it gives only their number. They are spelled out now,
  // as a parser would do it.
  if (message.ended().partition_bytes_size() != 0) {
    const auto reducers = static_cast<int>(message.ended().partition_bytes(0));
    message.mutable_ended()->clear_partition_bytes();
    message.mutable_ended()->mutable_partition_bytes()->Resize(
        reducers, world_.referee.job(message.ended().job_id()).shape.run_bytes);
  }
  scheduler_->Hear(stream.link, std::move(message), now());
  is_heartbeat ? void(++world_.coverage.heartbeats) : NoteEvent();
}

void FakeMaster::NoteHangUp(Stream& stream) {
  if (stream.link == 0) return;
  world_.timeline.Trace([&] { return fmt::format("link {} ends", stream.link); });
  scheduler_->Detach(stream.link, now());
  streams_.erase(std::exchange(stream.link, 0));
  NoteEvent();
}

void FakeMaster::Tick() {
  if (!scheduler_) return;
  scheduler_->Tick(now());
  for (const WorkerView& worker : scheduler_->ListWorkers()) {
    if (worker.trouble) named_addresses_.insert(worker.hello.address());
  }
  FlushSoon();
}

void FakeMaster::Crash() {
  if (!scheduler_) return;
  world_.timeline.Trace([] { return "the master dies"; });
  scheduler_.reset();
  world_.referee.NoteMasterCrash();
  while (!streams_.empty()) Close(StreamRef(streams_.begin()->second));
  const Duration pause = world_.timeline.Within(world_.timeline.Chance(80) ? 300ms : 5s);
  world_.timeline.After(pause, [this] { Start(); });
}

bool FakeMaster::IsIdle() const {
  if (!scheduler_) return false;
  return std::ranges::all_of(scheduler_->ListWorkers(),
                             [](const WorkerView& worker) { return worker.running == 0; });
}

void FakeMaster::Start() {
  world_.timeline.Trace([] { return "the master starts"; });
  scheduler_.emplace(SchedulerOptions{++incarnation_, kWorkerTimeout, 0},
                     world_.referee.store().Load(), now());
  will_flush_ = false;
  FlushSoon();
}

void FakeMaster::NoteEvent() {
  ++world_.coverage.events;
  FlushSoon();
}

// Events that come in the meantime share the write.
void FakeMaster::FlushSoon() {
  if (!scheduler_->HasEffects() || std::exchange(will_flush_, true)) return;
  InThisLife(world_.timeline.Within(world_.Befalls(world_.weather.delay) ? 300ms : 2ms),
             [this] { Flush(); });
}

void FakeMaster::Flush() {
  will_flush_ = false;
  const bool dies = world_.Befalls(world_.weather.crash_at_write);
  if (dies && world_.timeline.Chance(30)) return Crash();
  Effects effects = scheduler_->TakeEffects();
  for (const Record& record : effects.records) {
    for (const std::string& id : doubted_) world_.referee.NoteRunsInDoubt(id);
    world_.referee.Store(record);
    if (std::holds_alternative<PhaseRecord>(record)) last_job_end_ = now();
    if (const auto* lost = std::get_if<LostWorker>(&record))
      named_addresses_.insert(lost->hello.address());
  }
  for (const std::string& id : std::exchange(doubted_, {})) world_.referee.NoteRunsInDoubt(id);
  if (dies) effects.orders.resize(world_.timeline.Below(effects.orders.size() + 1));
  for (const Order& order : effects.orders) Send(order);
  if (dies) return Crash();
  for (const std::string& warning : effects.warnings)
    world_.timeline.Trace([&] { return warning; });
  for (const Removal& removal : effects.removals) world_.referee.RemoveCopies(removal);
  for (const CommitStep& step : effects.commit_steps) BeginCommitStep(step);
}

void FakeMaster::Send(const Order& order) {
  const auto stream = streams_.find(order.link);
  if (stream == streams_.end()) return;
  if (!order.message) return Close(StreamRef(stream->second));
  world_.timeline.Trace(
      [&] { return fmt::format("link {} < {}", order.link, order.message->ShortDebugString()); });
  world_.referee.CheckOrder(*order.message);
  stream->second->worker->Deliver(stream->second, order.message);
}

void FakeMaster::Close(const StreamRef& stream) {
  streams_.erase(std::exchange(stream->link, 0));
  stream->worker->Deliver(stream, nullptr);
}

// The disk changes some time before the scheduler hears of it.
void FakeMaster::BeginCommitStep(const CommitStep& step) {
  world_.referee.BeginCommitStep(step);
  InThisLife(world_.timeline.Within(100ms), [this, step] {
    if (step.kind != CommitStep::Kind::kRelease && ReportLostParts(step)) return;
    const absl::Status status =
        world_.referee.DoCommitStep(step, world_.Befalls(world_.weather.commit_failure));
    InThisLife(world_.timeline.Within(100ms), [this, id = step.job_id, kind = step.kind, status] {
      world_.timeline.Trace([&] {
        return fmt::format("step {} of {}: {}", static_cast<int>(kind), id, status.ToString());
      });
      world_.referee.job(id).has_commit_step = false;
      scheduler_->CommitStepDone(id, kind, status, now());
      NoteEvent();
    });
  });
}

bool FakeMaster::ReportLostParts(const CommitStep& step) {
  if (world_.referee.job(step.job_id).published) return false;
  std::vector<uint32_t> lost;
  for (uint32_t index = 0; index < step.parts.size(); ++index) {
    const std::string& attempt_id = step.parts[index].attempt_id;
    if (world_.Befalls(world_.weather.part_loss) ||
        world_.referee.job(step.job_id).lost_parts.contains(attempt_id)) {
      world_.referee.job(step.job_id).lost_parts.insert(attempt_id);
      lost.push_back(index);
    }
  }
  if (lost.empty()) return false;
  world_.referee.NoteFailedGather(step.job_id);
  InThisLife(world_.timeline.Within(100ms), [this, id = step.job_id, lost] {
    world_.timeline.Trace([&] { return fmt::format("{} has lost {} parts", id, lost.size()); });
    world_.referee.job(id).has_commit_step = false;
    scheduler_->PartsLost(id, lost, "a part is missing", now());
    NoteEvent();
  });
  return true;
}

}  // namespace millrace::simulator
