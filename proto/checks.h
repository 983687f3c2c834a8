// The meaning of task.proto's Check, which job executables and the master must share. It is a
// header alone because they use different builds of the messages.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "proto/task.pb.h"

namespace millrace {

// What to tell the user, if the check breaks its rule.
inline std::optional<std::string> FailureOf(const proto::Check& check) {
  if (check.rule() != proto::Check::RULE_SAME) {
    const bool is_broken = check.rule() == proto::Check::RULE_MOST
                               ? check.failed() > check.passed()
                               : check.failed() != 0 && check.passed() == 0;
    return is_broken ? std::optional(check.message()) : std::nullopt;
  }
  if (check.sightings_size() < 2) return std::nullopt;
  const auto told = [&](int i) {
    return check.sightings(i).value() + " in " + check.sightings(i).place();
  };
  return check.name() + " differ: " + told(0) + ", but " + told(1) + "; " + check.message();
}

// Two values are enough to break RULE_SAME, so no more are kept.
inline void AddSighting(proto::Check& check, const std::string& value, const std::string& place) {
  if (check.sightings_size() >= 2 ||
      std::ranges::count(check.sightings(), value, &proto::Check::Sighting::value) != 0) {
    return;
  }
  proto::Check::Sighting& sighting = *check.add_sightings();
  sighting.set_value(value);
  sighting.set_place(place);
}

// The checks of a job's maps, added up by name.
class CheckTotals {
 public:
  // Call it once for each map.
  void Add(const proto::Result& result) {
    for (const proto::Check& check : result.checks()) {
      const auto [entry, is_first] = totals_.try_emplace(check.name(), check);
      if (is_first) continue;
      proto::Check& total = entry->second;
      total.set_passed(total.passed() + check.passed());
      total.set_failed(total.failed() + check.failed());
      if (total.message().empty()) total.set_message(check.message());
      for (const auto& seen : check.sightings()) AddSighting(total, seen.value(), seen.place());
    }
  }

  // REQUIRES: every map has been added.
  std::optional<std::string> FirstFailure() const {
    for (const auto& [name, total] : totals_) {
      if (std::optional<std::string> failure = FailureOf(total)) return failure;
    }
    return std::nullopt;
  }

 private:
  std::map<std::string, proto::Check> totals_;
};

}  // namespace millrace
