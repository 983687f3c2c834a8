// Which server this process calls, and as whom. It reads AWS's own variables and files, and never
// asks an instance's metadata address.
#pragma once

#include <absl/time/time.h>

#include <memory>
#include <string>

#include "common/status.h"

namespace millrace::s3 {

struct Keys {
  std::string id;  // Empty if there are none, and requests then go unsigned.
  std::string secret;
  std::string session_token;
  std::string source;  // For messages, such as "the profile 'work'".
  absl::Time expiry = absl::InfiniteFuture();
};

struct Settings {
  std::string endpoint = {};  // With no slash at its end. Empty for AWS itself.
  std::string region;
  std::string ca_bundle = {};
  Keys keys = {};

  // What the URLs of the bucket's requests start with. It has no slash at its end.
  std::string BucketUrl(const std::string& bucket) const;
};

// Reads them afresh. It may run the profile's credential_process.
absl::StatusOr<Settings> ReadSettings();

// The same, but kept for a while, and read again before the keys expire. Any thread may call it.
// `refused` is an earlier result whose keys the server would not take, if there is one.
absl::StatusOr<std::shared_ptr<const Settings>> CurrentSettings(const Settings* refused = nullptr);

}  // namespace millrace::s3
