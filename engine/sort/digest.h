// A digest is a sum of hashes, so it depends neither on the order of what it sums nor on how that
// is divided among spills.
#pragma once

#define XXH_INLINE_ALL  // For a short record, the call costs as much as the hash.
#include <xxhash.h>

#include <cstdint>
#include <string_view>

#include "engine/sort/key_order.h"
#include "engine/sort/run.h"

namespace millrace {

// REQUIRES: kSlack.
MR_INLINE inline uint64_t DigestOf(std::string_view bytes) {
  if (bytes.size() <= sizeof(KeyHead)) {
    // The library would branch on the size, which the processor cannot predict.
    const KeyHead padded = LoadPadded(bytes.data(), bytes.size());
    return XXH3_64bits_withSeed(&padded, sizeof padded, bytes.size());
  }
  return bytes.size() <= 128 ? XXH3_64bits(bytes.data(), bytes.size()) : BlockChecksum(bytes);
}

// For records that lie end to end.
[[gnu::flatten]] inline uint64_t DigestOfRecords(std::string_view records) {
  uint64_t sum = 0;
  for (const char* at = records.begin(); at != records.end();) {
    const char* const end = ReadRecord(at).end();
    sum += DigestOf({at, end});
    at = end;
  }
  return sum;
}

}  // namespace millrace
