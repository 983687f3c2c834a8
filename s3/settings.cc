#include "s3/settings.h"

#include <absl/strings/ascii.h>
#include <absl/time/clock.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <mutex>

#include "common/limits.h"
#include "common/system/files.h"
#include "common/system/spawn.h"
#include "s3/libraries.h"
#include "s3/profile.h"

namespace millrace::s3 {
namespace {

constexpr char kLabelCharacters[] = "abcdefghijklmnopqrstuvwxyz0123456789-";

std::string FirstSet(std::initializer_list<std::string> values) {
  const auto* const found = std::ranges::find_if_not(values, &std::string::empty);
  return found == values.end() ? "" : *found;
}

// What the command prints on its standard error is dropped, since it may hold a secret.
absl::StatusOr<std::string> OutputOf(const std::string& command) {
  ASSIGN_OR_RETURN(const UniqueFd nothing, OpenFile("/dev/null", O_RDWR));
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return ErrnoError("make", "a pipe");
  UniqueFd read_end(ends[0]);
  UniqueFd write_end(ends[1]);
  pid_t pid = 0;
  const int error = Spawn({.command = {"/bin/sh", "-c", command},
                           .descriptors = {{STDIN_FILENO, nothing.get()},
                                           {STDOUT_FILENO, write_end.get()},
                                           {STDERR_FILENO, nothing.get()}}},
                          pid);
  if (error != 0) return ErrnoError("start", "/bin/sh", error);
  write_end.Reset();
  std::string output(64 * kKiB, '\0');
  output.resize(std::max<ssize_t>(0, ReadFully(read_end.get(), output.data(), output.size())));
  read_end.Reset();
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  if (status != 0) return absl::FailedPreconditionError("it failed");
  return output;
}

absl::Status RunCredentialProcess(const std::string& command, Keys& keys) {
  ASSIGN_OR_RETURN(const std::string output, OutputOf(command));
  ASSIGN_OR_RETURN(const S3Module* const module, Libraries());
  std::map<std::string, std::string> printed = module->parse_json(output);
  keys.id = printed["AccessKeyId"];
  keys.secret = printed["SecretAccessKey"];
  keys.session_token = printed["SessionToken"];
  const std::string expiry = printed["Expiration"];
  if (printed["Version"] == "1" && !keys.id.empty() &&
      (expiry.empty() || absl::ParseTime(absl::RFC3339_full, expiry, &keys.expiry, nullptr))) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError("it did not print keys as JSON of version 1");
}

absl::StatusOr<Keys> FindKeys(const Profile& profile) {
  Keys keys = {Variable("AWS_ACCESS_KEY_ID"), Variable("AWS_SECRET_ACCESS_KEY"),
               Variable("AWS_SESSION_TOKEN"), "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"};
  if (!keys.session_token.empty()) keys.source += ", with AWS_SESSION_TOKEN";
  if (!keys.id.empty() || !keys.secret.empty()) return keys;
  keys = {profile["aws_access_key_id"], profile["aws_secret_access_key"],
          profile["aws_session_token"], fmt::format("the profile '{}'", profile.name)};
  // Any keys beside a role are only the means to assume it.
  if (!FirstSet({profile["role_arn"], profile["sso_session"], profile["sso_start_url"]}).empty()) {
    return absl::FailedPreconditionError(fmt::format(
        "{} has a role or a single sign-on, which Millrace does not use itself; name another in "
        "AWS_PROFILE, with credential_process = aws configure export-credentials --profile {}",
        keys.source, profile.name));
  }
  if (!keys.id.empty() || profile["credential_process"].empty()) return keys;
  const absl::Status ran = RunCredentialProcess(profile["credential_process"], keys);
  if (ran.ok()) return keys;
  return absl::FailedPreconditionError(
      fmt::format("the credential_process of {} gave no keys: {}; run it yourself to see why",
                  keys.source, Message(ran)));
}

// No message shows a value, since a secret may have been put in the wrong place.
absl::Status Check(const Settings& settings) {
  const auto& [endpoint, region, ca_bundle, keys] = settings;
  const bool has_scheme = endpoint.starts_with("http://") || endpoint.starts_with("https://");
  if (!endpoint.empty() && (!has_scheme || endpoint.find_first_of("@?# ") != std::string::npos)) {
    return absl::FailedPreconditionError(
        "AWS_ENDPOINT_URL, or the profile's endpoint_url, must be such as https://HOST:PORT, with "
        "http:// or https:// and with no login");
  }
  if (!std::ranges::all_of(region,
                           [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; })) {
    return absl::FailedPreconditionError(
        "AWS_REGION, or the profile's region, must be a name such as eu-west-1");
  }
  if (keys.id.empty() != keys.secret.empty()) {
    return absl::FailedPreconditionError(fmt::format(
        "only one of the access key and its secret is set, in {}; set both", keys.source));
  }
  if (std::ranges::any_of(keys.id + keys.session_token, absl::ascii_iscntrl)) {
    return absl::FailedPreconditionError(
        fmt::format("the keys of {} have a line break within them; take it out", keys.source));
  }
  return absl::OkStatus();
}

}  // namespace

std::string Settings::BucketUrl(const std::string& bucket) const {
  if (!endpoint.empty()) return endpoint + "/" + bucket;
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // AWS's certificate covers one label before the host, so a name with a dot goes in the path.
  const bool is_label = bucket.find_first_not_of(kLabelCharacters) == std::string::npos;
  return is_label ? fmt::format("https://{}.{}", bucket, host)
                  : fmt::format("https://{}/{}", host, bucket);
}

absl::StatusOr<Settings> ReadSettings() {
  ASSIGN_OR_RETURN(const Profile profile, ReadProfile());
  Settings settings;
  settings.endpoint = FirstSet({Variable("AWS_ENDPOINT_URL_S3"), Variable("AWS_ENDPOINT_URL"),
                                profile["s3.endpoint_url"], profile["endpoint_url"]});
  while (settings.endpoint.ends_with('/')) settings.endpoint.pop_back();
  settings.region = FirstSet(
      {Variable("AWS_REGION"), Variable("AWS_DEFAULT_REGION"), profile["region"], "us-east-1"});
  settings.ca_bundle = FirstSet({Variable("AWS_CA_BUNDLE"), profile["ca_bundle"]});
  ASSIGN_OR_RETURN(settings.keys, FindKeys(profile));
  RETURN_IF_ERROR(Check(settings));
  return settings;
}

absl::StatusOr<std::shared_ptr<const Settings>> CurrentSettings(const Settings* refused) {
  constexpr absl::Duration kLongestKept = absl::Minutes(15);
  static std::mutex mutex;
  static auto& current = *new std::shared_ptr<const Settings>;
  static absl::Time renewal = absl::InfinitePast();

  const std::lock_guard lock(mutex);
  const absl::Time now = absl::Now();
  if (current != nullptr && current.get() == refused) renewal = now;
  if (now < renewal) return current;
  absl::StatusOr<Settings> settings = ReadSettings();
  if (settings.ok()) {
    current = std::make_shared<const Settings>(*std::move(settings));
  } else if (current == nullptr || current.get() == refused || current->keys.expiry <= now) {
    return settings.status();
  }
  renewal = now + std::min(kLongestKept, (current->keys.expiry - now) / 2);
  return current;
}

}  // namespace millrace::s3
