// Walks the sorted records of several rounds side by side, a key at a time.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "mr/groups.h"

namespace mr::internal {

// a.compare(b), with no call if their first eight bytes settle it, as those of a number do.
MR_INLINE inline int CompareJoinKeys(std::string_view a, std::string_view b) {
  if (a.size() < 8 || b.size() < 8) return a.compare(b);
  const uint64_t first = SwapBytes(Load<uint64_t>(a.data()));
  const uint64_t second = SwapBytes(Load<uint64_t>(b.data()));
  if (first != second) return first < second ? -1 : 1;
  return a.size() + b.size() == 16 ? 0 : a.compare(b);
}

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
    if (next_ && (!least || CompareJoinKeys(*next_, *least) < 0)) least = next_;
  }

  // Otherwise the walk stays before the next group, and so this one has no records.
  MR_INLINE void EnterIfAt(std::string_view key) {
    group_.is_empty_ = !next_ || CompareJoinKeys(*next_, key) != 0;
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
