#include "engine/input/unpacker_process.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "common/system/spawn.h"
#include "engine/failure.h"

namespace millrace {

UnpackerProcess::UnpackerProcess(const StoredFile& file, const Decoding& decoding) : file_(file) {
  const proto::Piece& pinned = file.pinned();
  if (decoding.unpacker.empty()) {
    FailJob(pinned.path() +
            " must be unpacked or decoded by a worker's mr-unpack, and there is none here; give "
            "the job plain UTF-8, or run it with a newer mrctl and workers");
  }
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) FailFileAccess("make a pipe for", pinned.path());
  pipe_.Reset(ends[0]);
  const UniqueFd write_end(ends[1]);
  fcntl(pipe_.get(), F_SETPIPE_SZ, 1 << 20);  // A hint, so that the two seldom wait on each other.

  errno = Spawn({.command = {decoding.unpacker, pinned.path(), std::to_string(pinned.file_bytes()),
                             std::to_string(pinned.modified_ns()), decoding.encoding,
                             decoding.as_text ? "1" : "0", decoding.object_server,
                             std::to_string(pinned.object())},
                 .descriptors = {{STDOUT_FILENO, write_end.get()}}},
                pid_);
  if (errno != 0) FailFileAccess("run", decoding.unpacker);
}

UnpackerProcess::~UnpackerProcess() {
  kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::optional<std::string> UnpackerProcess::NextFile() {
  while (HasBytes()) ReceiveText();
  if (frame_.kind == UnpackerFrame::kEnd) return std::nullopt;
  frame_.kind = UnpackerFrame::kBytes;
  return ReceiveText();
}

size_t UnpackerProcess::Read(char* into, size_t size) {
  size_t filled = 0;
  while (filled < size && HasBytes()) {
    const auto more = static_cast<uint32_t>(std::min<size_t>(size - filled, frame_.size));
    Receive(into + filled, more);
    filled += more;
    frame_.size -= more;
  }
  return filled;
}

// Whether the current file has more bytes. If not, the current frame starts the next file or ends
// them all.
bool UnpackerProcess::HasBytes() {
  while (frame_.kind != UnpackerFrame::kFile && frame_.kind != UnpackerFrame::kEnd) {
    if (frame_.kind == UnpackerFrame::kBytes && frame_.size != 0) return true;
    std::string text = ReceiveText();
    if (frame_.kind == UnpackerFrame::kJobFailed) FailJob(text);
    if (frame_.kind == UnpackerFrame::kMachineFailed) FailMachine(text);
    if (frame_.kind == UnpackerFrame::kWarning) warnings_.push_back(std::move(text));
    Receive(&frame_, sizeof frame_);
  }
  return false;
}

void UnpackerProcess::Receive(void* into, size_t size) {
  if (std::cmp_equal(ReadFully(pipe_.get(), static_cast<char*>(into), size), size)) return;
  Fail({.message = "mr-unpack stopped while it was reading " + file_.pinned().path()});
}

std::string UnpackerProcess::ReceiveText() {
  std::string text(std::exchange(frame_.size, 0), '\0');
  Receive(text.data(), text.size());
  return text;
}

}  // namespace millrace
