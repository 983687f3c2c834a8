#include "client/request/parameter_flags.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "client/process/interrupt.h"
#include "client/request/describe.h"
#include "client/request/places.h"

namespace millrace {
namespace {

using Words = std::vector<std::string>;

bool IsOption(const std::string& word) { return word.size() > 1 && word.starts_with('-'); }

// How many of the words after an option of mrctl's own are surely its values.
size_t ValuesAfter(const Flags& flags, const std::string& word) {
  return flags.ValuesOf(word).value_or(0) > 0 ? 1 : 0;
}

bool IsForeign(const Flags& flags, const std::string& word) {
  return word.starts_with("--") && word.size() > 2 &&
         !flags.ValuesOf(word.substr(0, word.find('=')));
}

// Its side files too, since it may read them while it declares itself. No job if an option that
// only the job could explain comes first.
JobRequest FindJobAmong(const Flags& flags, const Words& words, int words_before_job) {
  JobRequest request;
  for (size_t i = 0; i < words.size(); i += 1 + ValuesAfter(flags, words[i])) {
    if (IsForeign(flags, words[i]) && request.job.empty()) break;
    if (!IsOption(words[i]) && words_before_job-- == 0) request.job = words[i];
    for (size_t k = i + 1; words[i] == "--file" && k < words.size() && !IsOption(words[k]); ++k) {
      const std::string name = Path(words[k]).filename();
      if (IsSafeName(name) && std::ranges::count(request.files, name, &LocalFile::name) == 0) {
        request.files.push_back({words[k], name});
      }
    }
  }
  return request;
}

bool IsTruthValue(const std::string& word) {
  const std::string lower = absl::AsciiStrToLower(word);
  return lower == "true" || lower == "false" || lower == "yes" || lower == "no";
}

absl::Status NoSuchOption(const std::string& word, const std::string& job,
                          const proto::Description& description) {
  std::string known;
  for (const auto& parameter : description.parameters()) known += " --" + parameter.name();
  return absl::InvalidArgumentError(fmt::format(
      "unexpected argument '{}': it is no option of mrctl's (see --help), and {} takes{}", word,
      job, known.empty() ? " no parameters" : known));
}

}  // namespace

absl::StatusOr<Words> SpellOutParameters(const Flags& flags, const Words& arguments,
                                         int words_before_job) {
  std::optional<proto::Description> description;
  const JobRequest request = FindJobAmong(flags, arguments, words_before_job);
  if (request.job.empty()) return arguments;

  Words spelled;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const bool has_next = word + 1 != arguments.end();
    if (*word == "--") {
      spelled.insert(spelled.end(), word, arguments.end());
      break;
    }
    if (!IsForeign(flags, *word)) {
      spelled.push_back(*word);
      if (has_next && ValuesAfter(flags, *word) != 0) spelled.push_back(*++word);
      continue;
    }
    if (!description) {
      ASSIGN_OR_RETURN(const Path executable, FindJob(request.job));
      ASSIGN_OR_RETURN(description, DescribeJob(executable, request, Checks::kSkip,
                                                CatchInterrupts().get_token()));
    }
    const size_t equals = word->find('=');
    const std::string name = word->substr(0, equals).substr(2);
    const auto parameter =
        std::ranges::find(description->parameters(), name, &proto::Description::Parameter::name);
    if (parameter == description->parameters().end())
      return NoSuchOption(*word, request.job, *description);

    std::string value = "true";
    if (equals != std::string::npos) {
      value = word->substr(equals + 1);
    } else if (has_next &&
               (parameter->is_flag() ? IsTruthValue(word[1]) : !word[1].starts_with("--"))) {
      value = *++word;
    } else if (!parameter->is_flag()) {
      return absl::InvalidArgumentError(
          fmt::format("{} needs a value. {}", *word, parameter->help()));
    }
    spelled.insert(spelled.end(), {"-D", name + "=" + value});
  }
  return spelled;
}

}  // namespace millrace
