#pragma once

#define XXH_INLINE_ALL  // For a short key, the call costs as much as the hash.
#include <xxhash.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/sort/key_order.h"

namespace millrace {

// Which reducer gets a key: by its hash or by job code, a record at a time; or by cut points,
// which are only looked for in records that are already sorted.
class Partitioner {
 public:
  // `cut_points` are records, one fewer than `count` at most, as ChooseCutPoints gives them.
  Partitioner(const Round& round, uint32_t count, std::string_view cut_points = {});

  uint32_t count() const { return count_; }
  bool by_record() const { return count_ > 1 && !round_.partition_by_range; }
  // How many bytes a record's partition takes in its sort entry.
  size_t entry_bytes() const { return !by_record() ? 0 : count_ <= 256 ? 1 : 2; }

  // REQUIRES: by_record().
  MR_INLINE uint32_t Of(std::string_view key) const {
    if (round_.partition) return ByJobCode(key);
    return HashBelow(count_, key);
  }

  // In a round that has buckets, more bits of the hash divide each partition into them. A bucket is
  // one bin, or under ReduceBuckets two: of the records that lead, and of the rest. Bins are
  // numbered through all the partitions, from those of the first.
  uint32_t bins_each() const { return buckets_each_ << bin_bits_; }
  uint32_t all_bins() const { return count_ * bins_each(); }
  uint32_t BucketOfBin(uint32_t bin) const { return bin >> bin_bits_; }
  MR_INLINE uint32_t BinOf(std::string_view key) const {
    const uint32_t bucket = !round_.partition || count_ == 1
                                ? HashBelow(count_ * buckets_each_, key)
                                : ByJobCode(key) * buckets_each_ + HashBelow(buckets_each_, key);
    return bin_bits_ == 0 ? bucket : 2 * bucket + (round_.leads_bucket(key) ? 0 : 1);
  }

  // Calls `use(bin_of)` with BinOf, or with a quicker equal of it if the whole key is hashed.
  template <class Use>
  MR_INLINE void WithBinOf(Use use) const {
    if (round_.partition || round_.partition_by || round_.group_by || bin_bits_ != 0) {
      return use([this](std::string_view key) { return BinOf(key); });
    }
    use([bins = all_bins()](std::string_view key) { return Below(bins, key); });
  }

  // Whether `key` belongs in `partition` or an earlier one. REQUIRES: !by_record(), and kSlack.
  bool WithinRange(std::string_view key, uint32_t partition) const;
  // In place of that, for a round whose cuts may fall within groups.
  bool splits_groups() const { return round_.splits_groups; }
  std::span<const char* const> cuts() const { return cuts_; }

  // The leading bytes of `key` that decide its partition.
  MR_INLINE std::string_view DecidingBytes(std::string_view key) const {
    return round_.partition_by ? round_.partition_by->Of(key) : order_.GroupBytes(key);
  }
  // Whether a cut point may be any leading bytes of those, or must be a whole key.
  bool cuts_by_bytes() const {
    return order_.by_bytes() && (round_.partition_by || order_.groups_by_bytes());
  }

 private:
  MR_INLINE static uint32_t Below(uint32_t limit, std::string_view bytes) {
    const uint64_t hash =
        bytes.size() <= 16 ? HashOfShort(bytes) : XXH3_64bits(bytes.data(), bytes.size());
    return static_cast<uint32_t>(KeyHead{hash} * limit >> 64);
  }
  // The same hash. Knowing the size, the compiler leaves little enough of it to inline.
  [[gnu::flatten]] static uint64_t HashOfShort(std::string_view bytes) {
    return XXH3_64bits(bytes.data(), std::min<size_t>(bytes.size(), 16));
  }
  MR_INLINE uint32_t HashBelow(uint32_t limit, std::string_view key) const {
    return Below(limit,
                 joinable_ != nullptr ? joinable_->AsKey(key, scratch_) : DecidingBytes(key));
  }
  uint32_t ByJobCode(std::string_view key) const;

  const Round& round_;
  KeyOrder order_;
  // Set if the deciding fields must be hashed as a key of their own, so that they meet those of any
  // round that this one is joined with.
  const mr::internal::KeyPrefix* joinable_ = nullptr;
  mutable std::string scratch_;
  uint32_t count_;
  uint32_t buckets_each_;
  uint32_t bin_bits_;
  PaddedBytes cut_records_;
  std::vector<const char*> cuts_;
};

}  // namespace millrace
