// What a simulated worker does for jobs.
#include "tests/master/simulator/fake_worker.h"

namespace millrace::simulator {
namespace {

void AddCounter(proto::Result& result, const char* name, int64_t value) {
  proto::Counter& counter = *result.add_counters();
  counter.set_name(name);
  counter.set_value(value);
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
  job.entries_read += maps.entries_size();
  if (!world_.follows_runs) return;
  job.pages.push_back(page);
  job.log.resize(world_.referee.job(maps.job_id()).shape.maps);
  for (const Entry& entry : maps.entries()) job.log.at(entry.map()) = &entry;
  Prefetch(maps.job_id());
}

// It gets to only some of what it could, so that reducers differ in what they have.
void FakeWorker::Prefetch(const std::string& job_id) {
  const OpenJob& job = Opened(job_id);
  for (const uint32_t partition : job.expected) {
    for (const Entry* entry : job.log) {
      if (entry == nullptr || IsSlowFrom(WorkerAt(entry->address()))) continue;
      if (world_.timeline.Chance(20)) Fetch(job_id, partition, *entry);
    }
  }
}

bool FakeWorker::Fetch(const std::string& job_id, uint32_t partition, const Entry& entry) {
  uint64_t& fetched = jobs_.at(job_id).fetched[{partition, entry.map()}];
  if (fetched == entry.digest()) return true;
  const FakeWorker& source = WorkerAt(entry.address());
  if (!Reaches(source)) return false;
  const auto job = source.jobs_.find(job_id);
  if (job == source.jobs_.end()) return false;
  const auto runs = job->second.runs.find(entry.attempt_id());
  if (runs == job->second.runs.end() || partition < runs->second) return false;
  fetched = entry.digest();
  return true;
}

void FakeWorker::LoseRun() {
  for (auto& [id, job] : jobs_) {
    if (job.runs.empty()) continue;
    const auto lost = std::next(job.runs.begin(), world_.timeline.Below(job.runs.size()));
    world_.referee.job(id).complained_of.insert(lost->first);
    job.runs.erase(lost);
  }
}

void FakeWorker::Start(const proto::StartAttempt& start) {
  const OpenJob& job = Opened(start.job_id());
  const JobShape& shape = world_.referee.job(start.job_id()).shape;
  const Key key = {start.job_id(), start.task().attempt_id()};
  Require(attempts_.size() < hello_.slots(), "a worker runs no more than its slots");
  Require(!attempts_.contains(key), "an attempt is started once");
  Running& attempt = attempts_[key];
  attempt.task = IdOf(start.task());
  if (attempt.task.stage == StageKind::kCut) {
    Require(std::ranges::count(start.task().cut().samples(), "sample") == shape.sample_tasks,
            "the cut task gets every sample");
  } else if (attempt.task.stage == StageKind::kMap) {
    Require(job.has_cut_points == (shape.sample_tasks > 0), "a map has its job's cut points");
    Require(start.task().map().pieces(0).offset() == attempt.task.index * JobShape::kSplitBytes,
            "a map reads its own split");
  } else if (attempt.task.stage == StageKind::kReduce) {
    Require(job.entries_read >= shape.maps && std::ranges::count(job.log, nullptr) == 0,
            "a reducer starts after the whole log");
    attempt.sources = job.log;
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
  for (const Entry* entry : attempt.sources) {
    const auto fetched = job.fetched.find({attempt.task.index, entry->map()});
    if (fetched != job.fetched.end() && fetched->second == entry->digest()) continue;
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
  proto::Result& result = *ended.mutable_result();
  switch (attempt.task.stage) {
    case StageKind::kPlan:
      *result.mutable_plan() = world_.referee.job(key.first).shape.MakePlan();
      return;
    case StageKind::kSample:
      AddCounter(result, "records", 1);  // To be thrown away.
      return result.set_sample("sample");
    case StageKind::kCut:
      return result.set_cut_points("cut");
    case StageKind::kMap:
      return Map(key, attempt.task.index, ended);
    case StageKind::kReduce:
      return Reduce(key, attempt, ended);
  }
}

void FakeWorker::Map(const Key& key, uint32_t map, proto::AttemptEnded& ended) {
  JobTruth& truth = world_.referee.job(key.first);
  const uint64_t digest = SteadyDigest(map) + (truth.fickle ? world_.timeline.Below(3) : 0);
  ended.mutable_result()->set_digest(digest);
  AddCounter(*ended.mutable_result(), "records", RecordsOf(digest));
  if (truth.shape.reducers == 0) {
    truth.written[key.second] = digest;
  } else {
    jobs_.at(key.first).runs.emplace(key.second, 0);
    ended.add_partition_bytes(truth.shape.run_bytes);  // FakeMaster::Hear adds the others.
  }
}

void FakeWorker::Reduce(const Key& key, const Running& attempt, proto::AttemptEnded& ended) {
  JobTruth& truth = world_.referee.job(key.first);
  proto::WorkerMessage complaint;
  uint64_t content = world_.follows_runs ? 0 : truth.steady_content;
  for (const Entry* entry : attempt.sources) {
    content += Fingerprint(entry->map(), entry->digest());
    if (Fetch(key.first, attempt.task.index, *entry)) continue;
    proto::RunsLost& lost = *complaint.mutable_runs_lost();
    lost.add_map_attempts(entry->attempt_id());
    lost.set_unreachable(!Reaches(WorkerAt(entry->address())));
    if (lost.unreachable()) {
      world_.referee.NoteLinkTrouble(entry->worker_id());
      world_.referee.NoteLinkTrouble(hello_.worker_id());
    } else {
      truth.complained_of.insert(entry->attempt_id());
    }
    break;
  }
  if (complaint.has_runs_lost()) {
    ++truth.complaints;
    complaint.mutable_runs_lost()->set_job_id(key.first);
    Say(std::move(complaint));
    return ended.set_abandoned("runs lost");
  }
  truth.written[key.second] = content;
  AddCounter(*ended.mutable_result(), "groups", 1);
}

}  // namespace millrace::simulator
