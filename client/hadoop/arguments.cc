#include "client/hadoop/arguments.h"

#include <algorithm>
#include <span>
#include <utility>

namespace millrace::hadoop {
namespace {

enum class Takes { kNothing, kOne, kOneEachTime, kMany };

struct Option {
  std::string_view name;
  Takes takes;
  std::string_view value = {};
  std::string_view help = {};  // Without it, --help leaves the option out.
  bool generic = false;        // It must come before all that are not.
};

constexpr Option kOptions[] = {
    {"D", Takes::kOneEachTime, "NAME=VALUE", "A property", true},
    {"files", Takes::kOne, "PATH[#NAME],...", "Files and folders to ship", true},
    {"archives", Takes::kOne, "PATH[#NAME],...", "Archives to ship and unpack", true},
    {"fs", Takes::kOne, "", "", true},
    {"jt", Takes::kOne, "", "", true},
    {"input", Takes::kMany, "PATH...", "Files, folders and globs (required)"},
    {"output", Takes::kOne, "DIR", "The folder to make, which may be in s3a:// (required)"},
    {"mapper", Takes::kOne, "COMMAND", "Run by no shell; quotes group its words"},
    {"combiner", Takes::kOne, "COMMAND", "Run on sorted map output, zero or more times"},
    {"reducer", Takes::kOne, "COMMAND", "Or NONE, or aggregate"},
    {"numReduceTasks", Takes::kOne, "N", "0 writes what the mappers print (default: 1)"},
    {"file", Takes::kMany, "PATH...", "Files and folders to ship"},
    {"cmdenv", Takes::kOneEachTime, "NAME=VALUE", "A variable for the commands"},
    {"partitioner", Takes::kOne, "CLASS", "HashPartitioner or KeyFieldBasedPartitioner"},
    {"inputformat", Takes::kOne, "CLASS",
     "TextInputFormat, KeyValueTextInputFormat or NLineInputFormat"},
    {"lazyOutput", Takes::kNothing, "", "Leave out empty parts"},
    {"jobconf", Takes::kOneEachTime, "NAME=VALUE", "As -D, but anywhere"},
    {"outputformat", Takes::kOne},
    {"io", Takes::kOne},
    {"cacheFile", Takes::kMany},
    {"cacheArchive", Takes::kMany},
    {"background", Takes::kNothing},
    {"verbose", Takes::kNothing},
    {"debug", Takes::kNothing},
    {"help", Takes::kNothing},
    {"info", Takes::kNothing},
};

constexpr std::pair<std::string_view, std::string_view> kRefusedOptions[] = {
    {"libjars", "Java classes cannot run here; give -mapper and -reducer commands"},
    {"conf", "give its properties with -D"},
    {"additionalconfspec", "give its properties with -D"},
    {"dfs", "keep the data on a file system that all workers share"},
    {"tokenCacheFile", "give the cluster's token with --token-file"},
    {"inputreader", "set where records end with -D textinputformat.record.delimiter=TEXT"},
    {"mapdebug", "a failed command's standard error is shown, and --logs shows all of it"},
    {"reducedebug", "a failed command's standard error is shown, and --logs shows all of it"},
};

template <class... Parts>
absl::Status Misuse(fmt::format_string<Parts...> format, Parts&&... parts) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Parts>(parts)...));
}

// Hadoop takes one dash or two.
std::string_view OptionName(std::string_view word) {
  return word.starts_with('-') ? word.substr(word.starts_with("--") ? 2 : 1) : "";
}

const Option* FindOption(std::string_view word) {
  const Option* found = std::ranges::find(kOptions, OptionName(word), &Option::name);
  return found == std::end(kOptions) ? nullptr : found;
}

// Hadoop drops double quotes that enclose a whole value.
std::string Unquoted(const std::string& value) {
  const bool quoted =
      value.size() > 1 && value.starts_with('"') && value.find('"', 1) == value.size() - 1;
  return quoted ? value.substr(1, value.size() - 2) : value;
}

class Parser {
 public:
  explicit Parser(const std::vector<std::string>& arguments) : rest_(arguments) {}

