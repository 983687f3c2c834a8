#include "jobs/stream/command/command.h"

#include <poll.h>
#include <sys/ioctl.h>

#include <chrono>
#include <system_error>
#include <utility>

#include "common/limits.h"
#include "jobs/stream/command/child.h"
#include "jobs/stream/command/environment.h"
#include "jobs/stream/command/line_buffer.h"
#include "jobs/stream/keys/java_text.h"

namespace millrace::stream {
namespace {

using Clock = std::chrono::steady_clock;

// How often the processes that a command leaves behind are looked at.
constexpr std::chrono::seconds kLookEvery(1);
// A leftover process that holds unread input may sleep for this many looks before it is given up.
constexpr int kIdleLooksWithInput = 10;
// Statuses must not crowd all else out of the log, so past this many, one a second is logged.
constexpr int kStatusesLoggedAtOnce = 100;
// As in Hadoop, plain standard error is a sign of life only this often.
constexpr std::chrono::seconds kErrorsCountEvery(10);
constexpr size_t kMaxErrorLineBytes = 64 * kKiB;
// How often to ask whether the command has ended, on a kernel that cannot signal it.
constexpr int kEndCheckMs = 10;

// Takes a command's standard error. It obeys the reporter: lines, and logs the others.
class ErrorLines {
 public:
  explicit ErrorLines(mr::Task& task, const Properties& properties)
      : task_(task), prefix_(properties.Text("stream.stderr.reporter.prefix", "reporter:")) {}

  void Take(std::string_view lines) {
    bool plain = false;
    ForEachLine(lines, [&](std::string_view line) {
      if (line.starts_with(prefix_) && Report(line.substr(prefix_.size()))) return;
      log_.append(line) += '\n';
      plain = true;
    });
    Flush();
    if (!plain) return;
    if (Clock::now() - counted_ < kErrorsCountEvery) return;
    counted_ = Clock::now();
    task_.Progress();
  }

  // Logs the last status, if it was passed over.
  void Finish() {
    LogStatus();
    Flush();
  }

 private:
  void Flush() {
    [[maybe_unused]] const bool logged = WriteAll(STDERR_FILENO, std::exchange(log_, ""));
  }

  void LogStatus() {
    if (status_ == logged_status_) return;
    logged_status_ = status_;
    log_.append("status: ").append(status_) += '\n';
    if (++statuses_ >= kStatusesLoggedAtOnce) next_status_ = Clock::now() + std::chrono::seconds(1);
  }

  // Obeys what follows the prefix of a reporter: line, or returns false if that is malformed.
  bool Report(std::string_view report) {
    const auto [kind, text] = Cut{.separator = ":"}.Of(report);
    if (kind == "status") {
      status_ = Trimmed(text);
      task_.Progress(status_);
      if (Clock::now() >= next_status_) LogStatus();
      return true;
    }
    // GROUP,NAME is the counter's name here.
    const auto [name, amount] = Cut{.separator = ",", .key_fields = 2}.Of(Trimmed(text));
    const std::optional<int64_t> number = ParseLong(amount);
    if (kind != "counter" || !number) return false;
    task_.CounterNamed(name).Add(*number);
    task_.Progress();
    return true;
  }

  mr::Task& task_;
  const std::string prefix_;
  Clock::time_point counted_ = Clock::now();
  std::string log_;
  std::string status_;
  std::string logged_status_;
  int statuses_ = 0;
  Clock::time_point next_status_;
};

class Pump {
 public:
  Pump(const Config& config, const Role& role, mr::Task& task, const CommandIo& io)
      : title_("the " + role.name + " (" + role.command + ")"),
        task_(task),
        io_(io),
        error_lines_(task, config.properties),
        child_(SplitWords(role.command),
               CommandEnvironment(config, task, /*is_map=*/&role != &config.reducer)) {}

  void Run(bool exit_status_matters) {
    while (!ServeUntilEvent()) {
    }
    ReadWaiting(child_.errors, &Pump::ReadErrors);
    if (exit_status_matters && !child_.failure().empty()) {
      FinishErrors();
      throw std::runtime_error(title_ + " " + child_.failure());
    }
    if (!OutputHasEnded()) AwaitLeftovers();
    ReadWaiting(child_.errors, &Pump::ReadErrors);
    FinishErrors();
    io_.take(output_.TakeAll());
  }

 private:
  // Returns whether the command has ended.
  bool ServeUntilEvent() {
    const bool may_have_ended = Serve(child_.ending.get(), child_.ending ? -1 : kEndCheckMs);
    return (may_have_ended || !child_.ending) && child_.HasEnded();
  }

  // Waits for any open pipe or for `other`, and returns whether that is readable.
  bool Serve(int other, int timeout_ms) {
    pollfd fds[] = {{child_.output.get(), POLLIN, 0},
                    {child_.errors.get(), POLLIN, 0},
                    {child_.input.get(), POLLOUT, 0},
                    {other, POLLIN, 0}};
    if (poll(fds, std::size(fds), timeout_ms) < 0) CheckErrno("wait for");
    if (fds[0].revents != 0) ReadOutput();
    if (fds[1].revents != 0) ReadErrors();
    if (fds[2].revents != 0) WriteInput();
    return fds[3].revents != 0;
  }

