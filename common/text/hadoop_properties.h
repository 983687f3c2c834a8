// Reads Hadoop's properties for mrctl and for the Streaming job, which must agree on what each
// value means. They travel between the two as the job's parameters.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace millrace::hadoop {

// Parameters that start with this are the arguments that Hadoop has no property for.
inline constexpr std::string_view kArgumentPrefix = "millrace.stream.";
// This and a name hold a variable from -cmdenv. The master shows no such value, as it may be a
// secret.
inline constexpr std::string_view kVariablePrefix = "millrace.stream.env.";
// This and a property's name hold the other name, or the -option, by which the user set it.
inline constexpr std::string_view kTypedPrefix = "millrace.stream.typed.";

// As Java's String.trim() and Long.parseLong().
std::string_view Trimmed(std::string_view text);
std::optional<int64_t> ParseLong(std::string_view text);

class PropertyReader {
 public:
  using Map = std::map<std::string, std::string, std::less<>>;
  using OnBadValue = std::function<void(const std::string& message)>;

  // A value of the wrong kind goes to `on_bad_value`. If that returns, the fallback is given.
  PropertyReader(Map all, OnBadValue on_bad_value)
      : all_(std::move(all)), on_bad_value_(std::move(on_bad_value)) {}

  const Map& all() const { return all_; }
  bool Has(std::string_view name) const { return all_.contains(name); }

  // An empty value counts as none.
  std::string Text(std::string_view name, std::string_view fallback = "") const;
  int64_t Number(std::string_view name, int64_t fallback, int64_t least, int64_t most) const;
  bool Flag(std::string_view name, bool fallback) const;

  // The name or -option by which the user set it.
  std::string AsTyped(std::string_view name) const;

 protected:
  // "NAME=VALUE: WHY" or "-OPTION VALUE: WHY", as it was typed.
  std::string Complaint(std::string_view name, std::string_view why) const;

 private:
  Map all_;
  OnBadValue on_bad_value_;
};

}  // namespace millrace::hadoop