  absl::StatusOr<CommandLine> Run() {
    while (!rest_.empty()) RETURN_IF_ERROR(TakeOption(Take()));
    return std::move(line_);
  }

 private:
  const std::string& Take() { return std::exchange(rest_, rest_.subspan(1)).front(); }
  bool PlainWordFollows() const { return !rest_.empty() && !rest_.front().starts_with('-'); }

  absl::Status TakeOption(const std::string& word) {
    for (const auto& [name, remedy] : kRefusedOptions) {
      if (name == OptionName(word)) return Misuse("{} is not supported; {}", word, remedy);
    }
    if (const Option* option = FindOption(word)) {
      last_ = option;
      RETURN_IF_ERROR(CheckPlace(*option));
      return TakeValues(*option);
    }
    if (word.starts_with("-D")) {
      line_.options["D"].push_back(word.substr(2));
      last_ = FindOption("-D");
      return CheckPlace(*last_);
    }
    if (word.starts_with("--") || word == "-h") {
      line_.own_flags.push_back(word);
      while (PlainWordFollows()) line_.own_flags.push_back(Take());
      return absl::OkStatus();
    }
    if (word.starts_with('-')) return Misuse("there is no option {}; --help lists them", word);
    return Misuse("unexpected argument '{}'; {}", word, AdviceOnStrayWord());
  }

  std::string AdviceOnStrayWord() const {
    const std::string_view name = last_ == nullptr ? "" : last_->name;
    if (name == "mapper" || name == "combiner" || name == "reducer") {
      return "quote a command that has several words";
    }
    if (name == "files" || name == "archives") {
      return fmt::format("-{} takes one list, with commas and no spaces between its paths", name);
    }
    if (last_ == nullptr) return "an option starts with a dash, and --help lists them";
    if (last_->takes == Takes::kNothing) return fmt::format("-{} takes no value", name);
    return fmt::format("-{} takes one value; quote one that has spaces", name);
  }

  absl::Status CheckPlace(const Option& option) {
    if (!option.generic && first_specific_.empty()) first_specific_ = option.name;
    if (!option.generic || first_specific_.empty()) return absl::OkStatus();
    return Misuse("-{} must come before -{}, as in Hadoop", option.name, first_specific_);
  }

  absl::Status TakeValues(const Option& option) {
    std::vector<std::string>& values = line_.options[std::string(option.name)];
    if (option.takes == Takes::kNothing) return absl::OkStatus();
    if (rest_.empty() || Unquoted(rest_.front()).empty() || FindOption(rest_.front()) != nullptr) {
      return Misuse("-{} needs a value", option.name);
    }
    const std::string value = Unquoted(Take());
    if (option.takes == Takes::kOne && !values.empty()) {
      line_.warnings.push_back(fmt::format(
          "-{0} {1} does nothing: as in Hadoop, only the first -{0} counts", option.name, value));
      return absl::OkStatus();
    }
    values.push_back(value);
    while (option.takes == Takes::kMany && PlainWordFollows()) values.push_back(Unquoted(Take()));
    return absl::OkStatus();
  }

  std::span<const std::string> rest_;
  std::string_view first_specific_;
  const Option* last_ = nullptr;
  CommandLine line_;
};

}  // namespace

std::optional<std::string> CommandLine::Value(const std::string& name) const {
  const std::vector<std::string> values = Values(name);
  if (values.empty()) return std::nullopt;
  return values.front();
}

std::vector<std::string> CommandLine::Values(const std::string& name) const {
  return Has(name) ? options.at(name) : std::vector<std::string>();
}

absl::StatusOr<CommandLine> ParseCommandLine(const std::vector<std::string>& arguments) {
  return Parser(arguments).Run();
}

std::string OptionsHelp() {
  std::string help = "Hadoop's options, of which -D, -files and -archives come first:";
  for (const Option& option : kOptions) {
    if (option.help.empty()) continue;
    help +=
        fmt::format("\n  {:<28}{}", fmt::format("-{} {}", option.name, option.value), option.help);
  }
  return help;
}

}  // namespace millrace::hadoop
