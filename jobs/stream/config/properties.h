// A job's Hadoop properties, which are its parameters. client/hadoop has already expanded them, and
// given each that has an old name under its new one too.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/text/hadoop_properties.h"

namespace millrace::stream {

using hadoop::kArgumentPrefix;
using NamedValues = std::vector<std::pair<std::string, std::string>>;

// A value of the wrong kind throws BadSetting.
class Properties : public hadoop::PropertyReader {
 public:
  explicit Properties(Map all);

  // Which of `known` the property names. A class of Hadoop's own may be given in any of its
  // packages, or in none.
  std::optional<std::string_view> Choice(std::string_view name,
                                         const std::vector<std::string_view>& known) const;

  // Those whose names start with `prefix`, without it.
  NamedValues Under(std::string_view prefix) const;

  // Throws BadSetting, naming the property as it was typed.
  [[noreturn]] void Refuse(std::string_view name, std::string_view why) const;
};

}  // namespace millrace::stream
