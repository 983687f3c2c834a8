#include "master/scheduler/job/shown_request.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "common/text/hadoop_properties.h"
#include "common/text/s3_url.h"
#include "common/text/utf8.h"

namespace millrace {
namespace {

constexpr int kMostInputsShown = 20;
constexpr int kMostParamsShown = 100;
constexpr size_t kMostBytesShown = 512;

std::string Shortened(const std::string& text) { return Abridge(text, kMostBytesShown); }

// A bare "key" is not among these, since in MapReduce it nearly always means a record's.
bool NameSuggestsSecret(std::string name) {
  constexpr std::array kWords = {"password",   "passwd", "passphrase", "secret",     "token",
                                 "credential", "apikey", "accesskey",  "privatekey", "accountkey"};
  std::erase_if(name, [](unsigned char c) { return !absl::ascii_isalpha(c); });
  absl::AsciiStrToLower(&name);
  return std::ranges::any_of(
      kWords, [&](const char* word) { return name.find(word) != std::string::npos; });
}

// Streaming's -cmdenv is how Hadoop users pass secrets, under any name.
bool MayBeSecret(const proto::Param& param) {
  const size_t url = param.value().find("://");
  const bool has_login =
      url != std::string::npos && param.value().find('@', url) != std::string::npos;
  return has_login || param.name().starts_with(hadoop::kVariablePrefix) ||
         NameSuggestsSecret(param.name());
}

}  // namespace

proto::JobStatus ShowRequest(const JobSpec& job) {
  const proto::Submission& submission = job.submission;
  proto::JobStatus status;
  status.set_id(job.id);
  status.set_name(submission.settings().job_name());
  status.set_output(submission.settings().output());
  status.set_submitted_unix_ms(UnixMillisOf(job.submitted));
  status.set_submitter(Shortened(submission.submitter()));
  status.set_priority(submission.priority());
  status.set_input_files(job.input.input_files());
  status.set_input_bytes(job.input.input_bytes());

  for (int i = 0; i < std::min(submission.inputs_size(), kMostInputsShown); ++i) {
    const std::string& typed = submission.inputs(i);
    const std::string name =
        i < submission.input_names_size() ? submission.input_names(i) + "=" : "";
    const std::string folder =
        typed.starts_with('/') || IsS3Url(typed) ? "" : submission.working_dir() + "/";
    status.add_inputs(Shortened(fmt::format("{}{}{}", name, folder, typed)));
  }
  if (submission.inputs_size() > kMostInputsShown) status.add_inputs("...");

  for (const proto::Param& given : submission.settings().params()) {
    proto::Param& param = *status.add_params();
    if (status.params_size() > kMostParamsShown) {
      param.set_name("...");
      break;
    }
    param.set_name(Shortened(given.name()));
    param.set_value(MayBeSecret(given) ? "(hidden)" : Shortened(given.value()));
  }
  return status;
}

}  // namespace millrace
