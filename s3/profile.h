// A profile of AWS's two files, ~/.aws/config and ~/.aws/credentials.
#pragma once

#include <map>
#include <string>

#include "common/status.h"

namespace millrace::s3 {

struct Profile {
  std::string name;
  // One that is indented under another is OUTER.INNER. Those of its `services` section are here
  // too.
  std::map<std::string, std::string> settings;

  // Empty if it is not set.
  std::string operator[](const std::string& setting) const;
};

// The one that AWS_PROFILE names, which must exist, or else `default`, which need not.
absl::StatusOr<Profile> ReadProfile();

// Empty if it is not set.
std::string Variable(const char* name);

}  // namespace millrace::s3
