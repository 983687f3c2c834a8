// Writing JSON. The values given to these are JSON already; text.h makes the strings.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "common/text/text.h"

namespace millrace {

using JsonMembers = std::vector<std::pair<std::string, std::string>>;

template <class Items, class ToJson>
std::string JsonList(const Items& items, ToJson to_json) {
  std::string list;
  for (const auto& item : items) list.append(list.empty() ? "" : ", ").append(to_json(item));
  return list;
}

template <class Items, class ToJson = std::identity>
std::string JsonArray(const Items& items, ToJson to_json = {}) {
  return "[" + JsonList(items, to_json) + "]";
}

inline std::string JsonObject(const JsonMembers& members) {
  const auto pair = [](const auto& member) {
    return JsonString(member.first) + ": " + member.second;
  };
  return "{" + JsonList(members, pair) + "}";
}

}  // namespace millrace
