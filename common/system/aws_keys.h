// Job code does not get the keys with which the servers call S3.
#pragma once

#include <string_view>

namespace millrace {

// Whether this variable of our environment holds such a key, and the user has not handed them over
// by setting MR_SHARE_AWS_KEYS=true. python/millrace/cluster.py relies on their names' prefix.
bool IsWithheldAwsKey(std::string_view name);

}  // namespace millrace
