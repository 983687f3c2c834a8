// Gathers Hadoop's properties as -D and -jobconf set them, for a PropertyReader to read.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/status.h"
#include "common/text/hadoop_properties.h"

namespace millrace::hadoop {

class Configuration {
 public:
  // A property that has an old name and a new one is set under both.
  void Set(const std::string& name, const std::string& value);
  // `option` has no dash.
  void SetByOption(const std::string& option, const std::string& name, const std::string& value);

  // Replaces each ${name} and ${env.NAME} that has a value, up to the first that has none.
  absl::StatusOr<std::string> Expanded(std::string text) const;
  // The job's parameters: each property so expanded, and how it was typed if not by that name.
  absl::StatusOr<PropertyReader::Map> Params() const;

 private:
  std::optional<std::string> Variable(const std::string& name) const;

  std::map<std::string, std::string> values_;
  std::map<std::string, std::string> typed_;
};

}  // namespace millrace::hadoop
