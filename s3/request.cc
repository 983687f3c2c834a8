#include "s3/request.h"

// The EVP interface would first spend milliseconds on loading its providers.
#define OPENSSL_API_COMPAT 10101
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <openssl/md5.h>

#include <algorithm>
#include <atomic>
#include <random>

#include "common/limits.h"
#include "common/log.h"
#include "common/system/pause.h"
#include "common/text/s3_url.h"
#include "common/text/utf8.h"
#include "s3/errors.h"
#include "s3/libraries.h"
#include "s3/settings.h"

namespace millrace::s3 {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr size_t kMaxKeyBytes = 1024;
constexpr auto kDoubtfulPatience = 3s;
constexpr auto kFirstPause = 25ms;
constexpr auto kLongestPause = 2000ms;
constexpr auto kWarningPeriod = 10s;

std::atomic<bool> has_been_answered = false;

// As Signature Version 4 has it.
std::string Escape(std::string_view text, bool keeps_slashes) {
  std::string escaped;
  for (const unsigned char c : text) {
    const bool is_plain = absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || c == '~';
    if (is_plain || (keeps_slashes && c == '/')) {
      escaped += static_cast<char>(c);
    } else {
      escaped += fmt::format("%{:02X}", c);
    }
  }
  return escaped;
}

absl::StatusOr<std::string> Md5Of(const Body& body) {
  MD5_CTX state;
  MD5_Init(&state);
  std::string block(std::min(body.size, 64 * kKiB), '\0');
  for (uint64_t offset = 0; offset < body.size; offset += block.size()) {
    block.resize(std::min<uint64_t>(block.size(), body.size - offset));
    if (!body.read(offset, block)) return ErrnoError("read", "the file that is to be sent");
    MD5_Update(&state, block.data(), block.size());
  }
  std::string digest(MD5_DIGEST_LENGTH, '\0');
  MD5_Final(reinterpret_cast<unsigned char*>(digest.data()), &state);
  return absl::Base64Escape(digest);
}

// The signature covers the body through its MD5, which servers work out in any case, and which
// buckets with Object Lock demand.
HttpRequest ToHttp(const Request& request, const Settings& settings, const std::string& md5) {
  HttpRequest http = {request.method,    settings.BucketUrl(std::string(BucketOf(request.url))),
                      request.headers,   request.body,
                      request.into,      settings.region,
                      settings.keys.id,  settings.keys.secret,
                      settings.ca_bundle};
  http.url += "/" + Escape(KeyOf(request.url), /*keeps_slashes=*/true);
  char separator = '?';
  for (const auto& [name, value] : request.query) {
    http.url += fmt::format("{}{}={}", std::exchange(separator, '&'), name, Escape(value, false));
  }
  if (request.method == "PUT") http.headers.push_back("Content-MD5: " + md5);
  if (settings.keys.id.empty()) return http;
  http.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
  if (!settings.keys.session_token.empty()) {
    http.headers.push_back("x-amz-security-token: " + settings.keys.session_token);
  }
  return http;
}

Response Send(const S3Module& module, const HttpRequest& request, const std::stop_token& stop) {
  Response response = {module.send(request, stop), {}};
  if (response.http.fault != HttpResponse::Fault::kNone) return response;
  has_been_answered = true;
  response.xml = module.parse_xml(response.http.body).value_or(XmlElement());
  return response;
}

// Many threads may wait at once, and one line speaks for them all. It is logged as an error, since
// mrctl run shows its user no less.
void WarnOfWaiting(const absl::Status& trouble) {
  static std::atomic<Clock::time_point> next_warning;
  Clock::time_point due = next_warning;
  if (Clock::now() >= due &&
      next_warning.compare_exchange_strong(due, Clock::now() + kWarningPeriod)) {
    LogError("{}; still trying", Message(trouble));
  }
}

// Callers that were throttled together must not come back together.
std::chrono::milliseconds Jittered(std::chrono::milliseconds pause) {
  thread_local std::minstd_rand random(std::random_device{}());
  return pause / 2 + std::chrono::milliseconds(random() % (pause.count() / 2 + 1));
}

absl::StatusOr<Response> CallUntilSettled(const Request& request, const Patience& patience) {
  ASSIGN_OR_RETURN(const S3Module* const module, Libraries());
  ASSIGN_OR_RETURN(const std::string md5, Md5Of(request.body));
  std::optional<Clock::time_point> first_failure;
  bool has_renewed_keys = false;
  for (auto pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    ASSIGN_OR_RETURN(const std::shared_ptr<const Settings> settings, CurrentSettings());
    Response response = Send(*module, ToHttp(request, *settings, md5), patience.stop);
    if (patience.stop.stop_requested()) break;
    response.was_repeated = first_failure || response.http.sendings > 1;
    const Verdict verdict = Judge(request, response, *settings);
    if (verdict.status.ok()) return response;
    if (verdict.blames_settings && !std::exchange(has_renewed_keys, true)) {
      RETURN_IF_ERROR(CurrentSettings(settings.get()).status());
      continue;
    }
    if (!verdict.may_pass) return verdict.status;

    if (!first_failure) first_failure = Clock::now();
    const auto waited = floor<std::chrono::seconds>(Clock::now() - *first_failure);
    if (waited >=
        (patience.doubts_address && !has_been_answered ? kDoubtfulPatience : patience.longest)) {
      return absl::FailedPreconditionError(
          fmt::format("{}, and that has lasted {}s; check AWS_ENDPOINT_URL with its http:// or "
                      "https://, and that the server is up",
                      Message(verdict.status), waited.count()));
    }
    if (waited >= kDoubtfulPatience)
      WarnOfWaiting(WithContext("cannot " + request.action, verdict.status));
    if (!Pause(Jittered(pause), patience.stop)) break;
  }
  return absl::CancelledError("interrupted");
}

}  // namespace

