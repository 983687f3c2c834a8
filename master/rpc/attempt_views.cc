#include "master/rpc/attempt_views.h"

#include "proto/job_state.h"

namespace millrace {
namespace {

constexpr auto kFollowPeriod = std::chrono::milliseconds(250);

// Visits the attempts after `cursor`, and moves that past them.
absl::Status ForEachAttempt(const Master& master, const AttemptQuery& query, int64_t& cursor,
                            const std::function<absl::Status(const LoggedAttempt&)>& visit) {
  while (true) {
    ASSIGN_OR_RETURN(const std::vector<LoggedAttempt> page,
                     master.store().NextAttempts(query, cursor));
    if (page.empty()) return absl::OkStatus();
    for (const LoggedAttempt& logged : page) RETURN_IF_ERROR(visit(logged));
  }
}

// Sends each attempt's log once, or piece by piece as it grows.
class LogFollower {
 public:
  LogFollower(Master& master, const proto::JobRef& ref, const Sender<proto::AttemptLog>& send)
      : master_(master), ref_(ref), send_(send) {}

  // Unless this `is_last`, a line that is still being printed is left for the next call.
  absl::Status SendNews(bool is_last) {
    for (Unfinished& earlier : std::exchange(unfinished_, {})) {
      // In this order, since a log is stored as its live copy goes.
      const std::optional<LiveReport> live = master_.FindLiveReport(earlier.attempt);
      ASSIGN_OR_RETURN(const LoggedAttempt logged,
                       master_.store().FindAttempt(ref_.id(), earlier.attempt.id));
      RETURN_IF_ERROR(Send(logged, live, earlier.seen_bytes, is_last));
    }
    return ForEachAttempt(master_, {.job_id = ref_.id(), .with_logs = true}, cursor_,
                          [&](const LoggedAttempt& logged) {
                            if (!ref_.task().empty() && ref_.task() != logged.attempt.task.Name() &&
                                ref_.task() != logged.attempt.id) {
                              return absl::OkStatus();
                            }
                            return Send(logged, master_.FindLiveReport(logged.attempt), 0, is_last);
                          });
  }

 private:
  struct Unfinished {
    AttemptRecord attempt;
    uint64_t seen_bytes = 0;
  };

  // An attempt is worth showing if it printed something, or if it went wrong.
  absl::Status Send(const LoggedAttempt& logged, const std::optional<LiveReport>& live,
                    uint64_t seen_bytes, bool is_last) {
    const AttemptRecord& attempt = logged.attempt;
    const LogText log = live ? live->text() : logged.log;
    std::string text = log.After(seen_bytes);
    if (!is_last && (live || attempt.outcome == Outcome::kRunning)) {
      const size_t whole_lines = text.rfind('\n') + 1;
      if (whole_lines > 0) seen_bytes = log.printed_bytes - (text.size() - whole_lines);
      text.resize(whole_lines);
      unfinished_.push_back({attempt, seen_bytes});
    }
    if (text.empty() && !attempt.went_wrong()) return absl::OkStatus();
    proto::AttemptLog message;
    message.set_task(attempt.task.Name());
    message.set_attempt_id(attempt.id);
    message.set_worker_id(attempt.worker_id);
    message.set_outcome(fmt::format("{}{}{}", NameOf(attempt.outcome),
                                    attempt.why.empty() ? "" : ": ", attempt.Cause()));
    message.set_text(text);
    return send_(message);
  }

  Master& master_;
  const proto::JobRef& ref_;
  const Sender<proto::AttemptLog>& send_;
  int64_t cursor_ = 0;
  std::vector<Unfinished> unfinished_;
};

}  // namespace

absl::Status SendAttempts(Master& master, const proto::JobRef& ref,
                          const Sender<proto::AttemptStatus>& send) {
  RETURN_IF_ERROR(master.StatusWithoutUsage(ref.id()).status());
  int64_t cursor = 0;
  const AttemptQuery query = {.job_id = ref.id(), .only_running = ref.only_running()};
  return ForEachAttempt(master, query, cursor, [&](const LoggedAttempt& logged) {
    const AttemptRecord& attempt = logged.attempt;
    const bool is_running = attempt.outcome == Outcome::kRunning;
    proto::AttemptStatus status;
    status.set_id(attempt.id);
    status.set_task(attempt.task.Name());
    status.set_worker_id(attempt.worker_id);
    status.set_address(attempt.address);
    status.set_outcome(std::string(NameOf(attempt.outcome)));
    status.set_why(attempt.Cause());
    status.set_seconds(SecondsOf((is_running ? Now() : attempt.ended) - attempt.started));
    *status.mutable_usage() = logged.usage;
    if (const auto live = is_running ? master.FindLiveReport(attempt) : std::nullopt) {
      *status.mutable_progress() = live->progress;
      status.set_log(live->log.LastLines());
    }
    return send(status);
  });
}

absl::Status SendLogs(Master& master, const proto::JobRef& ref,
                      const Sender<proto::AttemptLog>& send,
                      const std::function<bool()>& is_heard) {
  LogFollower follower(master, ref, send);
  for (std::chrono::milliseconds patience{0}; is_heard(); patience = kFollowPeriod) {
    ASSIGN_OR_RETURN(const proto::JobStatus job, master.StatusWithoutUsage(ref.id(), patience));
    const bool is_last = !ref.follow() || HasEnded(job);
    RETURN_IF_ERROR(follower.SendNews(is_last));
    if (is_last) break;
  }
  return absl::OkStatus();
}

}  // namespace millrace
