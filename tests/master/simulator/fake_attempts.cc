// What a simulated worker does for jobs.
#include "common/exact_sum.h"
#include "tests/master/simulator/fake_worker.h"

namespace millrace::simulator {
namespace {

void AddCounter(proto::Result& result, const char* name, int64_t value) {
  proto::Counter& counter = *result.add_counters();
  counter.set_name(name);
  counter.set_value(value);
}

int64_t TotalBefore(const proto::Task& task) {
  ExactSum sum;
  for (const proto::TotalsBefore& before : task.totals()) {
    for (const proto::Total& total : before.totals()) sum.AddSerialized(total.sum());
  }
  return sum.ToInteger().value();
}

void AddTotal(proto::Result& result, int64_t value) {
  ExactSum sum;
  sum.Add(value);
  proto::Total& total = *result.add_totals();
  total.set_name("total");
  total.set_sum(sum.Serialize());
  total.set_is_whole(true);
}

// The shape of the round that the task is for, in a job of several.
const RoundShape& ShapeOf(const JobShape& job, const proto::Task& task) {
  if (task.round() < job.before_loop.size()) return job.before_loop[task.round()];
  const size_t place = task.round() - job.before_loop.size();
  const size_t looped = job.turn.size() * (1 + std::ranges::count(task.decisions(), 'g'));
  return place < looped ? job.turn[place % job.turn.size()] : job.after_loop.at(place - looped);
}

}  // namespace

FakeWorker::OpenJob& FakeWorker::Opened(const std::string& job_id) {
  const auto job = jobs_.find(job_id);
  Require(job != jobs_.end() && job->second.opened_on_this_stream,
          "OpenJob comes first on each stream");
  return job->second;
}

void FakeWorker::ReadPage(const SharedMessage& page) {
  const proto::FinishedMaps& maps = page->finished_maps();
  OpenJob& job = Opened(maps.job_id());
  OpenShuffle& shuffle = job.shuffles[maps.shuffle()];
  shuffle.entries_read += maps.entries_size();
  if (!world_.follows_runs) return;
  job.pages.push_back(page);
  for (const Entry& entry : maps.entries()) {
    shuffle.log.resize(std::max<size_t>(shuffle.log.size(), entry.map() + 1));
    shuffle.log[entry.map()] = &entry;
  }
  Prefetch(maps.job_id(), maps.shuffle());
}

// It gets to only some of what it could, so that reducers differ in what they have.
void FakeWorker::Prefetch(const std::string& job_id, uint32_t shuffle) {
  const OpenShuffle& open = Opened(job_id).shuffles[shuffle];
  for (const uint32_t partition : open.expected) {
    for (const Entry* entry : open.log) {
      if (entry == nullptr || IsSlowFrom(WorkerAt(entry->address()))) continue;
      if (world_.timeline.Chance(20)) Fetch(job_id, shuffle, partition, *entry);
    }
  }
}

std::optional<uint64_t> FakeWorker::Fetch(const std::string& job_id, uint32_t shuffle,
                                          uint32_t partition, const Entry& entry) {
  auto& fetched = jobs_.at(job_id).shuffles.at(shuffle).fetched;
  const auto had = fetched.find({partition, entry.map()});
  if (had != fetched.end() && had->second.digest == entry.digest()) return had->second.content;
  const FakeWorker& source = WorkerAt(entry.address());
  const auto job = source.jobs_.find(job_id);
  if (!Reaches(source) || job == source.jobs_.end() || !job->second.shuffles.contains(shuffle)) {
    return std::nullopt;
  }
  const auto& held = job->second.shuffles.at(shuffle).runs;
  const auto runs = held.find(entry.attempt_id());
  if (runs == held.end() || partition < runs->second.first_partition) return std::nullopt;
  fetched[{partition, entry.map()}] = {entry.digest(), runs->second.content};
  return runs->second.content;
}

void FakeWorker::LoseRun() {
  for (auto& [id, job] : jobs_) {
    for (auto& [number, shuffle] : job.shuffles) {
      if (shuffle.runs.empty()) continue;
      const auto lost = std::next(shuffle.runs.begin(), world_.timeline.Below(shuffle.runs.size()));
      world_.referee.job(id).complained_of.insert(lost->first);
      shuffle.runs.erase(lost);
    }
  }
}

void FakeWorker::CheckOrder(const proto::StartAttempt& start, OpenJob& job) {
  const proto::Task& task = start.task();
  const JobTruth& truth = world_.referee.job(start.job_id());
  const JobShape& shape = truth.shape;
  Require(attempts_.size() < hello_.slots(), "a worker runs no more than its slots");
  Require(world_.referee.HasSeenLoss(truth) || world_.weather.storm_ends > Time() ||
              job.shuffles.size() <= shape.before_loop.size() + 3,
          "a worker holds the rounds that are needed, and not all that ran");
  if (!task.has_cut() && !task.has_map()) return;
  uint32_t samples = shape.has_graph() ? ShapeOf(shape, task).sample_tasks : shape.sample_tasks;
  if (shape.has_graph() && !ShapeOf(shape, task).sources.empty()) {
    samples = task.reducers() > 1 ? std::min(samples, task.maps()) : 0;
  }
  if (task.has_cut()) {
    return Require(std::ranges::count(task.cut().samples(), "sample") == samples,
                   "the cut task gets every sample");
  }
  Require((job.cut_shuffle == start.shuffle()) == (samples > 0),
          "a map has its round's cut points");
  Require(!start.sources().empty() || !task.map().restore_path().empty() ||
              task.map().pieces(0).offset() == task.index() * JobShape::kSplitBytes,
          "a map reads its own split");
}

void FakeWorker::Start(const SharedMessage& order) {
  const proto::StartAttempt& start = order->start();
  OpenJob& job = Opened(start.job_id());
  const Key key = {start.job_id(), start.task().attempt_id()};
  CheckOrder(start, job);
  Require(!attempts_.contains(key), "an attempt is started once");
  Running& attempt = attempts_[key];
  attempt.task = IdOf(start.task());
  attempt.order = order;
  if (start.task().has_map()) job.shuffles[start.shuffle()];
  for (int place = 0; place < start.sources_size(); ++place) {
    const proto::StartAttempt::Source& source = start.sources(place);
    const OpenShuffle& shuffle = job.shuffles[source.shuffle()];
    Require(shuffle.entries_read >= source.maps() &&
                std::ranges::count(shuffle.log, nullptr) == 0 &&
                (shuffle.log.size() == source.maps() || !world_.follows_runs),
            "a reducer starts after the whole log");
    for (const Entry* entry : shuffle.log)
      attempt.sources.emplace_back(place, source.shuffle(), entry);
  }
  attempt.started = world_.timeline.now();
  attempt.takes = slowness_ * (1ms + DrawTaskTime(key.first, attempt.task));
  if (world_.Befalls(world_.weather.stall)) attempt.takes += world_.timeline.Within(8s);
  if (Suffers(Ailment::kHung) && attempt.task.stage != StageKind::kCut) {
    attempt.hangs = true;
    attempt.takes += ails_until_ - attempt.started;
    hung_since_ = hung_since_.value_or(attempt.started);
  } else if (Suffers(Ailment::kBlind)) {
    attempt.takes = 2ms;
  }
  AwaitRuns(key.first, attempt);
  InThisLife(attempt.takes, [this, key] { End(key); });
}

Duration FakeWorker::DrawTaskTime(const std::string& job_id, TaskId task) {
  if (!world_.task_times_seed) return world_.timeline.Within(world_.task_time);
  const uint64_t name = std::hash<std::string>()(job_id + task.Name());
  return Duration(Scramble(*world_.task_times_seed + name) % world_.task_time.count());
}

// A reducer gives up at once on a source that refuses it, and waits long for one that is slow.
void FakeWorker::AwaitRuns(const std::string& job_id, Running& attempt) {
  const OpenJob& job = jobs_.at(job_id);
  for (const auto& [place, shuffle, entry] : attempt.sources) {
    const auto& fetched = job.shuffles.at(shuffle).fetched;
    const auto had = fetched.find({attempt.order->start().partition(), entry->map()});
    if (had != fetched.end() && had->second.digest == entry->digest()) continue;
    const FakeWorker& source = WorkerAt(entry->address());
    if (!Reaches(source)) {
      attempt.takes = 2ms;
      return;
    }
    if (IsSlowFrom(source)) attempt.slow_source = &source;
  }
  if (attempt.slow_source == nullptr) return;
  constexpr auto kSlowFetch = 30s;
  attempt.fetched = attempt.started + kSlowFetch;
  attempt.takes += kSlowFetch;
}

// Stopping takes a moment, in which the attempt may finish after all.
void FakeWorker::Stop(const Key& key, Running& attempt) {
  if (attempt.ended) return;
  InThisLife(world_.timeline.Within(100ms), [this, key] {
    const auto found = attempts_.find(key);
    if (found != attempts_.end()) found->second.stopped = true;
    End(key);
  });
}

void FakeWorker::End(const Key& key) {
  const auto found = attempts_.find(key);
  if (found == attempts_.end() || found->second.ended) return;
  Running& attempt = found->second;
  JobTruth& truth = world_.referee.job(key.first);
  if (!attempt.stopped && (truth.killer == attempt.task || Suffers(Ailment::kCrashes)))
    return Crash();
  proto::AttemptEnded& ended = *attempt.ended.emplace().mutable_ended();
  ended.set_job_id(key.first);
  ended.set_attempt_id(key.second);
  if (attempt.stopped || !jobs_.contains(key.first)) {
    ended.set_abandoned("stopped");
  } else if (Suffers(Ailment::kBlind) && attempt.task.stage != StageKind::kCut) {
    ++truth.task(attempt.task).machine_failures;
    ended.mutable_failure()->set_kind(proto::Failure::KIND_MACHINE);
  } else if (truth.poison == attempt.task || world_.timeline.now() < sick_until_ ||
             world_.Befalls(world_.weather.task_failure)) {
    ++truth.task(attempt.task).failures;
    ended.mutable_failure()->set_message("crashed");
    if (truth.poison == attempt.task && world_.timeline.Chance(20)) {
      truth.may_fail = true;
      ended.mutable_failure()->set_kind(proto::Failure::KIND_JOB);
    }
  } else {
    Work(key, attempt, ended);
    if (Suffers(Ailment::kWritesLocally) && truth.written.contains(key.second)) {
      truth.lost_parts.insert(key.second);
    }
  }
  Say(*attempt.ended);
}

void FakeWorker::Work(const Key& key, const Running& attempt, proto::AttemptEnded& ended) {
  const proto::Task& task = attempt.order->start().task();
  JobTruth& truth = world_.referee.job(key.first);
  if (!task.map().restore_path().empty()) return Restore(key, attempt, ended);
  const std::optional<uint64_t> read = Read(key, attempt);
  if (!read) return ended.set_abandoned("runs lost");
  proto::Result& result = *ended.mutable_result();
  switch (attempt.task.stage) {
    case StageKind::kPlan:
      *result.mutable_plan() = truth.shape.MakePlan(
          task.round(),
          task.round() == 0 || LoopGoesOn(task.decisions().size(), TotalBefore(task)));
      return;
    case StageKind::kSample:
      AddCounter(result, "records", 1);  // To be thrown away.
      return result.set_sample("sample");
    case StageKind::kCut:
      return result.set_cut_points("cut");
    case StageKind::kMap:
      return Map(key, attempt, *read, ended);
    case StageKind::kReduce:
      truth.written[key.second] = world_.follows_runs ? *read : truth.steady_content;
      return AddCounter(result, "groups", 1);
  }
}

std::optional<uint64_t> FakeWorker::Read(const Key& key, const Running& attempt) {
  JobTruth& truth = world_.referee.job(key.first);
  uint64_t read = TotalBefore(attempt.order->start().task());
  for (const auto& [place, shuffle, entry] : attempt.sources) {
    if (!jobs_.at(key.first).shuffles.contains(shuffle)) return std::nullopt;
    if (const auto content =
            Fetch(key.first, shuffle, attempt.order->start().partition(), *entry)) {
      read += Fingerprint(place, entry->map(), *content);
      continue;
    }
    proto::WorkerMessage complaint;
    proto::RunsLost& lost = *complaint.mutable_runs_lost();
    lost.set_job_id(key.first);
    lost.add_map_attempts(entry->attempt_id());
    lost.set_unreachable(!Reaches(WorkerAt(entry->address())));
    if (lost.unreachable()) {
      world_.referee.NoteLinkTrouble(entry->worker_id());
      world_.referee.NoteLinkTrouble(hello_.worker_id());
    } else {
      Require(world_.weather.storm_ends > Time() || !truth.shape.has_graph(),
              "with no faults, no run is dropped while it is needed");
      truth.complained_of.insert(entry->attempt_id());
    }
    ++truth.complaints;
    Say(std::move(complaint));
    return std::nullopt;
  }
  return read;
}

void FakeWorker::Map(const Key& key, const Running& attempt, uint64_t read,
                     proto::AttemptEnded& ended) {
  JobTruth& truth = world_.referee.job(key.first);
  const proto::Task& task = attempt.order->start().task();
  const bool has_graph = truth.shape.has_graph();
  const bool is_repeatable = has_graph && ShapeOf(truth.shape, task).is_repeatable;
  const uint64_t luck =
      truth.fickle && !is_repeatable ? world_.timeline.Below(has_graph ? 4 : 3) : 0;
  if (luck != 0) truth.lucks[key.second] = luck;
  const uint64_t content = ContentOf(attempt.task, read, luck);
  proto::Result& result = *ended.mutable_result();
  result.set_digest(is_repeatable ? 0 : content);
  result.set_record_bytes(BytesOf(content));
  AddCounter(result, "records", RecordsOf(content));
  if (has_graph) AddTotal(result, TotalOf(content, luck));
  if (task.reducers() == 0) {
    truth.written[key.second] = content;
    return;
  }
  HoldRuns(attempt, content, ended);
  if (task.map().save_path().empty() || attempt.takes < 1ms * task.map().save_after_ms()) return;
  result.set_is_saved(true);
  if (!world_.Befalls(world_.weather.copy_loss)) truth.copies[task.map().save_path()] = content;
}

void FakeWorker::Restore(const Key& key, const Running& attempt, proto::AttemptEnded& ended) {
  const auto& copies = world_.referee.job(key.first).copies;
  const auto copy = copies.find(attempt.order->start().task().map().restore_path());
  if (copy == copies.end()) return ended.mutable_failure()->set_kind(proto::Failure::KIND_MACHINE);
  ended.mutable_result()->set_is_restored(true);
  HoldRuns(attempt, copy->second, ended);
}

void FakeWorker::HoldRuns(const Running& attempt, uint64_t content, proto::AttemptEnded& ended) {
  const proto::StartAttempt& start = attempt.order->start();
  auto& shuffles = jobs_.at(start.job_id()).shuffles;
  if (shuffles.contains(start.shuffle())) {
    shuffles.at(start.shuffle()).runs[start.task().attempt_id()].content = content;
  }
  ended.add_partition_bytes(start.task().reducers());  // As FakeMaster::Hear expects.
}

}  // namespace millrace::simulator
