#include "sdk/rows/json_paths.h"

#include <charconv>
#include <iterator>
#include <utility>

#include "sdk/rows/spec.h"

namespace mr::internal {

const JsonPath* JsonPath::FindElement(size_t index) const {
  if (children.empty()) return nullptr;
  char digits[20];
  bool is_inexact = false;
  return FindChild({digits, std::to_chars(digits, std::end(digits), index).ptr}, is_inexact);
}

JsonPaths::JsonPaths(std::span<const AskedColumn> columns, int first_of_all)
    : columns_(columns), first_of_all_(first_of_all) {
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (columns[i].is_of_all) {
      top_fields_.emplace(columns[i].text, i);
    } else {
      AddPath(columns[i], i);
    }
  }
}

// A key may have dots in it, so a.b.c is reached by a then b.c as well as by a.b then c.
void JsonPaths::AddPath(const AskedColumn& column, int index) {
  const std::string_view path = column.text;
  std::vector<std::pair<JsonPath*, size_t>> parents = {{&root_, 0}};
  for (size_t end = 0; end <= path.size(); ++end) {
    if (end < path.size() && path[end] != '.') continue;
    const auto [entry, is_new] = nodes_.try_emplace(path.substr(0, end));
    JsonPath& node = entry->second;
    for (const auto& [parent, start] : parents) {
      if (!is_new) break;
      const std::string_view key = path.substr(start, end - start);
      parent->children.push_back({key, &node, column.exact_case});
      parent->child_bits |= JsonPath::BitOf(key);
    }
    parents.emplace_back(&node, end + 1);
  }
  parents.back().first->column = index;
}

int JsonPaths::FindTopField(std::string_view key) {
  // Rows mostly have their fields in one order.
  if (++last_top_field_ >= std::ssize(columns_) || !columns_[last_top_field_].is_of_all)
    last_top_field_ = first_of_all_;
  if (top_fields_.empty() || columns_[last_top_field_].text != key) {
    const auto found = top_fields_.find(key);
    if (found == top_fields_.end()) return -1;
    last_top_field_ = found->second;
  }
  return last_top_field_;
}

}  // namespace mr::internal
