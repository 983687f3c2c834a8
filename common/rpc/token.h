// The secret that all of a cluster's programs share.
#pragma once

#include <string>
#include <string_view>

#include "common/status.h"

namespace millrace {

inline constexpr const char* kTokenVariable = "MR_TOKEN";

enum class IfNoToken {
  kMake,        // Store a new one, readable by this user alone: what a master does.
  kFail,        // NOT_FOUND, with the remedy.
  kLeaveEmpty,  // For a client, which would rather first learn whether there is a master.
};

// The first there is of: the content of `token_file` (unless that is ""), $MR_TOKEN, and the token
// stored in UserStateFolder(). A BOM and white space around it are dropped.
absl::StatusOr<std::string> FindToken(const std::string& token_file, IfNoToken if_none);

std::string NewToken();

// Takes a time that tells nothing of where they differ. An empty token matches nothing.
bool TokensMatch(std::string_view offered, std::string_view wanted);

}  // namespace millrace
