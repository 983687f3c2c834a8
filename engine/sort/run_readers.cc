#include "engine/sort/run_readers.h"

#include "common/limits.h"
#include "mr/internal/ports.h"

namespace millrace {

RunReaders::RunReaders(std::span<const StoredRun> runs) {
  for (const StoredRun& stored : runs) total_bytes_ += stored.run.length;
}

void RunReaders::Open(std::span<const StoredRun> some) {
  size_t bytes = 0;
  for (const StoredRun& stored : some) bytes += RunReader::BufferBytes(stored.run);
  buffers_ = Pages(bytes, bytes < kMiB ? Pages::Size::kSmall : Pages::Size::kHuge);
  readers_.clear();
  readers_.reserve(some.size());
  char* buffer = buffers_.data();
  for (const StoredRun& stored : some) {
    readers_.emplace_back(stored, buffer, files_);
    buffer += RunReader::BufferBytes(stored.run);
  }
  RunReader::PreloadNeighbours(readers_);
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
