// What a reducer or combiner reads: sorted records, a group at a time. Nothing is held, so a group
// may be of any size, and can be read only once.
#pragma once

#include <array>
#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mr/internal/codec.h"
#include "mr/internal/range.h"

namespace mr {

// Its std::string_view fields last until the next record is read. If the key or the value is itself
// one, the 64 bytes after it can be read, as those after a line can.
template <class K, class V>
struct Record {
  K key;
  V value;
};

namespace internal {

[[noreturn]] void FailEmptyGroup();

// Walks a port's records. The current one stays in the port, so that its bytes stay too.
template <class K, class V>
class RecordWalk {
 public:
  explicit RecordWalk(RecordPort& port) : port_(port) {}

  RecordPort& port() const { return port_; }
  const Record<K, V>& current() const { return record_; }

  // Lets go of the current record, and says whether another follows.
  MR_INLINE bool Peek() {
    if (holding_) port_.Pop();
    holding_ = false;
    return port_.HasRecord();
  }
  // REQUIRES: Peek(). Moves to that record, without decoding it or with.
  MR_INLINE void Skip() { holding_ = true; }
  MR_INLINE void Take() {
    Skip();
    RawRecord raw = port_.record();
    if (!store_.empty()) store_.clear();
    TakeDecoded(raw.key, record_.key, store_);
    TakeDecoded(raw.value, record_.value, store_);
  }

 private:
  RecordPort& port_;
  bool holding_ = false;
  Record<K, V> record_{};
  TextStore store_;
};

}  // namespace internal

template <class K, class V>
class Groups;

namespace internal {
template <class K, class V>
class JoinSide;
}

template <class K, class V>
class Group : public internal::OnePass<Group<K, V>> {
 public:
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  // Only a group in a join can be.
  bool empty() const { return is_empty_; }

  // The group's first key. It lasts, views and all, until the next group.
  const K& key() const {
    if (is_empty_) internal::FailEmptyGroup();
    if (!key_) key_.emplace(walk_.port().KeepGroupKey());
    return **key_;
  }

  // Reads the first record that is unread, and gives its value: the only one, after Combine.
  MR_INLINE std::optional<V> first() {
    return Next() ? std::optional<V>(std::in_place, current().value) : std::nullopt;
  }

  MR_INLINE bool Next() {
    if (!HasMore()) return false;
    walk_.Take();
    return true;
  }
  MR_INLINE const Record<K, V>& current() const { return walk_.current(); }

 private:
  friend class Groups<K, V>;
  friend class internal::JoinSide<K, V>;
  explicit Group(internal::RecordWalk<K, V>& walk) : walk_(walk) {}

  MR_INLINE bool HasMore() {
    if (std::exchange(at_first_, false)) return true;
    return walk_.Peek() && !walk_.port().StartsGroup();
  }

  // Skips what is unread, and says whether another group follows.
  MR_INLINE bool Leave() {
    while (HasMore()) walk_.Skip();
    return walk_.Peek();
  }

  // REQUIRES: Leave().
  MR_INLINE void Enter() {
    walk_.port().EnterGroup();
    key_.reset();
    at_first_ = true;
  }

  internal::RecordWalk<K, V>& walk_;
  bool at_first_ = false;
  bool is_empty_ = false;
  mutable std::optional<internal::Decoded<K>> key_;
};

// Every record in order, with no regard to groups.
template <class K, class V>
class Records : public internal::OnePass<Records<K, V>> {
 public:
  explicit Records(internal::RecordWalk<K, V>& walk) : walk_(&walk) { walk.port().IgnoreGroups(); }

  MR_INLINE bool Next() {
    if (!walk_->Peek()) return false;
    walk_->Take();
    return true;
  }
  MR_INLINE const Record<K, V>& current() const { return walk_->current(); }

 private:
  internal::RecordWalk<K, V>* walk_;
};

template <class K, class V>
class Groups : public internal::OnePass<Groups<K, V>> {
 public:
  explicit Groups(internal::RecordPort& port) : walk_(port), group_(walk_) {}

  // Steps to the next group, past whatever is unread in this one.
  MR_INLINE bool Next() {
    if (!group_.Leave()) return false;
    group_.Enter();
    return true;
  }
  MR_INLINE Group<K, V>& current() { return group_; }

  // For a task that reads no groups at all, which is faster.
  Records<K, V> records() { return Records<K, V>(walk_); }

  // Instead of any other reading, for buckets of bytes. Calls `visit(records, starts_bucket)` with
  // a span of up to kBatchRecords of one bucket at a time. Their views last for the call.
  static constexpr size_t kBatchRecords = 128;
  template <class F>
    requires std::same_as<K, std::string_view> && std::same_as<V, std::string_view>
  void ForEachBatch(F visit) {
    std::array<Record<K, V>, kBatchRecords> batch;
    for (internal::RecordPort& port = walk_.port(); port.HasRecord();) {
      const bool starts_bucket = port.StartsGroup();
      size_t count = 0;
      for (const char* const record : port.PopMany(batch.size())) {
        const internal::RawRecord raw = internal::ReadRecord(record);
        batch[count++] = {raw.key, raw.value};
      }
      visit(std::span<const Record<K, V>>(batch.data(), count), starts_bucket);
    }
  }

 private:
  internal::RecordWalk<K, V> walk_;
  Group<K, V> group_;
};

}  // namespace mr
