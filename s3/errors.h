// What a server's answer means: whether to try again, and what to tell the user.
#pragma once

#include "s3/request.h"
#include "s3/settings.h"

namespace millrace::s3 {

struct Verdict {
  absl::Status status;  // Its message has the cause and the remedy, and no credential.
  bool may_pass = false;
  bool blames_settings = false;  // They may have been mended since they were read.
};

Verdict Judge(const Request& request, const Response& response, const Settings& settings);

}  // namespace millrace::s3
