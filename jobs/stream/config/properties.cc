#include "jobs/stream/config/properties.h"

#include <strings.h>

#include <algorithm>

#include "jobs/lib/option_text.h"
#include "jobs/stream/keys/java_text.h"

namespace millrace::stream {

std::string Properties::Text(std::string_view name, std::string_view fallback) const {
  const auto found = all_.find(name);
  return found == all_.end() || found->second.empty() ? std::string(fallback) : found->second;
}

int64_t Properties::Number(std::string_view name, int64_t fallback, int64_t least,
                           int64_t most) const {
  const std::string text = Text(name);
  if (text.empty()) return fallback;
  const std::optional<int64_t> number = ParseLong(Trimmed(text));
  if (number && *number >= least && *number <= most) return *number;
  Refuse(name, "want a whole number from " + std::to_string(least) + " to " + std::to_string(most));
}

bool Properties::Flag(std::string_view name, bool fallback) const {
  const std::string text(Trimmed(Text(name)));
  if (text.empty()) return fallback;
  if (strcasecmp(text.c_str(), "true") == 0) return true;
  if (strcasecmp(text.c_str(), "false") == 0) return false;
  Refuse(name, "want true or false");
}

std::optional<std::string_view> Properties::Choice(
    std::string_view name, const std::vector<std::string_view>& known) const {
  std::string text(Trimmed(Text(name)));
  if (text.empty()) return std::nullopt;
  if (text.starts_with("org.apache.hadoop.")) text.erase(0, text.rfind('.') + 1);
  if (const auto found = std::ranges::find(known, text); found != known.end()) return *found;

  std::string why = "not supported; use ";
  for (const std::string_view& choice : known) {
    if (&choice != &known.front()) why += &choice == &known.back() ? " or " : ", ";
    why += choice;
  }
  Refuse(name, why);
}

NamedValues Properties::Under(std::string_view prefix) const {
  NamedValues found;
  for (auto at = all_.lower_bound(prefix); at != all_.end() && at->first.starts_with(prefix);
       ++at) {
    found.emplace_back(at->first.substr(prefix.size()), at->second);
  }
  return found;
}

std::string Properties::AsTyped(std::string_view name) const {
  return Text(std::string(kArgumentPrefix).append("typed.").append(name), name);
}

void Properties::Refuse(std::string_view name, std::string_view why) const {
  const std::string typed = AsTyped(name);
  throw BadSetting(typed, typed.starts_with('-') ? " " : "=", Text(name), ": ", why);
}

}  // namespace millrace::stream
