#include "common/system/aws_keys.h"

#include <strings.h>

#include <algorithm>
#include <cstdlib>

namespace millrace {

bool IsWithheldAwsKey(std::string_view name) {
  constexpr std::string_view kNames[] = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
                                         "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"};
  const char* const shares = std::getenv("MR_SHARE_AWS_KEYS");
  return std::ranges::count(kNames, name) != 0 &&
         (shares == nullptr || strcasecmp(shares, "true") != 0);
}

}  // namespace millrace