std::string Response::Header(const std::string& name) const {
  const auto found = http.headers.find(name);
  return found == http.headers.end() ? "" : found->second;
}

std::string TextOf(const XmlElement& element, std::string_view child) {
  const auto found = std::ranges::find(element.children, child, &XmlElement::name);
  return found == element.children.end() ? "" : found->text;
}

Body BodyOf(std::string_view bytes) {
  return {bytes.size(), [bytes](uint64_t offset, std::span<char> into) {
            return bytes.copy(into.data(), into.size(), offset) == into.size();
          }};
}

absl::StatusOr<Response> Call(const Request& request, const Patience& patience) {
  RETURN_IF_ERROR(CheckUrl(request.url));
  absl::StatusOr<Response> response = CallUntilSettled(request, patience);
  RETURN_IF_ERROR(WithContext("cannot " + request.action, response.status()));
  return response;
}

absl::Status CheckUrl(std::string_view url) {
  const std::string_view bucket = BucketOf(url);
  // A secret may hold a slash, and so end what looks like the bucket.
  if (bucket.find_first_of(":@") != std::string_view::npos) {
    return absl::InvalidArgumentError(
        "an S3 path has a login or a port before its bucket; write s3://BUCKET/KEY, with the keys "
        "in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY and the server in AWS_ENDPOINT_URL");
  }
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_';
  };
  if (bucket.empty() || !absl::ascii_isalnum(bucket[0]) ||
      !std::ranges::all_of(bucket, is_allowed)) {
    return absl::InvalidArgumentError(
        fmt::format("{} names no bucket; write s3://BUCKET/KEY, with any glob in the key", url));
  }
  if (KeyOf(url).size() > kMaxKeyBytes || !IsUtf8(KeyOf(url))) {
    return absl::InvalidArgumentError(fmt::format(
        "{} cannot be in S3, whose keys are UTF-8 of at most {} bytes; choose another name", url,
        kMaxKeyBytes));
  }
  return absl::OkStatus();
}

}  // namespace millrace::s3
