#include "engine/sort/run_readers.h"

#include <algorithm>

#include "common/limits.h"
#include "mr/internal/ports.h"

namespace millrace {

RunReaders::RunReaders(std::span<const StoredRun> runs, Holding holding) {
  const bool share = holding == Holding::kOneInAll;
  size_t bytes = 0;
  for (const StoredRun& stored : runs) {
    const size_t own = RunReader::BufferBytes(stored.run);
    bytes = share ? std::max(bytes, own) : bytes + own;
    total_bytes_ += stored.run.length;
  }
  buffers_ = Pages(bytes, bytes < kMiB ? Pages::Size::kSmall : Pages::Size::kHuge);
  readers_.reserve(runs.size());
  char* buffer = buffers_.data();
  for (const StoredRun& stored : runs) {
    readers_.emplace_back(stored, buffer, files_);
    if (!share) buffer += RunReader::BufferBytes(stored.run);
  }
  if (!share) RunReader::PreloadNeighbours(readers_);
}

std::string_view RunReaders::NextBlock(size_t run) {
  const std::string_view block = readers_[run].NextBlock();
  mr::internal::Pulse();
  read_bytes_ += block.size();
  return block;
}

double RunReaders::fraction_read() const {
  return static_cast<double>(read_bytes_) / static_cast<double>(total_bytes_ + 1);
}

}  // namespace millrace
