// A run is a series of blocks, each a header and whole records (see docs/design.md).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

// XXH3, with the best instructions that this processor has.
uint64_t BlockChecksum(std::string_view records);

struct BlockHeader {
  static constexpr uint32_t kSorted = UINT32_MAX;

  uint32_t size = 0;       // Of the records.
  uint32_t bin = kSorted;  // Of every record, in a run that is in buckets.
  uint64_t checksum = 0;

  static BlockHeader Of(std::string_view records, uint32_t bin = kSorted) {
    return {static_cast<uint32_t>(records.size()), bin, BlockChecksum(records) + bin};
  }
  bool operator==(const BlockHeader&) const = default;
};
inline constexpr size_t kBlockHeaderBytes = sizeof(BlockHeader);

struct Run {
  uint32_t partition = 0;
  uint64_t offset = 0;
  uint64_t length = 0;
  uint32_t largest_block_bytes = 0;  // With its header.
};

struct StoredRun {
  static constexpr uint32_t kOwn = UINT32_MAX;

  std::string path;
  Run run;
  uint32_t map = kOwn;  // Who is to blame if it is damaged.
};

}  // namespace millrace
