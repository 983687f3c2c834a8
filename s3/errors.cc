#include "s3/errors.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cerrno>

#include "common/text/s3_url.h"
#include "common/text/utf8.h"

namespace millrace::s3 {
namespace {

bool IsOneOf(std::string_view code, std::initializer_list<std::string_view> codes) {
  return std::ranges::count(codes, code) != 0;
}

Verdict Passing(const std::string& why) { return {absl::FailedPreconditionError(why), true}; }

Verdict Lasting(const std::string& why) { return {absl::FailedPreconditionError(why)}; }

Verdict BadSettings(const std::string& why) {
  return {absl::FailedPreconditionError(why), false, true};
}

// The server's own words. Some servers quote the key that they were given.
std::string Quote(const Response& response, const Keys& keys) {
  std::string words = std::to_string(response.http.status);
  if (const std::string code = TextOf(response.xml, "Code"); !code.empty()) words += " " + code;
  if (const std::string text = TextOf(response.xml, "Message"); !text.empty()) words += ": " + text;
  absl::StrReplaceAll({{keys.id, "..."}, {keys.secret, "..."}, {keys.session_token, "..."}},
                      &words);
  if (words.ends_with('.')) words.pop_back();
  return Abridge(words, 300);
}

Verdict JudgeTransfer(const HttpResponse& http, const std::string& server) {
  if (http.fault == HttpResponse::Fault::kCertificate) {
    return BadSettings(fmt::format(
        "the certificate of {} cannot be verified ({}); if a private authority signed it, name "
        "that one's file in AWS_CA_BUNDLE",
        server, http.cause));
  }
  const std::string why = fmt::format("the call to {} failed: {}", server, http.cause);
  return http.fault == HttpResponse::Fault::kPassing ? Passing(why) : Lasting(why);
}

Verdict JudgeAccess(const std::string& code, const std::string& answer, const Keys& keys) {
  const char* const program = program_invocation_short_name;
  if (keys.id.empty()) {
    return BadSettings(fmt::format(
        "{}, and {} has no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
        "AWS_PROFILE, where it is started",
        answer, program));
  }
  const char* const remedy =
      IsOneOf(code, {"InvalidAccessKeyId", "SignatureDoesNotMatch"}) ? "correct"
      : code.find("Token") != std::string::npos                      ? "renew the session token of"
                                                : "check, or grant that right to,";
  return BadSettings(fmt::format("{}; {} the credentials that {} has from {}", answer, remedy,
                                 program, keys.source));
}

}  // namespace

Verdict Judge(const Request& request, const Response& response, const Settings& settings) {
  const std::string bucket(BucketOf(request.url));
  const std::string server =
      settings.endpoint.empty() ? settings.BucketUrl(bucket) : settings.endpoint;
  if (response.http.fault != HttpResponse::Fault::kNone)
    return JudgeTransfer(response.http, server);

  const long status = response.http.status;
  const bool is_success = status / 100 == 2;
  if (is_success && (request.xml_root.empty() || response.xml.name == request.xml_root)) return {};
  const std::string code = TextOf(response.xml, "Code");
  const std::string answer = fmt::format("{} answered {}", server, Quote(response, settings.keys));
  const std::string not_s3 = answer + ", which is not S3's answer; check AWS_ENDPOINT_URL";
  if (is_success) {
    // CompleteMultipartUpload sends its 200 before it has begun, and then may send an error.
    const bool is_cut_short = response.xml.name.empty() && response.http.body.starts_with("<?xml");
    return request.method == "POST" || !code.empty() || is_cut_short ? Passing(answer)
                                                                     : Lasting(not_s3);
  }

  std::string region = response.Header("x-amz-bucket-region");
  if (region.empty() && code != "NoSuchBucket") region = TextOf(response.xml, "Region");
  if (IsOneOf(code, {"AuthorizationHeaderMalformed", "InvalidRegion"}) || status == 301 ||
      status == 307 || (status == 400 && !region.empty() && region != settings.region)) {
    const bool is_told = !region.empty() && region != settings.region;
    return BadSettings(
        is_told ? fmt::format("the bucket {0} is in the region {1}, not {2}; set AWS_REGION={1}",
                              bucket, Abridge(region, 64), settings.region)
                : fmt::format("{}; check that AWS_REGION, which is {}, names the bucket's region",
                              answer, settings.region));
  }
  if (code == "NoSuchBucket") {
    return Lasting(fmt::format("{} has no bucket named {}; correct the name, or make the bucket",
                               server, bucket));
  }
  if (IsOneOf(code, {"NoSuchKey", "NoSuchUpload", "InvalidPart"}) ||
      (status == 404 && request.method == "HEAD")) {
    return {absl::NotFoundError(answer)};
  }
  // The object that a range was asked of is no longer there.
  if (status == 412 || status == 416) return {absl::NotFoundError(answer)};
  if (code == "RequestTimeTooSkewed") {
    return Lasting(fmt::format(
        "this machine's clock is too far from the server's, which says {}; set it right",
        Abridge(response.Header("date"), 64)));
  }
  if (code == "InvalidObjectState")
    return Lasting(answer + "; restore the object from its archive");
  if (status == 401 || status == 403 || code.find("Token") != std::string::npos) {
    return JudgeAccess(code, answer, settings.keys);
  }
  if (status == 507) return Lasting(answer + "; free some space there");
  if ((status >= 500 && status != 501) || status == 408 || status == 429 ||
      IsOneOf(code,
              {"BadDigest", "IncompleteBody", "OperationAborted", "RequestTimeout", "SlowDown"})) {
    return Passing(answer);
  }
  return Lasting(code.empty() && request.method != "HEAD" ? not_s3 : answer);
}

}  // namespace millrace::s3
