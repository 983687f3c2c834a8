// All that the S3 client takes from libcurl, pugixml and simdjson. It is libexec/mr-s3.so, which a
// program opens at its first S3 path.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::s3 {

// Bytes to send, which may be read any number of times.
struct Body {
  uint64_t size = 0;
  // Fills all of `into`, or returns false.
  std::function<bool(uint64_t offset, std::span<char> into)> read = {};
};

struct HttpRequest {
  std::string method;
  std::string url;  // It is signed as it stands, so it must be in Signature Version 4's form.
  std::vector<std::string> headers = {};
  Body body = {};
  std::span<char> into = {};  // If there is room here, it takes the body of a success.

  std::string region = {};
  std::string key_id = {};  // If this is empty, the request is not signed.
  std::string secret = {};
  std::string ca_bundle = {};  // By default, the system's certificates.
};

struct HttpResponse {
  enum class Fault { kNone, kPassing, kCertificate, kLasting };

  Fault fault = Fault::kNone;  // Of the transfer. If there is one, only `cause` has a meaning.
  std::string cause;
  int sendings = 0;  // libcurl sends it again by itself if a kept connection proves to be dead.
  long status = 0;
  std::map<std::string, std::string> headers;  // By name, in lower case.
  std::string body;
  size_t filled = 0;  // Of HttpRequest::into.
};

struct XmlElement {
  std::string name;
  std::string text;
  std::vector<XmlElement> children;
};

struct S3Module {
  // Any thread may call it. It keeps connections for later calls, and follows no redirection.
  HttpResponse (*send)(const HttpRequest& request, const std::stop_token& stop);
  // The root, with the first few levels below it. Nothing if the text is not well formed.
  std::optional<XmlElement> (*parse_xml)(std::string_view text);
  // The members of a JSON object, with each value that is no string as JSON. Empty if it is none.
  std::map<std::string, std::string> (*parse_json)(std::string_view text);
};

// The module's one symbol, an S3Module.
inline constexpr const char* kS3ModuleSymbol = "millrace_s3_module";

}  // namespace millrace::s3
