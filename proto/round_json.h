// A round's status and its count of tasks as JSON, which mrctl and the web page give alike.
#pragma once

#include <fmt/core.h>

#include "common/text/json.h"
#include "proto/job.pb.h"

namespace millrace {

inline std::string CountJson(const proto::TaskCount& tasks) {
  return JsonObject({{"done", std::to_string(tasks.done())},
                     {"total", std::to_string(tasks.total())},
                     {"fraction", fmt::format("{}", tasks.fraction())}});
}

// `quote` makes a JSON string of users' text.
inline std::string RoundJson(const proto::RoundStatus& round,
                             std::string (*quote)(std::string_view)) {
  const auto plain = [](auto number) { return std::to_string(number); };
  return JsonObject({{"number", plain(round.number())},
                     {"name", quote(round.name())},
                     {"state", JsonString(round.state())},
                     {"sources", JsonArray(round.sources(), plain)},
                     {"inputs", JsonArray(round.inputs(), quote)},
                     {"tasks", CountJson(round.tasks())},
                     {"seconds", fmt::format("{:.3f}", round.seconds())},
                     {"records", plain(round.records())},
                     {"bytes", plain(round.size_bytes())}});
}

}  // namespace millrace
