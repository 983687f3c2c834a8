#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/system/fd.h"
#include "engine/sort/run.h"
#include "mr/internal/record.h"

namespace millrace {

// Keeps some files open, so that any number can be read in turn within the descriptor limit.
class OpenFiles {
 public:
  // Good until the next call. On failure gives -1, and errno says why.
  int Descriptor(const std::string& path);

 private:
  std::map<std::string, UniqueFd> open_;
};

// Reads a run block by block, and fails the attempt, blaming its map, if any is damaged.
class RunReader {
 public:
  static size_t BufferBytes(const Run& run);

  // `buffer` has BufferBytes and kSlack. It holds only the last block, so readers may share one
  // unless they are preloaded. All three must outlive this.
  RunReader(const StoredRun& stored, char* buffer, OpenFiles& files)
      : stored_(&stored), buffer_(buffer), files_(&files) {}

  // Reads runs of one block that lie end to end, as fetched ones do, with one call for many. Any
  // that this fails for are left to NextBlock, which knows whom to blame.
  // REQUIRES: none has been read from.
  static void PreloadNeighbours(std::span<RunReader> readers);

  // That of the next block, which is not checked until it is read; or none at the end. The first
  // call uses the buffer.
  std::optional<uint32_t> NextBin();
  // The records of the next block, which last until the next call; or none at the end.
  std::string_view NextBlock();
  // The record at that place in such a block.
  MR_INLINE mr::internal::RawRecord RecordAt(const char* at, const char* block_end) const {
    const mr::internal::RawRecord record = mr::internal::ReadRecord(at);
    if (record.end() > block_end) [[unlikely]] {
      FailDamaged("a record overruns its block");
    }
    return record;
  }
  [[noreturn]] void FailDamaged(std::string_view how) const;

 private:
  bool is_one_block() const;
  bool Adjoins(const RunReader& next) const;
  static void Preload(std::span<RunReader* const> neighbours);
  void ReadStart(size_t size);
  void Read(size_t size);

  const StoredRun* stored_;
  char* buffer_;
  OpenFiles* files_;
  bool preloaded_ = false;
  uint64_t read_bytes_ = 0;
  BlockHeader next_;  // Each read takes in the header that follows.
};

}  // namespace millrace
