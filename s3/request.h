// One call of S3's REST API: signed, and tried again for as long as its trouble may pass.
#pragma once

#include <chrono>
#include <map>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "common/status.h"
#include "s3/module/module.h"

namespace millrace::s3 {

// How long a call goes on through throttling, server errors and broken connections.
struct Patience {
  static constexpr std::chrono::seconds kEndless = std::chrono::hours(24 * 365 * 100);

  std::chrono::seconds longest = std::chrono::minutes(2);
  // For a call that a person waits for. If the server has never answered this process, its address
  // is more likely wrong than it is down, and a few seconds do.
  bool doubts_address = false;
  std::stop_token stop = {};
};

struct Request {
  std::string action;  // For messages, as in "cannot ACTION".
  std::string method;
  std::string url;  // s3://BUCKET/KEY
  std::map<std::string, std::string> query = {};
  std::vector<std::string> headers = {};
  Body body = {};
  std::span<char> into = {};  // For an object's bytes.
  std::string xml_root = {};  // Of the answer, if that is XML.
};

struct Response {
  HttpResponse http;
  XmlElement xml;
  bool was_repeated = false;  // An earlier try may have taken effect too.

  // Empty if there is none. `name` is in lower case.
  std::string Header(const std::string& name) const;
};

// The text of the first child so named, or nothing.
std::string TextOf(const XmlElement& element, std::string_view child);

// `bytes` must outlive it.
Body BodyOf(std::string_view bytes);

// An error is NOT_FOUND only for a missing key, upload or part, and CANCELLED only on the stop. Its
// message is complete, and holds no credential.
absl::StatusOr<Response> Call(const Request& request, const Patience& patience);

// Whether a request can be made for it. The error does not show a login that it may hold.
absl::Status CheckUrl(std::string_view url);

}  // namespace millrace::s3
