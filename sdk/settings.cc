#include "mr/settings.h"

#include <strings.h>

#include <algorithm>

#include "common/limits.h"

namespace mr {

std::string JobSettings::Param(std::string_view name, std::string_view fallback,
                               std::string_view help) {
  auto& declared = definition_.parameters;
  if (std::ranges::count(declared, name, &internal::Parameter::name) == 0) {
    declared.push_back({std::string(name), std::string(fallback), std::string(help)});
  }
  const auto given = definition_.given.find(name);
  return given == definition_.given.end() ? std::string(fallback) : given->second;
}

const std::map<std::string, std::string, std::less<>>& JobSettings::AllParams() {
  definition_.takes_any_parameter = true;
  return definition_.given;
}

bool JobSettings::ParseFlag(std::string_view name, std::string_view text) {
  const auto is_text = [spelled = std::string(text)](const char* word) {
    return strcasecmp(word, spelled.c_str()) == 0;
  };
  if (std::ranges::any_of(std::array{"true", "yes", "on", "1"}, is_text)) return true;
  if (std::ranges::none_of(std::array{"false", "no", "off", "0"}, is_text)) {
    RefuseParam(name, "true or false");
  }
  return false;
}

void JobSettings::Refuse(std::string_view why) {
  if (definition_.refusal.empty()) definition_.refusal = why.empty() ? "the job refused" : why;
}

void JobSettings::RefuseParam(std::string_view name, std::string_view wanted) {
  const auto given = definition_.given.find(name);
  const std::string typed = given == definition_.given.end() ? " is missing" : "=" + given->second;
  Refuse(std::string("-D ").append(name).append(typed).append(": want ").append(wanted));
}

Counter JobSettings::AddCounter(std::string_view name) {
  return Counter(&definition_.counters[std::string(name)]);
}

Check JobSettings::AddCheck(std::string_view name, CheckRule rule) {
  return Check(definition_.checks.emplace(name, internal::CheckState{rule}).first->second);
}

Agreement JobSettings::AddAgreement(std::string_view subject, std::string_view remedy) {
  const internal::AgreementState state{std::string(remedy)};
  return Agreement(definition_.agreements.emplace(subject, state).first->second);
}

void JobSettings::Reducers(int count) {
  if (count < 0 || count > static_cast<int>(millrace::kMaxReducers)) {
    return Refuse(std::to_string(count) + " reducers: want 0 to " +
                  std::to_string(millrace::kMaxReducers));
  }
  definition_.reducers = count;
}

void JobSettings::LeaveMemory(double share) {
  if (share >= 0.1 && share <= 0.9) {
    definition_.memory_left_to_job = share;
  } else {
    Refuse("LeaveMemory wants a share from 0.1 to 0.9");
  }
}

void JobSettings::KeepFirst(int64_t count) {
  if (count < 1)
    return Refuse("cannot keep the first " + std::to_string(count) + ": want 1 or more");
  definition_.keep_first = count;
}

}  // namespace mr
