#include "engine/sort/run_reader.h"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <utility>
#include <vector>

#include "common/limits.h"
#include "engine/failure.h"
#include "mr/internal/ports.h"
#include "mr/internal/record.h"

namespace millrace {
namespace {

// Past 64 descriptors the kernel grows its table, which stalls a process with threads for many ms.
constexpr size_t kMaxOpenFiles = 48;

}  // namespace

int OpenFiles::Descriptor(const std::string& path) {
  if (const auto found = open_.find(path); found != open_.end()) return found->second.get();
  if (open_.size() == kMaxOpenFiles) open_.erase(open_.begin());
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd >= 0) open_.emplace(path, UniqueFd(fd));
  return fd;
}

size_t RunReader::BufferBytes(const Run& run) {
  return std::min<uint64_t>(run.largest_block_bytes, kMaxRecordBytes + kKiB) + kBlockHeaderBytes;
}

bool RunReader::is_one_block() const {
  return stored_->run.length <= BufferBytes(stored_->run) - kBlockHeaderBytes;
}

bool RunReader::Adjoins(const RunReader& next) const {
  return stored_->run.offset + stored_->run.length == next.stored_->run.offset &&
         stored_->path == next.stored_->path;
}

void RunReader::PreloadNeighbours(std::span<RunReader> readers) {
  std::vector<RunReader*> small;
  for (RunReader& reader : readers) {
    if (reader.is_one_block()) small.push_back(&reader);
  }
  std::ranges::sort(small, {}, [](const RunReader* reader) { return reader->stored_->run.offset; });
  for (std::span rest(small); !rest.empty();) {
    const size_t most = std::min<size_t>(rest.size(), IOV_MAX);
    size_t count = 1;
    while (count < most && rest[count - 1]->Adjoins(*rest[count])) ++count;
    if (count > 1) Preload(rest.first(count));
    rest = rest.subspan(count);
  }
}

void RunReader::Preload(std::span<RunReader* const> neighbours) {
  std::vector<iovec> buffers;
  uint64_t bytes = 0;
  for (const RunReader* reader : neighbours) {
    buffers.push_back({reader->buffer_, reader->stored_->run.length});
    bytes += reader->stored_->run.length;
  }
  const StoredRun& first = *neighbours[0]->stored_;
  const ssize_t got =
      preadv(neighbours[0]->files_->Descriptor(first.path), buffers.data(),
             static_cast<int>(buffers.size()), static_cast<off_t>(first.run.offset));
  for (RunReader* reader : neighbours) reader->preloaded_ = std::cmp_equal(got, bytes);
  mr::internal::Pulse();
}

std::optional<uint32_t> RunReader::NextBin() {
  if (read_bytes_ == stored_->run.length) return std::nullopt;
  if (read_bytes_ == 0) ReadStart(kBlockHeaderBytes);
  return next_.bin;
}

std::string_view RunReader::NextBlock() {
  const Run& run = stored_->run;
  // A run of one block, as most are in a job of many tasks, takes a single read.
  const bool whole = read_bytes_ == 0 && is_one_block();
  if (read_bytes_ == run.length) return {};

  if (read_bytes_ == 0) ReadStart(whole ? run.length : kBlockHeaderBytes);
  const BlockHeader header = next_;
  const size_t size = header.size;

  std::string_view records(buffer_, size);
  const uint64_t left = whole ? run.length - kBlockHeaderBytes : run.length - read_bytes_;
  const bool fits = whole ? size == left : size == left || size + kBlockHeaderBytes < left;
  if (size == 0 || !fits || size + kBlockHeaderBytes > BufferBytes(run)) {
    FailDamaged("a block's size is wrong");
  }
  if (whole) {
    records = {buffer_ + kBlockHeaderBytes, size};
  } else {
    Read(std::min<uint64_t>(size + kBlockHeaderBytes, left));
    next_ = mr::internal::Load<BlockHeader>(buffer_ + size);
  }
  if (BlockHeader::Of(records, header.bin) != header) FailDamaged("a block's checksum is wrong");
  return records;
}

void RunReader::ReadStart(size_t size) {
  if (stored_->run.length <= kBlockHeaderBytes) FailDamaged("it is cut short");
  Read(size);
  next_ = mr::internal::Load<BlockHeader>(buffer_);
}

void RunReader::Read(size_t size) {
  const uint64_t offset = stored_->run.offset + std::exchange(read_bytes_, read_bytes_ + size);
  if (preloaded_) return;
  const int fd = files_->Descriptor(stored_->path);
  if (fd < 0 && errno != ENOENT && errno != EIO) FailFileAccess("open", stored_->path);
  const ssize_t got = fd < 0 ? -1 : ReadFullyAt(fd, buffer_, size, offset);
  if (got < 0) FailDamaged(std::strerror(errno));
  if (static_cast<size_t>(got) < size) FailDamaged("it is cut short");
}

void RunReader::FailDamaged(std::string_view how) const {
  const bool own = stored_->map == StoredRun::kOwn;
  Fail({own ? TaskFailure::Blame::kMachine : TaskFailure::Blame::kRun,
        "the run at byte " + std::to_string(stored_->run.offset) + " of " + stored_->path +
            " is damaged: " + std::string(how),
        own ? 0 : stored_->map});
}

}  // namespace millrace
