#pragma once

#include <span>
#include <vector>

#include "engine/pages.h"
#include "engine/sort/run_reader.h"

namespace millrace {

// Reads several runs side by side, with a block of each in memory.
class RunReaders {
 public:
  static size_t MemoryFor(const Run& run) {
    return RunReader::BufferBytes(run) + sizeof(RunReader);
  }

  // `runs` must outlive this, and are all that it will read.
  explicit RunReaders(std::span<const StoredRun> runs);
  RunReaders(const RunReaders&) = delete;
  RunReaders& operator=(const RunReaders&) = delete;

  // Starts on these, and drops any that it had started on. They are numbered from 0.
  void Open(std::span<const StoredRun> some);
  // As RunReader::NextBlock.
  std::string_view NextBlock(size_t run);
  const RunReader& operator[](size_t run) const { return readers_[run]; }

  double fraction_read() const;

 private:
  OpenFiles files_;
  Pages buffers_;
  std::vector<RunReader> readers_;
  uint64_t total_bytes_ = 0;
  uint64_t read_bytes_ = 0;
};

}  // namespace millrace
