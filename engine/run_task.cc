#include "engine/run_task.h"

#include <exception>
#include <new>
#include <stdexcept>

#include "common/limits.h"
#include "common/text/utf8.h"
#include "engine/failure.h"
#include "engine/tasks/record_blame.h"
#include "engine/tasks/saved_runs.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

proto::Result Dispatch(const proto::Task& task, const mr::internal::Define& define,
                       Progress& progress) {
  if (!task.map().restore_path().empty()) return RestoreRuns(task.map());
  TaskContext context(task, define, progress);
  if (!task.describe().skip_checks()) CheckJob(context);
  switch (task.protocol() == kTaskProtocol ? task.work_case() : proto::Task::WORK_NOT_SET) {
    case proto::Task::kDescribe:
      RunDescribe(context);
      break;
    case proto::Task::kPlan:
      RunPlan(context);
      break;
    case proto::Task::kSample:
      RunSample(context);
      break;
    case proto::Task::kCut:
      RunCut(context);
      break;
    case proto::Task::kMap:
      RunMap(context);
      break;
    case proto::Task::kReduce:
      RunReduce(context);
      break;
    case proto::Task::WORK_NOT_SET:
      FailJob(
          "this job executable does not understand its task; build it again with the "
          "cluster's version of Millrace");
  }
  return context.TakeResult();
}

proto::Failure::Kind KindOf(TaskFailure::Blame blame) {
  if (blame == TaskFailure::Blame::kJob) return proto::Failure::KIND_JOB;
  if (blame == TaskFailure::Blame::kRun) return proto::Failure::KIND_DAMAGED_RUN;
  if (blame == TaskFailure::Blame::kMachine) return proto::Failure::KIND_MACHINE;
  if (blame == TaskFailure::Blame::kMemory) return proto::Failure::KIND_MEMORY;
  return proto::Failure::KIND_ATTEMPT;
}

// The engine's own failure stands, whatever job code made of it.
proto::Report WithFirstFailure(proto::Report report) {
  if (const std::optional<TaskFailure> failure = TakeFirstFailure()) {
    report.mutable_failure()->set_kind(KindOf(failure->blame));
    report.mutable_failure()->set_message(failure->message);
    report.mutable_failure()->set_map(failure->map);
  }
  return report;
}

}  // namespace

proto::Report RunTaskUnguarded(const proto::Task& task, const mr::internal::Define& define,
                               Progress& progress) {
  proto::Report report;
  try {
    *report.mutable_result() = Dispatch(task, define, progress);
  } catch (const TaskFailure&) {
    report.mutable_failure();
  }
  return WithFirstFailure(std::move(report));
}

proto::Report RunTask(const proto::Task& task, const mr::internal::Define& define,
                      Progress& progress) {
  proto::Report report;
  try {
    return RunTaskUnguarded(task, define, progress);
  } catch (const std::bad_alloc&) {
    report.mutable_failure()->set_message("ran out of memory; hold less, or raise --memory");
  } catch (const std::runtime_error& error) {
    // These are written for people, unlike the "stoi" of a logic error.
    report.mutable_failure()->set_message(Abridge(error.what(), 4 * kKiB));
  } catch (const std::exception& error) {
    report.mutable_failure()->set_message("job code threw: " + Abridge(error.what(), 4 * kKiB));
  } catch (...) {
    report.mutable_failure()->set_message("job code threw something that is not a std::exception");
  }
  if (const std::string record = RecordBlame::Take(); !record.empty()) {
    report.mutable_failure()->mutable_message()->append("\nthe record is " + record);
  }
  return WithFirstFailure(std::move(report));
}

}  // namespace millrace
