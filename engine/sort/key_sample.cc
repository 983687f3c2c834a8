#include "engine/sort/key_sample.h"

#include "engine/sort/digest.h"
#include "engine/sort/record_stream.h"

namespace millrace {

[[gnu::flatten]] void KeySample::Add(std::string_view records) {
  ForEachRecord(records, [this](const RawRecord& record) {
    if (const uint64_t hash = DigestOf(record.key); hash < limit_) [[unlikely]] {
      Keep(hash, mr::internal::RecordBytes(record.key.size(), record.value.size()));
    }
  });
}

[[gnu::noinline]] void KeySample::Keep(uint64_t hash, size_t bytes) {
  bytes_by_hash_.try_emplace(hash, bytes);
  if (bytes_by_hash_.size() <= kMostKeys) return;
  limit_ = bytes_by_hash_.rbegin()->first;
  bytes_by_hash_.erase(limit_);
}

uint64_t KeySample::EstimateBytes() const {
  KeyHead kept_bytes = 0;
  for (const auto& [hash, bytes] : bytes_by_hash_) kept_bytes += bytes;
  return static_cast<uint64_t>(kept_bytes * UINT64_MAX / limit_);
}

}  // namespace millrace
