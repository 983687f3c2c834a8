#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "engine/sort/key_order.h"
#include "engine/sort/record_stream.h"
#include "mr/internal/ports.h"

namespace millrace {

// Finds where groups start, across the batches of one stream.
class GroupFinder {
 public:
  explicit GroupFinder(const KeyOrder& order) : order_(order) {}

  // For each record, whether it starts a group. REQUIRES: `batch` is not empty.
  const uint8_t* Starts(Batch batch);
  // The same for a caller that keeps the key before the batch itself, if there is one.
  const uint8_t* StartsAfter(std::optional<std::string_view> before, Batch batch);

 private:
  KeyOrder order_;
  std::optional<std::string_view> last_key_;
  PaddedBytes kept_last_key_;
  std::array<uint8_t, kBatchRecords> starts_;
};

// Hands a stream to job code.
class GroupedRecords final : public mr::internal::RecordPort {
 public:
  GroupedRecords(RecordStream& stream, const KeyOrder& order)
      : stream_(stream), order_(order), finder_(order) {}

  std::string_view KeepGroupKey() override { return group_key_ = kept_group_key_.Keep(group_key_); }

 private:
  bool Refill() override;

  RecordStream& stream_;
  KeyOrder order_;
  GroupFinder finder_;
  PaddedBytes kept_group_key_;
};

}  // namespace millrace
