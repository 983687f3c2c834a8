#include "worker/shuffle/run_store.h"

#include <absl/hash/hash.h>
#include <fcntl.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <numeric>

#include "common/limits.h"

namespace millrace {
namespace {

constexpr int kLeastRunsToPack = 200;
constexpr uint64_t kMostPackedBytesForEachRun = 4 * kKiB;

absl::StatusOr<UniqueFd> OpenToWriteAt(const Path& path, uint64_t offset) {
  ASSIGN_OR_RETURN(UniqueFd fd, OpenFile(path, O_WRONLY | O_CREAT));
  if (lseek(fd.get(), static_cast<off_t>(offset), SEEK_SET) < 0) {
    return ErrnoError("write", path.native());
  }
  return fd;
}

// Returns where the copy starts.
absl::StatusOr<uint64_t> AppendCopy(const Scratch& from, Scratch& to) {
  ASSIGN_OR_RETURN(const UniqueFd source, OpenFile(from.path(), O_RDONLY));
  const uint64_t start = to.Extend(from.bytes());
  ASSIGN_OR_RETURN(const UniqueFd target, OpenToWriteAt(to.path(), start));
  for (uint64_t left = from.bytes(); left > 0;) {
    const ssize_t sent = sendfile(target.get(), source.get(), nullptr, left);
    if (sent == 0) return absl::DataLossError(from.path().native() + " has been cut short");
    if (sent < 0 && errno != EINTR) return ErrnoError("write", to.path().native());
    left -= std::max<ssize_t>(sent, 0);
  }
  return start;
}

}  // namespace

void IndexedRun::CopyTo(proto::Run& run) const {
  run.set_partition(partition);
  run.set_offset(offset);
  run.set_length(length);
  run.set_largest_block_bytes(largest_block_bytes);
}

absl::StatusOr<std::vector<uint64_t>> ShuffleRuns::Add(const std::string& attempt_id,
                                                       std::shared_ptr<Scratch> file,
                                                       uint32_t reducers,
                                                       const proto::Result& result) {
  std::error_code error;
  const uint64_t file_bytes = result.runs().empty() ? 0 : file_size(file->path(), error);
  if (error) return ErrnoError("find the map's output", file->path().native(), error.value());
  file->Extend(file_bytes);
  uint64_t start = 0;
  if (result.runs_size() >= kLeastRunsToPack &&
      file_bytes / result.runs_size() <= kMostPackedBytesForEachRun) {
    ASSIGN_OR_RETURN(start, AppendCopy(*file, *pack_));
    file = pack_;
  }

  std::vector<uint64_t> partition_bytes(reducers);
  std::vector<Reader::Line> lines(reducers);
  // Backwards, since each run goes to the front of its partition's chain.
  for (auto run = result.runs().rbegin(); run != result.runs().rend(); ++run) {
    if (run->partition() >= reducers || run->length() > file_bytes ||
        run->offset() > file_bytes - run->length()) {
      return absl::DataLossError("the map reported a run that is not in " + file->path().native());
    }
    if (run->length() == 0) continue;
    Reader::Line line = {start + run->offset(), run->length(), run->largest_block_bytes()};
    if (const Reader::Line later = lines[run->partition()]; later.length > 0) {
      line.next = lines.size();
      lines.push_back(later);
    }
    lines[run->partition()] = line;
    partition_bytes[run->partition()] += run->length();
  }

  const std::string_view bytes(reinterpret_cast<const char*>(lines.data()),
                               std::span(lines).size_bytes());
  const uint64_t offset = index_->Extend(bytes.size());
  const uint64_t first_line = offset / sizeof(Reader::Line);
  for (size_t i = 0; i < lines.size(); ++i) lines[i].checksum = lines[i].ChecksumAt(first_line + i);
  ASSIGN_OR_RETURN(const UniqueFd index, OpenToWriteAt(index_->path(), offset));
  if (!WriteAll(index.get(), bytes)) return ErrnoError("write", index_->path().native());

  const std::lock_guard lock(mutex_);
  outputs_.emplace(attempt_id, MapOutput{std::move(file), first_line, reducers});
  return partition_bytes;
}

std::vector<std::string> ShuffleRuns::Attempts() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> attempts;
  attempts.reserve(outputs_.size());
  for (const auto& [attempt_id, output] : outputs_) attempts.push_back(attempt_id);
  return attempts;
}

