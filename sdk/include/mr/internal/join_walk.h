// Walks the sorted records of several rounds side by side, a key at a time.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "mr/groups.h"

namespace mr::internal {

template <class K, class V>
class JoinSide {
 public:
  JoinSide(const Round& round, RecordPort& port) : round_(round), walk_(port), group_(walk_) {}

  Group<K, V>& group() { return group_; }

  // Steps past the group that job code was last given, and lowers `least` to the next one's key.
  MR_INLINE void Offer(std::optional<std::string_view>& least) {
    if (!group_.is_empty_) {
      next_.reset();
      if (group_.Leave()) {
        const std::string_view key = walk_.port().record().key;
        next_ = round_.group_by ? round_.group_by->AsKey(key, scratch_) : key;
      }
    }
    if (next_ && (!least || *next_ < *least)) least = next_;
  }

  // Otherwise the walk stays before the next group, and so this one has no records.
  MR_INLINE void EnterIfAt(std::string_view key) {
    group_.is_empty_ = next_ != key;
    if (!group_.is_empty_) group_.Enter();
  }

 private:
  const Round& round_;
  RecordWalk<K, V> walk_;
  Group<K, V> group_;
  std::optional<std::string_view> next_;
  std::string scratch_;
};

// Calls `visit(key, groups...)` for each key that any side has. `leaves` of the key are set.
template <class Key, class Visit, class... Sides>
MR_INLINE inline void WalkJoin(size_t leaves, Visit&& visit, Sides&&... sides) {
  std::string bytes;  // A copy, since reading a group may replace the block that has its key.
  Key key{};
  TextStore store;
  while (true) {
    std::optional<std::string_view> least;
    (sides.Offer(least), ...);
    if (!least) return;
    bytes.assign(*least);
    (sides.EnterIfAt(bytes), ...);
    if (!store.empty()) store.clear();
    DecodeLeading(bytes, leaves, key, store);
    visit(std::as_const(key), sides.group()...);
  }
}

// Of these keys, the first with the fewest leaves.
template <class First, class... Rest>
consteval auto ShortestKey() {
  if constexpr (((kLeaves<First> <= kLeaves<Rest>) && ...)) {
    return std::type_identity<First>();
  } else {
    return ShortestKey<Rest...>();
  }
}

}  // namespace mr::internal
