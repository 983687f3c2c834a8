#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/pages.h"
#include "engine/sort/run_reader.h"

namespace millrace {

// Reads several runs side by side.
class RunReaders {
 public:
  // How many blocks are in memory.
  enum class Holding { kOneOfEach, kOneInAll };

  static size_t MemoryFor(const Run& run) {
    return RunReader::BufferBytes(run) + sizeof(RunReader);
  }

  // `runs` must outlive this, and are numbered from 0.
  RunReaders(std::span<const StoredRun> runs, Holding holding);
  RunReaders(const RunReaders&) = delete;
  RunReaders& operator=(const RunReaders&) = delete;

  // These are as those of a RunReader.
  std::optional<uint32_t> NextBin(size_t run) { return readers_[run].NextBin(); }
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
