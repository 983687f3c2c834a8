#include "master/web/api.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "common/log.h"
#include "common/text/json.h"
#include "master/web/parts.h"
#include "proto/round_json.h"
#include "proto/usage_json.h"

namespace millrace {
namespace {

constexpr int64_t kEndedJobsListed = 25;
constexpr size_t kAttemptsPerAnswer = 2048;
constexpr size_t kPartsPerAnswer = 12;

// Users' bytes as a JSON string in which control characters and malformed bytes can be seen.
std::string Shown(std::string_view bytes) { return JsonString(PrintableLines(bytes)); }

template <class Number>
std::string Plain(Number value) {
  return fmt::format("{}", value);
}

std::string QueryText(const HttpRequest& request, const std::string& name) {
  const auto found = request.query.find(name);
  return found == request.query.end() ? "" : found->second;
}

absl::StatusOr<int64_t> QueryCount(const HttpRequest& request, const std::string& name,
                                   int64_t if_absent) {
  if (!request.query.contains(name)) return if_absent;
  const auto count = ParseDecimal<int64_t>(QueryText(request, name));
  if (count && *count >= 0) return *count;
  return absl::InvalidArgumentError(name + " must be a whole number");
}

// The value is a string, as JavaScript would round a large number.
std::string CounterJson(const proto::Counter& counter) {
  return JsonObject(
      {{"name", Shown(counter.name())}, {"value", JsonString(Plain(counter.value()))}});
}

JsonMembers Outline(const proto::JobStatus& job) {
  const std::string state = proto::JobState_Name(job.state());
  return {{"id", JsonString(job.id())},
          {"name", Shown(job.name())},
          {"state", JsonString(absl::AsciiStrToLower(state.substr(state.rfind('_') + 1)))},
          {"submitted_unix_ms", Plain(job.submitted_unix_ms())},
          {"seconds", Plain(job.seconds())},
          {"maps", CountJson(job.maps())},
          {"reduces", CountJson(job.reduces())},
          {"waiting_for", Shown(job.waiting_for())}};
}

absl::StatusOr<std::string> JobsJson(Master& master, const HttpRequest& request) {
  ASSIGN_OR_RETURN(int64_t ended_left, QueryCount(request, "ended", kEndedJobsListed));
  ASSIGN_OR_RETURN(std::vector<std::string> ids, master.store().JobIds());
  const std::vector<std::string> live = master.LiveJobIds();
  std::ranges::reverse(ids);
  std::vector<std::string> jobs;
  for (const std::string& id : ids) {
    if (!std::ranges::binary_search(live, id) && ended_left-- <= 0) continue;
    const absl::StatusOr<proto::JobStatus> job = master.Status(id);
    if (absl::IsNotFound(job.status())) continue;
    RETURN_IF_ERROR(job.status());
    jobs.push_back(JsonObject(Outline(*job)));
  }
  return JsonObject({{"jobs", JsonArray(jobs)}, {"more", Plain(ended_left < 0)}});
}

absl::StatusOr<std::string> WorkersJson(Master& master) {
  ASSIGN_OR_RETURN(const std::vector<WorkerView> workers, master.ListWorkersWithLost());
  const Time now = Now();
  return JsonArray(workers, [&](const WorkerView& worker) {
    return JsonObject(
        {{"id", Shown(worker.hello.worker_id())},
         {"host", Shown(worker.hello.host_name())},
         {"address", Shown(worker.hello.address())},
         {"state", JsonString(worker.state)},
         {"trouble", Shown(worker.trouble ? worker.trouble->why : "")},
         {"trouble_unix_ms", Plain(worker.trouble ? UnixMillisOf(worker.trouble->time) : 0)},
         {"slots", Plain(worker.hello.slots())},
         {"running", Plain(worker.running)},
         {"memory_bytes", Plain(worker.hello.memory_bytes())},
         {"memory_used_bytes", Plain(worker.figures.memory_used_bytes())},
         {"disk_used_bytes", Plain(worker.figures.disk_used_bytes())},
         {"disk_free_bytes", Plain(worker.figures.disk_free_bytes())},
         {"silent_seconds", Plain(SecondsOf(now - worker.last_contact))}});
  });
}

absl::StatusOr<std::string> JobJson(const Master& master, const proto::JobStatus& job) {
  ASSIGN_OR_RETURN(const std::vector<uint64_t> partitions, master.store().PartitionBytes(job.id()));
  const auto param_json = [](const proto::Param& param) {
    return JsonObject({{"name", Shown(param.name())}, {"value", Shown(param.value())}});
  };
  const auto bad_record_json = [](const proto::BadRecord& record) {
    return JsonObject({{"path", Shown(record.path())},
                       {"line", Plain(record.line())},
                       {"text", Shown(record.text())},
                       {"why", Shown(record.why())}});
  };
  const auto round_json = [](const proto::RoundStatus& round) { return RoundJson(round, Shown); };
  JsonMembers members = Outline(job);
  members.insert(members.end(), {{"output", Shown(job.output())},
                                 {"error", Shown(job.error())},
                                 {"warnings", JsonArray(job.warnings(), Shown)},
                                 {"bad_records", JsonArray(job.bad_records(), bad_record_json)},
                                 {"counters", JsonArray(job.counters(), CounterJson)},
                                 {"inputs", JsonArray(job.inputs(), Shown)},
                                 {"input_files", Plain(job.input_files())},
                                 {"input_bytes", Plain(job.input_bytes())},
                                 {"params", JsonArray(job.params(), param_json)},
                                 {"submitter", Shown(job.submitter())},
                                 {"priority", Plain(job.priority())},
                                 {"usage", UsageJson(job.usage())},
                                 {"rounds", JsonArray(job.rounds(), round_json)},
                                 {"totals", JsonArray(job.totals(), param_json)},
                                 {"partition_bytes", JsonArray(partitions, Plain<uint64_t>)}});
  return JsonObject(members);
}

// Formatted at one go, since a job may have very many. Times are seconds since the submission.
std::string AttemptJson(const LoggedAttempt& logged, Time submitted) {
  const AttemptRecord& attempt = logged.attempt;
  const bool running = attempt.outcome == Outcome::kRunning;
  return fmt::format(
      R"({{"id":"{}","task":"{}","number":{},"worker":{},"address":{},"slot":{},"backup":{},)"
      R"("start":{},"end":{},"outcome":"{}","why":{},"has_log":{},"usage":{}}})",
      attempt.id, attempt.task.Name(), attempt.number, Shown(attempt.worker_id),
      Shown(attempt.address), attempt.slot, attempt.backup, SecondsOf(attempt.started - submitted),
      running ? "null" : Plain(SecondsOf(attempt.ended - submitted)), NameOf(attempt.outcome),
      Shown(attempt.Cause()), logged.has_log, UsageJson(logged.usage));
}

// A full answer always covers the same attempts, so the page asks again only while one of them
// runs.
absl::StatusOr<std::string> AttemptsJson(const Master& master, const proto::JobStatus& job,
                                         const HttpRequest& request) {
  ASSIGN_OR_RETURN(int64_t cursor, QueryCount(request, "after", 0));
  const Time submitted(std::chrono::milliseconds(job.submitted_unix_ms()));
  std::vector<std::string> attempts;
  while (attempts.size() < kAttemptsPerAnswer) {
    ASSIGN_OR_RETURN(const std::vector<LoggedAttempt> page,
                     master.store().NextAttempts({job.id()}, cursor));
    for (const LoggedAttempt& logged : page) attempts.push_back(AttemptJson(logged, submitted));
    if (page.size() < JobStore::kAttemptsPerPage) break;
  }
  return JsonObject({{"attempts", JsonArray(attempts)},
                     {"next", attempts.size() < kAttemptsPerAnswer ? "null" : Plain(cursor)}});
}

// With the progress that a running attempt has told of.
absl::StatusOr<std::string> LogJson(Master& master, const proto::JobStatus& job,
                                    const std::string& attempt_id) {
  ASSIGN_OR_RETURN(const LoggedAttempt logged, master.store().FindAttempt(job.id(), attempt_id));
  const std::optional<LiveReport> live = master.FindLiveReport(logged.attempt);
  const proto::Progress& progress = live ? live->progress : proto::Progress::default_instance();
  return JsonObject({{"text", Shown(live ? live->log.Text() : logged.log.text)},
                     {"status", Shown(progress.status())},
                     {"counters", JsonArray(progress.counters(), CounterJson)}});
}

// Fails if a later job has put its own files where this one's were.
absl::Status CheckNotReplaced(const JobStore& store, const proto::JobStatus& job) {
  ASSIGN_OR_RETURN(const std::vector<std::string> ids, store.JobIds());
  for (auto id = ids.rbegin(); id != ids.rend() && *id != job.id(); ++id) {
    ASSIGN_OR_RETURN(const std::optional<proto::JobStatus> later, store.FindEnded(*id));
    if (later && later->state() == proto::JOB_STATE_SUCCEEDED && later->output() == job.output()) {
      return absl::FailedPreconditionError(fmt::format("job {} has replaced this output", *id));
    }
  }
  return absl::OkStatus();
}

std::string PartJson(const Path& output, const std::string& name) {
  const absl::StatusOr<PartHead> head = ReadPartHead(output / name);
  if (!head.ok()) {
    return JsonObject({{"name", Shown(name)}, {"error", Shown(Message(head.status()))}});
  }
  return JsonObject({{"name", Shown(name)},
                     {"bytes", Plain(head->file_bytes)},
                     {"rows", JsonArray(head->rows, Shown)},
                     {"more", Plain(head->more)}});
}

absl::StatusOr<std::string> PartsJson(const Master& master, const proto::JobStatus& job,
                                      const HttpRequest& request) {
  ASSIGN_OR_RETURN(const size_t first, QueryCount(request, "from", 0));
  if (job.state() != proto::JOB_STATE_SUCCEEDED) {
    return absl::FailedPreconditionError("only a job that has succeeded has output");
  }
  RETURN_IF_ERROR(CheckNotReplaced(master.store(), job));
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListParts(job.output()));
  std::vector<std::string> parts;
  for (size_t i = first; i < std::min(names.size(), first + kPartsPerAnswer); ++i) {
    parts.push_back(PartJson(job.output(), names[i]));
  }
  return JsonObject({{"total", Plain(names.size())}, {"parts", JsonArray(parts)}});
}

}  // namespace

absl::StatusOr<std::string> AnswerApi(Master& master, const std::string& route,
                                      const HttpRequest& request) {
  const absl::Status unknown =
      absl::NotFoundError(fmt::format("there is no {} {}", request.method, request.path));
  const std::vector<std::string> steps = absl::StrSplit(route, absl::MaxSplits('/', 2));
  const std::string view = steps.size() == 3 ? steps[2] : "";
  if (request.method != (view == "cancel" ? "POST" : "GET")) return unknown;
  if (route == "jobs") return JobsJson(master, request);
  if (route == "workers") return WorkersJson(master);
  if (steps.size() < 2 || steps[0] != "jobs") return unknown;

  ASSIGN_OR_RETURN(const proto::JobStatus job, master.Status(steps[1]));
  if (view.empty()) return JobJson(master, job);
  if (view == "attempts") return AttemptsJson(master, job, request);
  if (view == "parts") return PartsJson(master, job, request);
  if (view == "log") return LogJson(master, job, QueryText(request, "attempt"));
  if (view != "cancel") return unknown;
  LogInfo("job {}: asked over HTTP to cancel it", job.id());
  master.Cancel(job.id());
  return JsonObject({});
}

}  // namespace millrace