  void WriteInput() {
    if (unsent_.empty() && more_input_) {
      batch_.clear();
      more_input_ = io_.feed(batch_);
      unsent_ = batch_;
    }
    const ssize_t count = write(child_.input.get(), unsent_.data(), unsent_.size());
    if (count < 0) return errno == EPIPE ? child_.input.Reset() : CheckErrno("write to");
    unsent_.remove_prefix(static_cast<size_t>(count));
    input_bytes_ += static_cast<size_t>(count);
    task_.Progress();
    if (unsent_.empty() && !more_input_) child_.input.Reset();
  }

  size_t Read(UniqueFd& pipe, LineBuffer& buffer) {
    const ssize_t count = buffer.ReadFrom(pipe.get());
    if (count < 0) CheckErrno("read from");
    if (count == 0) pipe.Reset();
    return static_cast<size_t>(std::max<ssize_t>(count, 0));
  }

  size_t ReadOutput() {
    const size_t count = Read(child_.output, output_);
    output_bytes_ += count;
    io_.take(output_.TakeWholeLines());
    if (output_.held() > kMaxRecordBytes) {
      task_.Fail(title_ + " printed a line of more than 64 MiB, the most that a record may hold");
    }
    return count;
  }

  size_t ReadErrors() {
    const size_t count = Read(child_.errors, errors_);
    error_lines_.Take(errors_.TakeWholeLines());
    if (errors_.held() > kMaxErrorLineBytes) error_lines_.Take(errors_.TakeAll());
    return count;
  }

  // Reads what the pipe holds now, and does not chase a writer that goes on.
  void ReadWaiting(const UniqueFd& pipe, size_t (Pump::*read_once)()) {
    int waiting = 0;
    if (pipe && ioctl(pipe.get(), FIONREAD, &waiting) != 0) CheckErrno("read from");
    while (pipe && waiting > 0) waiting -= static_cast<int>((this->*read_once)());
  }

  void FinishErrors() {
    error_lines_.Take(errors_.TakeAll());
    error_lines_.Finish();
  }

  bool OutputHasEnded() {
    ReadWaiting(child_.output, &Pump::ReadOutput);
    if (child_.output) ReadOutput();
    return !child_.output;
  }

  void ServeUntilNextLook() {
    const Clock::time_point deadline = Clock::now() + kLookEvery;
    for (auto now = Clock::now(); child_.output && now < deadline; now = Clock::now()) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now);
      Serve(/*other=*/-1, static_cast<int>(left.count()));
    }
  }

  // The command has ended, but processes that it started still hold its output open. One that reads
  // the command's input, or a pipe that the command wrote to, is waited for as part of the command.
  // Any other is waited for while it runs, and fails the attempt if it goes on printing.
  void AwaitLeftovers() {
    uint64_t seen_input = input_bytes_;
    uint64_t seen_output = 0;
    bool were_fed = true;
    for (int looks = 0, idle_looks = 0;; ++looks, ServeUntilNextLook()) {
      if (!child_.output) return;
      const Leftovers left = child_.FindLeftovers();
      if (OutputHasEnded()) return;
      const bool fed = std::exchange(seen_input, input_bytes_) != input_bytes_ || left.in_pipeline;
      const bool printed = std::exchange(seen_output, output_bytes_) != output_bytes_;
      if (std::exchange(were_fed, fed) || fed) {
        idle_looks = 0;
      } else if (printed) {
        throw std::runtime_error(title_ + " ended while a process that it started was still " +
                                 "printing its output; make it wait for that process");
      } else if (!left.running && ++idle_looks >= (left.unread_input ? kIdleLooksWithInput : 1)) {
        if (!left.may_print) break;
        throw std::runtime_error(
            title_ + " ended and left behind an idle process that may have more to print; make " +
            "it wait for that process, or start that process with >/dev/null");
      }
      // If the task times out, this is what explains it.
      if (looks == 1) error_lines_.Take(title_ + " has ended; waiting for processes it started\n");
    }
    task_.Warn(title_ + " left behind a process that only slept, which was stopped");
  }

  void CheckErrno(const std::string& verb) const {
    if (errno == EAGAIN || errno == EINTR) return;
    throw std::system_error(errno, std::generic_category(), "cannot " + verb + " " + title_);
  }

  const std::string title_;
  mr::Task& task_;
  const CommandIo& io_;
  ErrorLines error_lines_;
  Child child_;

  std::string batch_;
  std::string_view unsent_;
  bool more_input_ = true;
  uint64_t input_bytes_ = 0;
  LineBuffer output_;
  uint64_t output_bytes_ = 0;
  LineBuffer errors_;
};

}  // namespace

// A sample is too small to judge a command by: grep may find nothing in it.
void RunCommand(const Config& config, const Role& role, mr::Task& task, const CommandIo& io) {
  Pump(config, role, task, io).Run(config.exit_status_matters && !task.info().sampling);
}

}  // namespace millrace::stream
