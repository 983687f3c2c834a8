#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace millrace {

// Estimates the bytes that some records would have if each key came once. It keeps the keys whose
// hashes are least, so the answer depends neither on their order nor on how often each came.
class KeySample {
 public:
  // Up to this many keys the answer is exact. Beyond, its standard error is 3%.
  static constexpr size_t kMostKeys = 1024;

  // REQUIRES: they lie end to end, with kSlack. Those of one key have one size.
  void Add(std::string_view records);

  uint64_t EstimateBytes() const;

 private:
  void Keep(uint64_t hash, size_t bytes);

  uint64_t limit_ = UINT64_MAX;  // Every key whose hash is less is kept.
  std::map<uint64_t, size_t> bytes_by_hash_;
};

}  // namespace millrace
