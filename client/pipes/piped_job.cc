#include "client/pipes/piped_job.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>

#include "client/pipes/aligned_table.h"
#include "client/pipes/standard_output.h"
#include "client/process/child.h"
#include "client/report/console.h"
#include "common/limits.h"

namespace millrace {
namespace {

constexpr char kStandardInput[] = "standard input";

// Reads a pipe a chunk at a time, and gives up when `stop` does.
class PipeReader {
 public:
  PipeReader(int fd, std::string name, const std::stop_token& stop)
      : fd_(fd), name_(std::move(name)), on_stop_(stop, [this] { stopped_.write_end.Reset(); }) {}

  absl::Status Next(std::string& chunk) {
    constexpr size_t kChunkBytes = 256 * kKiB;
    chunk.resize(kChunkBytes);
    size_t filled = 0;
    while (filled < kChunkBytes && !has_ended_) {
      if (AwaitReadable({stopped_.read_end.get(), fd_}, Deadline::max()) == 0) {
        return absl::CancelledError("interrupted");
      }
      const ssize_t got = read(fd_, chunk.data() + filled, kChunkBytes - filled);
      if (got < 0 && errno != EAGAIN && errno != EINTR) return ErrnoError("read", name_);
      has_ended_ = got == 0;
      filled += static_cast<size_t>(std::max<ssize_t>(got, 0));
    }
    chunk.resize(filled);
    return absl::OkStatus();
  }

 private:
  const int fd_;
  const std::string name_;
  bool has_ended_ = false;
  Pipe stopped_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace

PipedJob::~PipedJob() {
  if (folder_.empty()) return;
  const absl::Status removed = master_.RemoveScratch(folder_);
  if (!removed.ok() && !absl::IsUnavailable(removed)) PrintError(removed);
}

absl::Status PipedJob::Prepare(JobPackage& package, const std::stop_token& stop) {
  proto::Submission& submission = package.submission;
  const bool prints = submission.settings().output().empty();
  if (!prints && package.pipes.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(folder_, master_.MakeScratch());
  submission.set_scratch(folder_);
  if (prints) submission.mutable_settings()->set_output(Path(folder_) / kScratchOutput);

  for (const int index : package.pipes) {
    std::string& input = *submission.mutable_inputs(index);
    const bool is_standard = input == "-" || input == "/dev/stdin";
    const std::string name = is_standard ? kStandardInput : input;
    // A pipe can be read only once, and may be named twice. No copy's name starts another's.
    const std::string file = fmt::format("pipe-{}-", copies_.size());
    const auto [copy, is_new] = copies_.try_emplace(name, Path(folder_) / file);
    if (is_new) {
      UniqueFd opened;
      if (!is_standard) {
        // Without O_NONBLOCK, the open would wait for a writer where Ctrl-C cannot reach it.
        ASSIGN_OR_RETURN(opened, OpenFile(input, O_RDONLY | O_NONBLOCK));
      }
      PipeReader pipe(is_standard ? STDIN_FILENO : opened.get(), name, stop);
      RETURN_IF_ERROR(
          master_.WriteScratch(folder_, file, std::bind_front(&PipeReader::Next, &pipe), stop));
    }
    input = copy->second;
  }
  return absl::OkStatus();
}

void PipedJob::RenamePipes(proto::JobStatus& job) const {
  for (const auto& [name, copy] : copies_) {
    const auto rename = [&](std::string& text) { absl::StrReplaceAll({{copy, name}}, &text); };
    rename(*job.mutable_error());
    for (std::string& warning : *job.mutable_warnings()) rename(warning);
    for (proto::BadRecord& record : *job.mutable_bad_records()) rename(*record.mutable_path());
  }
}

// Any use of a folder counts, even a reading that ends at once.
void PipedJob::KeepOutput(const std::stop_token& stop) {
  while (!AwaitStop(stop, After(std::chrono::minutes(1)))) {
    const auto end = [](const proto::ScratchChunk&) { return absl::CancelledError(); };
    master_.ReadScratchOutput(folder_, end, stop).IgnoreError();
  }
}

absl::Status PipedJob::PrintOutput(const proto::TableOutput& table, const std::stop_token& stop) {
  StandardOutput out(stop);
  AlignedTable aligned(!table.header().empty());
  const auto print = [&](std::string_view text) {
    return out.Write(table.aligned() ? aligned.Add(text) : text);
  };
  size_t header_left = 0;
  const auto print_part = [&](const proto::ScratchChunk& chunk) {
    if (!chunk.name().empty()) header_left = table.header().size();
    const size_t skipped = std::min(header_left, chunk.data().size());
    header_left -= skipped;
    return print(std::string_view(chunk.data()).substr(skipped));
  };
  absl::Status status = print(table.header());
  if (status.ok()) status = master_.ReadScratchOutput(folder_, print_part, stop);
  if (status.ok() && table.aligned()) status = out.Write(aligned.Finish());
  return out.is_closed() ? absl::OkStatus() : status;
}

}  // namespace millrace
