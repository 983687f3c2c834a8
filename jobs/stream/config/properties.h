// A job's Hadoop properties, which are its parameters. client/hadoop has already expanded them, and
// given each that has an old name under its new one too.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace millrace::stream {

// Parameters that start with this are the arguments that Hadoop has no property for.
inline constexpr std::string_view kArgumentPrefix = "millrace.stream.";

using NamedValues = std::vector<std::pair<std::string, std::string>>;

// A value of the wrong kind throws BadSetting.
class Properties {
 public:
  using Map = std::map<std::string, std::string, std::less<>>;

  Properties() = default;
  explicit Properties(Map all) : all_(std::move(all)) {}

  const Map& all() const { return all_; }
  bool Has(std::string_view name) const { return all_.contains(name); }

  // An empty value counts as none.
  std::string Text(std::string_view name, std::string_view fallback = "") const;
  int64_t Number(std::string_view name, int64_t fallback, int64_t least, int64_t most) const;
  bool Flag(std::string_view name, bool fallback) const;

  // Which of `known` the property names. A class of Hadoop's own may be given in any of its
  // packages, or in none.
  std::optional<std::string_view> Choice(std::string_view name,
                                         const std::vector<std::string_view>& known) const;

  // Those whose names start with `prefix`, without it.
  NamedValues Under(std::string_view prefix) const;

  // The name or -option by which the user set it.
  std::string AsTyped(std::string_view name) const;

  // Throws "NAME=VALUE: WHY" or "-OPTION VALUE: WHY", as it was typed.
  [[noreturn]] void Refuse(std::string_view name, std::string_view why) const;

 private:
  Map all_;
};

}  // namespace millrace::stream
