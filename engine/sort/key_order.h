// The order of records, and which of them form a group.
#pragma once

#include <algorithm>
#include <string_view>

#include "common/limits.h"
#include "mr/internal/round.h"

namespace millrace {

using mr::internal::KeyHead;
using mr::internal::RawRecord;
using mr::internal::ReadRecord;
using mr::internal::Round;

// The first `size` bytes at `bytes`, or sixteen, padded with zeros and in memory's order.
// REQUIRES: kSlack.
MR_INLINE inline KeyHead LoadPadded(const char* bytes, size_t size) {
  using mr::internal::Load;
  return Load<KeyHead>(bytes) &
         Load<KeyHead>(mr::internal::PaddingMask(std::min<size_t>(size, 16)));
}

MR_INLINE inline KeyHead LoadHead(std::string_view key) {
  using mr::internal::SwapBytes;
  const KeyHead bytes = LoadPadded(key.data(), key.size());
  return KeyHead{SwapBytes(static_cast<uint64_t>(bytes))} << 64 |
         SwapBytes(static_cast<uint64_t>(bytes >> 64));
}

// a == b, with no call if they are short. REQUIRES: both have kSlack.
MR_INLINE inline bool SameBytes(std::string_view a, std::string_view b) {
  if (a.size() > 16) return a == b;
  return (a.size() == b.size()) &
         (LoadPadded(a.data(), a.size()) == LoadPadded(b.data(), a.size()));
}

// a.compare(b), with no call if their heads settle it. REQUIRES: both have kSlack.
MR_INLINE inline int CompareBytes(std::string_view a, std::string_view b) {
  const KeyHead a_head = LoadHead(a);
  const KeyHead b_head = LoadHead(b);
  if (a_head != b_head) return a_head < b_head ? -1 : 1;
  if (std::min(a.size(), b.size()) > sizeof a_head) return a.compare(b);
  return static_cast<int>(a.size() > b.size()) - static_cast<int>(a.size() < b.size());
}

// Records order by the job's comparator if it has one, then by the key's bytes, then the value's.
// So the order is total, and a job's output does not depend on how its input was split.
// REQUIRES: every key and record that it is shown has kSlack.
class KeyOrder {
 public:
  explicit KeyOrder(const Round& round) : round_(&round) {}

  bool by_bytes() const { return !round_->compare; }
  bool folds() const { return static_cast<bool>(round_->fold); }
  // Whether the values of equal keys must be ordered. Those that are folded need not be: a sort
  // leaves them in an order that follows from the map's, and a merge takes the maps in turn.
  bool sorts_values() const { return !round_->any_value_order && !round_->fold; }
  // Whether groups are found without job code.
  bool groups_by_bytes() const { return !round_->same_group && (by_bytes() || round_->group_by); }

  int CompareKeys(std::string_view a, std::string_view b) const {
    if (by_bytes()) return CompareBytes(a, b);
    mr::internal::Pulse();
    return round_->compare(a, b);
  }

  bool Before(const char* first_record, const char* second_record) const {
    const RawRecord a = ReadRecord(first_record);
    const RawRecord b = ReadRecord(second_record);
    int order = CompareKeys(a.key, b.key);
    if (order == 0 && !by_bytes()) order = CompareBytes(a.key, b.key);
    return (order != 0 ? order : CompareBytes(a.value, b.value)) < 0;
  }

  MR_INLINE std::string_view GroupBytes(std::string_view key) const {
    return round_->group_by ? round_->group_by->Of(key) : key;
  }

  MR_INLINE bool SameGroup(std::string_view a, std::string_view b) const {
    if (groups_by_bytes()) return SameBytes(GroupBytes(a), GroupBytes(b));
    return round_->same_group ? round_->same_group(a, b) : round_->compare(a, b) == 0;
  }

 private:
  const Round* round_;
};

// A copy of some bytes, with kSlack.
class PaddedBytes {
 public:
  // Keeps the bytes that it has, as far as they go.
  char* Resize(size_t size) {
    size_ = size;
    if (memory_.size() < size + mr::internal::kSlack) Grow();
    return memory_.data();
  }
  std::string_view Assign(std::string_view bytes) {
    bytes.copy(Resize(bytes.size()), bytes.size());
    return view();
  }
  // As Assign, for bytes that may be this copy already.
  std::string_view Keep(std::string_view bytes) {
    return bytes.data() == memory_.data() ? bytes : Assign(bytes);
  }
  std::string_view view() const { return {memory_.data(), size_}; }

 private:
  // Room costs nothing until it is touched, whereas moving a large record would hold it twice.
  void Grow() {
    if (size_ > kMiB) memory_.reserve(kMaxRecordBytes + kMiB);
    memory_.resize(size_ + mr::internal::kSlack);
  }

  std::string memory_;
  size_t size_ = 0;
};

}  // namespace millrace
