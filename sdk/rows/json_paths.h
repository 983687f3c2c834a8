// Which values of a line of JSON the columns want.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "mr/internal/record.h"
#include "sdk/table/cells/cursor.h"

namespace mr::internal {

struct AskedColumn;

inline constexpr int kMaxJsonDepth = 1000;

// A node in the tree of the wanted paths, which stands for one value of a line.
struct JsonPath {
  struct Child {
    std::string_view key;
    JsonPath* node;
    bool exact_case;
  };

  // One of 64 bits, chosen so that keys which differ only in letter case have the same.
  MR_INLINE static uint64_t BitOf(std::string_view key) {
    return uint64_t{1} << (key.empty() ? 0 : (key.size() * 8 + (key[0] & 31)) % 64);
  }

  // Null if nothing under this key is wanted. Sets `is_inexact` if it is in another letter case.
  MR_INLINE const JsonPath* FindChild(std::string_view key, bool& is_inexact) const {
    if ((child_bits & BitOf(key)) == 0) return nullptr;
    const JsonPath* found = nullptr;
    for (const Child& child : children) {
      if (child.key.size() != key.size()) continue;
      // Keys are short, and most differ at once, so a call would cost more than the comparison.
      size_t same = 0;
      while (same < key.size() && child.key[same] == key[same]) ++same;
      if (same == key.size()) return child.node;
      if (!child.exact_case && std::ranges::equal(child.key, key, {}, LowerAscii, LowerAscii))
        found = child.node;
    }
    is_inexact = found != nullptr;
    return found;
  }

  // The same, where the value is an array.
  const JsonPath* FindElement(size_t index) const;

  int column = -1;          // The column that takes this value, if any does.
  uint64_t child_bits = 0;  // Rules out most keys at a glance.
  std::vector<Child> children;
};

class JsonPaths {
 public:
  // `columns` must outlive this. `first_of_all` is as in RowsSpec.
  JsonPaths(std::span<const AskedColumn> columns, int first_of_all);

  const JsonPath& root() const { return root_; }

  // Whether every field at the top of a line must have a column, from AllColumns.
  bool wants_top_fields() const { return first_of_all_ >= 0; }
  int FindTopField(std::string_view key);  // Its column, or -1.

 private:
  void AddPath(const AskedColumn& column, int index);

  const std::span<const AskedColumn> columns_;
  const int first_of_all_;
  JsonPath root_;
  std::unordered_map<std::string_view, JsonPath> nodes_;  // By path.
  std::unordered_map<std::string_view, int> top_fields_;
  int last_top_field_ = -1;
};

}  // namespace mr::internal
