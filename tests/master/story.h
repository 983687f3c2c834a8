// Tells the scheduler of one event at a time, and gives back its effects as short lines.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "master/scheduler/scheduler.h"
#include "tests/master/job_shape.h"
#include "tests/master/memory_store.h"

namespace millrace {

// Worker N is on link N and is named wN. Of the orders, only starts, stops, discards, closes and
// dismissals make a line, such as `w1 start job/map-0-1-0`; the simulator checks the others.
class Story : public testing::Test {
 protected:
  using Lines = std::vector<std::string>;

  Lines Attach(LinkId worker, uint32_t slots = 1, std::vector<proto::Holdings> holdings = {}) {
    Greeting greeting = {{}, std::move(holdings)};
    greeting.hello.set_worker_id(fmt::format("w{}", worker));
    greeting.hello.set_slots(slots);
    greeting.hello.set_host_name(hosts_[worker]);
    if (!scheduler_->Attach(worker, greeting, now_)) return {"refused"};
    return Take();
  }

  Lines Detach(LinkId worker) {
    scheduler_->Detach(worker, now_);
    return Take();
  }

  Lines Submit(const JobShape& shape) {
    shapes_[shape.id] = shape;
    const auto spec = shape.MakeSpec(now_);
    store_.AddJob(spec);
    scheduler_->Submit(spec, now_);
    return Take();
  }

  // Submits the job and finishes its plan.
  Lines Begin(const JobShape& shape) {
    Submit(shape);
    return Finish(shape.id + "/plan-0-1-0");
  }

  Lines Cancel() {
    scheduler_->Cancel("job", now_);
    return Take();
  }

  // `attempt` is JOB/ATTEMPT, and the report comes from the worker that was told to start it.
  Lines Finish(const std::string& attempt, uint64_t digest = 1, int64_t bad_records = 0) {
    proto::WorkerMessage message = Ending(attempt);
    proto::Result& result = *message.mutable_ended()->mutable_result();
    *result.mutable_plan() = shapes_.at(message.ended().job_id()).MakePlan();
    result.set_digest(digest);
    const proto::MapWork& work = tasks_[attempt].map();
    result.set_is_restored(!work.restore_path().empty());
    result.set_is_saved(!work.save_path().empty() && work.save_after_ms() == 0);
    const JobShape& shape = shapes_.at(message.ended().job_id());
    message.mutable_ended()->mutable_partition_bytes()->Resize(static_cast<int>(shape.reducers),
                                                               shape.run_bytes);
    proto::Counter& counter = *result.add_counters();
    counter.set_name("bad_records");
    counter.set_value(bad_records);
    return Hear(started_on_.at(attempt), message);
  }

  Lines Crash(const std::string& attempt, proto::Failure::Kind kind = {},
              const std::string& message_text = "boom") {
    proto::WorkerMessage message = Ending(attempt);
    message.mutable_ended()->set_crashed(true);
    message.mutable_ended()->mutable_failure()->set_message(message_text);
    message.mutable_ended()->mutable_failure()->set_kind(kind);
    return Hear(started_on_.at(attempt), message);
  }

  Lines Abandon(const std::string& attempt) {
    proto::WorkerMessage message = Ending(attempt);
    message.mutable_ended()->set_abandoned("no fault of the task");
    return Hear(started_on_.at(attempt), message);
  }

  Lines Hear(LinkId worker, const proto::WorkerMessage& message) {
    scheduler_->Hear(worker, message, now_);
    return Take();
  }

  Lines Done(CommitStep::Kind kind, const absl::Status& status = {}) {
    scheduler_->CommitStepDone("job", kind, status, now_);
    return Take();
  }

  // Time passes, in which only `heard` send heartbeats.
  Lines Wait(Duration span, const std::vector<LinkId>& heard = {1, 2, 3}) {
    now_ += span;
    for (const LinkId worker : heard) {
      proto::WorkerMessage message;
      *message.mutable_heartbeat() = heartbeats_[worker];
      for (const auto& [attempt, started_on] : started_on_) {
        if (started_on != worker) continue;
        proto::WorkerHeartbeat::Running& running = *message.mutable_heartbeat()->add_running();
        running.set_job_id(Ending(attempt).ended().job_id());
        running.set_attempt_id(Ending(attempt).ended().attempt_id());
      }
      scheduler_->Hear(worker, message, now_);
    }
    scheduler_->Tick(now_);
    return Take();
  }

  Lines Restart() {
    ++options_.incarnation;
    scheduler_.emplace(options_, store_.Load(), now_);
    return Take();
  }

  proto::JobStatus Status() const { return scheduler_->Status("job", now_).value(); }
  const proto::JobStatus& Verdict() { return store_.PhaseOf("job").verdict; }

  Lines WorkerStates() const {
    Lines states;
    for (const WorkerView& worker : scheduler_->ListWorkers()) states.emplace_back(worker.state);
    return states;
  }

  std::map<LinkId, std::string> hosts_;                  // By default, all workers share one.
  std::map<LinkId, proto::WorkerHeartbeat> heartbeats_;  // What Wait sends, less the attempts.
  std::map<std::string, proto::Task> tasks_;             // As each attempt was told.

 private:
  static proto::WorkerMessage Ending(const std::string& attempt) {
    proto::WorkerMessage message;
    message.mutable_ended()->set_job_id(attempt.substr(0, attempt.find('/')));
    message.mutable_ended()->set_attempt_id(attempt.substr(attempt.find('/') + 1));
    return message;
  }

  Lines Take() {
    const Effects effects = scheduler_->TakeEffects();
    for (const Record& record : effects.records) store_.Write(record);
    Lines lines;
    for (const auto& [link, order] : effects.orders) {
      const std::string what = order && link != 0 ? Describe(link, *order) : "";
      if (!what.empty()) lines.push_back(fmt::format("w{} {}", link, what));
    }
    for (const Removal& removal : effects.removals) lines.push_back("remove " + removal.folder);
    for (const CommitStep& step : effects.commit_steps) {
      constexpr std::array kNames = {"gather", "publish", "release"};
      lines.emplace_back(kNames.at(static_cast<size_t>(step.kind)));
      if (step.kind != CommitStep::Kind::kGather) continue;
      for (const Part& part : step.parts) lines.back() += " " + part.attempt_id;
    }
    return lines;
  }

  std::string Describe(LinkId link, const proto::MasterMessage& order) {
    if (order.has_stop()) return "stop " + order.stop().job_id() + "/" + order.stop().attempt_id();
    if (order.has_close_job()) return "close " + order.close_job().job_id();
    if (order.has_discard_runs()) {
      return fmt::format("discard below {}", order.discard_runs().below_partition());
    }
    if (order.has_dismiss()) return "dismiss";
    if (!order.has_start()) return "";
    const std::string attempt = order.start().job_id() + "/" + order.start().task().attempt_id();
    started_on_[attempt] = link;
    tasks_[attempt] = order.start().task();
    return "start " + attempt;
  }

  Time now_;
  SchedulerOptions options_;
  MemoryStore store_;
  std::optional<Scheduler> scheduler_{std::in_place, options_, SavedState(), now_};
  std::map<std::string, JobShape> shapes_;
  std::map<std::string, LinkId> started_on_;
};

}  // namespace millrace