const ShuffleRuns::MapOutput* ShuffleRuns::FindOutput(const std::string& attempt_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = outputs_.find(attempt_id);
  return found == outputs_.end() ? nullptr : &found->second;
}

// Abseil's hash differs between processes, and no other reads this file.
uint64_t ShuffleRuns::Reader::Line::ChecksumAt(uint64_t number) const {
  return absl::HashOf(number, offset, length, largest_block_bytes, next);
}

absl::StatusOr<const Path*> ShuffleRuns::Reader::Find(const std::string& attempt_id,
                                                      std::span<const uint32_t> partitions,
                                                      std::vector<IndexedRun>& runs) {
  constexpr size_t kReadAheadLines = 64;
  runs.clear();
  lines_.clear();  // What was read ahead may have been another map's, and not yet written.
  const MapOutput* output = shuffle_ == nullptr ? nullptr : shuffle_->FindOutput(attempt_id);
  if (output == nullptr) return absl::NotFoundError("the worker does not have the map's output");
  for (const uint32_t partition : partitions) {
    if (partition >= output->reducers) return absl::NotFoundError("the map has no such partition");
    uint32_t next = partition;
    do {
      ASSIGN_OR_RETURN(const Line line, ReadLine(output->first_line + next,
                                                 partitions.size() > 1 ? kReadAheadLines : 0));
      if (line.length > 0) {
        runs.push_back({partition, line.largest_block_bytes, line.offset, line.length});
      }
      next = line.next;
    } while (next != 0);
  }
  return &output->file->path();
}

absl::StatusOr<ShuffleRuns::Reader::Line> ShuffleRuns::Reader::ReadLine(uint64_t number,
                                                                        size_t read_ahead) {
  const std::string& path = shuffle_->index_->path().native();
  if (number - first_line_ >= lines_.size()) {
    if (!index_) {
      ASSIGN_OR_RETURN(index_, OpenFile(path, O_RDONLY));
    }
    first_line_ = number;
    lines_.assign(1 + read_ahead, {});
    if (ReadFullyAt(index_.get(), reinterpret_cast<char*>(lines_.data()),
                    std::span(lines_).size_bytes(), number * sizeof(Line)) < 0) {
      return ErrnoError("read", path);
    }
  }
  const Line& line = lines_[number - first_line_];
  if (line.checksum != line.ChecksumAt(number)) return absl::DataLossError(path + " is damaged");
  return line;
}

std::shared_ptr<ShuffleRuns> RunStore::Open(const ShuffleId& id) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<ShuffleRuns>& runs = shuffles_[id];
  if (runs == nullptr) runs = std::make_shared<ShuffleRuns>(folder_);
  return runs;
}

void RunStore::CloseIf(const ShuffleFilter& is_unwanted) {
  const std::lock_guard lock(mutex_);
  std::erase_if(shuffles_, [&](const auto& entry) { return is_unwanted(entry.first); });
}

std::vector<std::string> RunStore::Attempts(const std::string& job_id) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> attempts;
  for (const auto& [id, runs] : shuffles_) {
    if (id.job_id == job_id) std::ranges::move(runs->Attempts(), std::back_inserter(attempts));
  }
  return attempts;
}

void RunStore::Discard(const ShuffleId& id, uint32_t below_partition) const {
  constexpr uint64_t kLeastFileBytes = 2 * kMiB;  // A smaller one is not worth reading its index.
  const std::shared_ptr<const ShuffleRuns> shuffle = Find(id);
  if (shuffle == nullptr) return;
  ShuffleRuns::Reader reader(shuffle);
  std::vector<uint32_t> kept;
  std::vector<IndexedRun> runs;
  for (const std::string& attempt_id : shuffle->Attempts()) {
    const ShuffleRuns::MapOutput& output = *shuffle->FindOutput(attempt_id);
    if (output.file == shuffle->pack_ || output.file->bytes() < kLeastFileBytes) continue;
    kept.resize(output.reducers - std::min(output.reducers, below_partition));
    std::iota(kept.begin(), kept.end(), below_partition);
    if (!reader.Find(attempt_id, kept, runs).ok()) continue;  // Whoever wants them will complain.
    uint64_t end = 0;
    for (const IndexedRun& run : runs) end = std::max(end, run.offset + run.length);
    output.file->Shorten(end);
  }
}

std::shared_ptr<const ShuffleRuns> RunStore::Find(const ShuffleId& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = shuffles_.find(id);
  return found == shuffles_.end() ? nullptr : found->second;
}

}  // namespace millrace
