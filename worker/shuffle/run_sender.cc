#include "worker/shuffle/run_sender.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/limits.h"
#include "common/log.h"
#include "worker/shuffle/run_links.h"

namespace millrace {
namespace {

constexpr int kMostFilesPerChunk = 64;
constexpr int kMostHeadersPerChunk = 1'024;
// Smaller runs cost less to copy than to link and open one by one.
constexpr uint64_t kLeastBytesInPlace = 32 * kKiB;

// The inode of the file, if its runs are worth reading in place and are all there.
std::optional<uint64_t> InodeToOffer(const Path& path, const std::vector<IndexedRun>& runs) {
  uint64_t bytes = 0;
  uint64_t end = 0;
  for (const IndexedRun& run : runs) {
    bytes += run.length;
    end = std::max(end, run.offset + run.length);
  }
  struct stat about = {};
  if (bytes < runs.size() * kLeastBytesInPlace || !IsMapOutputName(path) ||
      lstat(path.c_str(), &about) != 0 || std::cmp_less(about.st_size, end)) {
    return std::nullopt;
  }
  return about.st_ino;
}

// Reads runs straight into one message, which it reuses.
class ChunkFiller {
 public:
  ChunkFiller(size_t chunk_bytes, const ChunkSink& sink) : chunk_bytes_(chunk_bytes), sink_(sink) {}

  bool is_heard() const { return is_heard_; }

  // A run that cannot be read still takes up the bytes that its header promised.
  absl::Status Add(uint32_t map_attempt, const IndexedRun& run, int file, const Path& path) {
    if (chunk_.headers_size() == kMostHeadersPerChunk) Flush();
    proto::FetchChunk::Header& header = *chunk_.add_headers();
    header.set_map_attempt(map_attempt);
    run.CopyTo(*header.mutable_run());

    absl::Status status;
    std::string& data = *chunk_.mutable_data();
    for (uint64_t done = 0; done < run.length && is_heard_;) {
      const size_t size = std::min<uint64_t>(run.length - done, chunk_bytes_ - filled_);
      if (data.size() < filled_ + size) data.resize(filled_ + size);
      const ssize_t got = ReadFullyAt(file, &data[filled_], size, run.offset + done);
      if (std::cmp_not_equal(got, size)) {
        status.Update(got < 0 ? ErrnoError("read", path.native())
                              : absl::DataLossError(path.native() + " has been cut short"));
      }
      done += size;
      filled_ += size;
      if (filled_ == chunk_bytes_) Flush();
    }
    return status;
  }

  void AddFile(uint32_t map_attempt, const std::vector<IndexedRun>& runs, const Path& path,
               uint64_t inode) {
    proto::FetchChunk::File& file = *chunk_.add_files();
    file.set_map_attempt(map_attempt);
    file.set_path(path.native());
    file.set_inode(inode);
    for (const IndexedRun& run : runs) run.CopyTo(*file.add_runs());
    if (chunk_.files_size() == kMostFilesPerChunk) Flush();
  }

  void AddMissing(uint32_t map_attempt) { chunk_.add_missing_map_attempts(map_attempt); }

  void Flush() {
    chunk_.mutable_data()->resize(std::exchange(filled_, 0));
    is_heard_ = is_heard_ && (chunk_.ByteSizeLong() == 0 || sink_(chunk_));
    chunk_.clear_headers();
    chunk_.clear_files();
    chunk_.clear_other_callers();
    chunk_.clear_missing_map_attempts();
  }

 private:
  const size_t chunk_bytes_;
  const ChunkSink& sink_;
  proto::FetchChunk chunk_;
  size_t filled_ = 0;
  bool is_heard_ = true;
};

}  // namespace

void SendRuns(const RunStore& store, const proto::FetchRequest& request, size_t chunk_bytes,
              const ChunkSink& sink) {
  ShuffleRuns::Reader reader(store.Find(ShuffleId::In(request)));
  const std::span partitions(request.partitions().data(), request.partitions().size());
  ChunkFiller filler(chunk_bytes, sink);
  std::vector<IndexedRun> runs;
  UniqueFd file;
  const Path* open_path = nullptr;
  const bool shares_disk = !request.disk_id().empty() && request.disk_id() == store.disk_id();

  const auto send_map = [&](int i) -> absl::Status {
    ASSIGN_OR_RETURN(const Path* path, reader.Find(request.map_attempts(i), partitions, runs));
    if (runs.empty()) return absl::OkStatus();
    if (const auto inode = shares_disk ? InodeToOffer(*path, runs) : std::nullopt) {
      filler.AddFile(i, runs, *path, *inode);
      return absl::OkStatus();
    }
    if (path != open_path) {
      ASSIGN_OR_RETURN(file, OpenFile(*path, O_RDONLY));
      open_path = path;
    }
    for (const IndexedRun& run : runs) RETURN_IF_ERROR(filler.Add(i, run, file.get(), *path));
    return absl::OkStatus();
  };
  absl::Status first_error;
  for (int i = 0; i < request.map_attempts_size() && filler.is_heard(); ++i) {
    const absl::Status sent = send_map(i);
    if (!sent.ok()) filler.AddMissing(i);
    first_error.Update(sent);
  }
  filler.Flush();
  if (!first_error.ok() && store.Find(ShuffleId::In(request)) != nullptr) {
    LogWarning("job {}: cannot serve runs: {}", request.job_id(), Message(first_error));
  }
}

}  // namespace millrace
