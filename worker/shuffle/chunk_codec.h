// Compresses a fetch's chunks with zstd, each on its own.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/limits.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace millrace {

// Of a chunk's data, once unpacked. A chunk is copied several times on its way, so it should fit
// the processor's cache.
inline constexpr size_t kLargestChunkBytes = 256 * kKiB;

struct FreeZstd {
  void operator()(ZSTD_CCtx_s* context) const;
  void operator()(ZSTD_DCtx_s* context) const;
};

// Any thread may use it. Only a few compress at once, which bounds memory, and the rest wait.
class ChunkPackers {
 public:
  explicit ChunkPackers(size_t at_once) : idle_(at_once) {}

  // False if the frame would be longer than `most_bytes`.
  bool Pack(std::string_view plain, size_t most_bytes, std::string& packed);

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<std::unique_ptr<ZSTD_CCtx_s, FreeZstd>> idle_;  // Null until first used.
};

class ChunkUnpacker {
 public:
  // The result lasts until the next call. Nothing unless `packed` holds exactly `plain_bytes`, and
  // a chunk may have so many.
  std::optional<std::string_view> Unpack(std::string_view packed, size_t plain_bytes);

 private:
  std::unique_ptr<ZSTD_DCtx_s, FreeZstd> context_;
  std::string plain_;
};

}  // namespace millrace
