#include "worker/shuffle/run_receiver.h"

#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <span>

#include "common/system/crash_point.h"

namespace millrace {
namespace {

absl::Status MalformedAnswer() { return absl::DataLossError("its answer is malformed"); }

}  // namespace

RunReceiver::RunReceiver(const FetchCall& call, RunLinks& links)
    : call_(call), links_(links), batches_(call.files.size()) {
  outcome_.runs.resize(call.files.size());
}

bool RunReceiver::Take(const proto::FetchChunk& chunk) {
  std::optional<std::string_view> data = chunk.data();
  if (chunk.unpacked_bytes() > 0) data = unpacker_.Unpack(chunk.data(), chunk.unpacked_bytes());
  if (!data || !TakeHeaders(chunk) || !TakeData(*data)) {
    outcome_.source_error = MalformedAnswer();
    return false;
  }
  for (size_t file = 0; file < batches_.size(); ++file) Flush(file);
  CrashPoint("fetch");
  return outcome_.disk_error.ok() && !outcome_.cannot_link;
}

FetchOutcome RunReceiver::Finish(const absl::Status& status) {
  if (outcome_.disk_error.ok()) {
    outcome_.source_error.Update(status);
    if (!awaited_.empty()) outcome_.source_error.Update(MalformedAnswer());
  }
  return std::move(outcome_);
}

size_t RunReceiver::FileOf(const proto::Run& run) const {
  const auto& partitions = call_.request.partitions();
  return std::ranges::find(partitions, run.partition()) - partitions.begin();
}

bool RunReceiver::TakeFile(const proto::FetchChunk::File& offered) {
  if (call_.request.disk_id().empty() || offered.map_attempt() >= call_.entries.size()) {
    return false;
  }
  const std::shared_ptr<Scratch> link = links_.Link(offered.path(), offered.inode());
  if (link == nullptr) outcome_.cannot_link = true;
  for (const proto::Run& run : offered.runs()) {
    const size_t file = FileOf(run);
    if (file == call_.files.size()) return false;
    outcome_.runs[file].push_back({call_.entries[offered.map_attempt()], run.largest_block_bytes(),
                                   run.offset(), run.length(), link});
  }
  return true;
}

bool RunReceiver::TakeHeaders(const proto::FetchChunk& chunk) {
  for (const proto::FetchChunk::File& offered : chunk.files()) {
    if (!TakeFile(offered)) return false;
  }
  for (const uint32_t map_attempt : chunk.missing_map_attempts()) {
    if (map_attempt >= call_.entries.size()) return false;
    outcome_.missing.push_back(call_.entries[map_attempt]);
  }
  for (const proto::FetchChunk::Header& header : chunk.headers()) {
    const proto::Run& run = header.run();
    const size_t file = FileOf(run);
    if (file == call_.files.size() || header.map_attempt() >= call_.entries.size()) return false;
    if (run.length() == 0) continue;
    const uint64_t offset = call_.files[file]->Extend(run.length());
    outcome_.runs[file].push_back(
        {call_.entries[header.map_attempt()], run.largest_block_bytes(), offset, run.length()});
    awaited_.push_back({file, offset, run.length()});
  }
  return true;
}

bool RunReceiver::TakeData(std::string_view data) {
  while (!data.empty()) {
    if (awaited_.empty()) return false;
    Awaited& run = awaited_.front();
    const size_t size = std::min<uint64_t>(run.length, data.size());
    Batch& batch = batches_[run.file];
    if (batch.offset + batch.length != run.offset) Flush(run.file);
    if (batch.pieces.empty()) batch.offset = run.offset;
    batch.pieces.push_back({const_cast<char*>(data.data()), size});
    batch.length += size;

    data.remove_prefix(size);
    run.offset += size;
    run.length -= size;
    if (run.length == 0) awaited_.pop_front();
  }
  return true;
}

void RunReceiver::Flush(size_t file) {
  Batch& batch = batches_[file];
  if (!batch.pieces.empty() && outcome_.disk_error.ok()) outcome_.disk_error = Write(file, batch);
  batch.pieces.clear();
  batch.length = 0;
}

absl::Status RunReceiver::Write(size_t file, Batch& batch) {
  const Path& path = call_.files[file]->path();
  if (!open_ || open_file_ != file) {
    ASSIGN_OR_RETURN(open_, OpenFile(path, O_WRONLY | O_CREAT));
    open_file_ = file;
  }
  for (std::span<iovec> rest = batch.pieces; !rest.empty();) {
    const auto count = static_cast<int>(std::min<size_t>(rest.size(), IOV_MAX));
    const ssize_t result =
        pwritev(open_.get(), rest.data(), count, static_cast<off_t>(batch.offset));
    if (result < 0 && errno == EINTR) continue;
    if (result < 0) return ErrnoError("write", path.native());
    auto written = static_cast<size_t>(result);
    batch.offset += written;
    for (; !rest.empty() && written >= rest[0].iov_len; rest = rest.subspan(1)) {
      written -= rest[0].iov_len;
    }
    if (written > 0) {
      rest[0] = {static_cast<char*>(rest[0].iov_base) + written, rest[0].iov_len - written};
    }
  }
  return absl::OkStatus();
}

}  // namespace millrace
