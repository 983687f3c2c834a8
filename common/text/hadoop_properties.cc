#include "common/text/hadoop_properties.h"

#include <strings.h>

#include "common/text/text.h"

namespace millrace::hadoop {

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && static_cast<uint8_t>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<uint8_t>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

std::optional<int64_t> ParseLong(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return ParseDecimal<int64_t>(text);
}

std::string PropertyReader::Text(std::string_view name, std::string_view fallback) const {
  const auto found = all_.find(name);
  return found == all_.end() || found->second.empty() ? std::string(fallback) : found->second;
}

int64_t PropertyReader::Number(std::string_view name, int64_t fallback, int64_t least,
                               int64_t most) const {
  const std::string text = Text(name);
  if (text.empty()) return fallback;
  const std::optional<int64_t> number = ParseLong(Trimmed(text));
  if (number && *number >= least && *number <= most) return *number;
  on_bad_value_(Complaint(
      name, "want a whole number from " + std::to_string(least) + " to " + std::to_string(most)));
  return fallback;
}

bool PropertyReader::Flag(std::string_view name, bool fallback) const {
  const std::string text(Trimmed(Text(name)));
  if (strcasecmp(text.c_str(), "true") == 0) return true;
  if (strcasecmp(text.c_str(), "false") == 0) return false;
  if (!text.empty()) on_bad_value_(Complaint(name, "want true or false"));
  return fallback;
}

std::string PropertyReader::AsTyped(std::string_view name) const {
  return Text(std::string(kTypedPrefix).append(name), name);
}

std::string PropertyReader::Complaint(std::string_view name, std::string_view why) const {
  const std::string typed = AsTyped(name);
  return (typed + (typed.starts_with('-') ? " " : "=") + Text(name) + ": ").append(why);
}

}  // namespace millrace::hadoop
