#include "jobs/stream/config/properties.h"

#include <algorithm>

#include "jobs/lib/option_text.h"
#include "jobs/stream/keys/java_text.h"

namespace millrace::stream {

Properties::Properties(Map all)
    : PropertyReader(std::move(all),
                     [](const std::string& message) { throw BadSetting(message); }) {}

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
  for (auto at = all().lower_bound(prefix); at != all().end() && at->first.starts_with(prefix);
       ++at) {
    found.emplace_back(at->first.substr(prefix.size()), at->second);
  }
  return found;
}

void Properties::Refuse(std::string_view name, std::string_view why) const {
  throw BadSetting(Complaint(name, why));
}

}  // namespace millrace::stream
