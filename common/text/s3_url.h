// Paths of the form s3://BUCKET/KEY. The key is text as it stands: nothing in it is escaped, and
// neither . nor .. nor a doubled slash means anything. Job executables share this.
#pragma once

#include <strings.h>

#include <string>
#include <string_view>

namespace millrace {

// Also for Hadoop's s3a:// and s3n://, and in any letter case.
inline bool IsS3Url(std::string_view path) {
  const auto has_scheme = [&](std::string_view scheme) {
    return path.size() >= scheme.size() &&
           strncasecmp(path.data(), scheme.data(), scheme.size()) == 0;
  };
  return has_scheme("s3://") || has_scheme("s3a://") || has_scheme("s3n://");
}

// Such as s3:b/k, or s3:/b/k, which is what tidying a URL as a path makes of it.
inline bool IsS3UrlShortOfSlashes(std::string_view path) {
  return !IsS3Url(path) && IsS3Url(std::string(path.substr(0, path.find(':') + 1)) + "//");
}

// The rest REQUIRE: IsS3Url(url).

inline std::string_view BucketOf(std::string_view url) {
  url.remove_prefix(url.find("//") + 2);
  return url.substr(0, url.find('/'));
}

inline std::string_view KeyOf(std::string_view url) {
  const size_t slash = url.find('/', url.find("//") + 2);
  return slash == std::string_view::npos ? "" : url.substr(slash + 1);
}

// The URL of another key in the same bucket.
inline std::string WithKey(std::string_view url, std::string_view key) {
  return std::string(url.substr(0, url.find("//") + 2 + BucketOf(url).size())) + "/" +
         std::string(key);
}

// What the URLs of all the objects in that folder start with.
inline std::string AsFolder(std::string_view url) {
  return std::string(url) + (url.ends_with('/') ? "" : "/");
}

}  // namespace millrace
