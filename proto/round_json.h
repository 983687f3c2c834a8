// A round's status as JSON, which mrctl and the web page give alike.
#pragma once

#include <fmt/core.h>

#include "common/text/json.h"
#include "proto/job.pb.h"

namespace millrace {

// `quote` makes a JSON string of users' text.
inline std::string RoundJson(const proto::RoundStatus& round,
                             std::string (*quote)(std::string_view)) {
  const auto plain = [](auto number) { return std::to_string(number); };
  return JsonObject({{"number", plain(round.number())},
                     {"name", quote(round.name())},
                     {"state", JsonString(round.state())},
                     {"sources", JsonArray(round.sources(), plain)},
                     {"inputs", JsonArray(round.inputs(), quote)},
                     {"tasks", JsonObject({{"done", plain(round.tasks().done())},
                                           {"total", plain(round.tasks().total())},
                                           {"fraction", plain(round.tasks().fraction())}})},
                     {"seconds", fmt::format("{:.3f}", round.seconds())},
                     {"records", plain(round.records())},
                     {"bytes", plain(round.size_bytes())}});
}

}  // namespace millrace
