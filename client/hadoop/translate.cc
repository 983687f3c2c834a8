#include "client/hadoop/translate.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <filesystem>

#include "client/hadoop/configuration.h"
#include "common/flags.h"
#include "common/limits.h"
#include "common/text/s3_url.h"
#include "common/text/text.h"

namespace millrace::hadoop {
namespace {

constexpr char kReducers[] = "mapreduce.job.reduces";
constexpr char kSharedDisk[] =
    "copy the data to S3, or to a file system that all workers share, and give its path";
constexpr uint64_t kHadoopBlockBytes = 128 * kMiB;

// Options that only set a property.
constexpr std::pair<const char*, const char*> kPropertyOptions[] = {
    {"numReduceTasks", kReducers},
    {"inputformat", "mapred.input.format.class"},
    {"outputformat", "mapred.output.format.class"},
    {"partitioner", "mapred.partitioner.class"},
    {"io", "stream.map.input"},
    {"io", "stream.map.output"},
    {"io", "stream.reduce.input"},
    {"io", "stream.reduce.output"},
    {"fs", "fs.defaultFS"},
};

std::vector<std::string> Split(const std::string& text, char separator) {
  return absl::StrSplit(text, separator, absl::SkipEmpty());
}

// Commas inside a glob's braces do not separate.
std::vector<std::string> SplitPaths(std::string_view list) {
  std::vector<std::string> paths(1);
  int depth = 0;
  for (const char c : list) {
    if (c == '{') ++depth;
    if (c == '}' && depth > 0) --depth;
    if (c == ',' && depth == 0) {
      paths.emplace_back();
    } else {
      paths.back() += c;
    }
  }
  return paths;
}

// To Hadoop a key is a path, in which . and .. and a doubled slash mean what they do on a disk.
std::string TidyAsHadoopDoes(const std::string& url) {
  const std::string key = std::filesystem::path(KeyOf(url)).relative_path().lexically_normal();
  return WithKey(url, key == "." ? "" : key);
}

absl::StatusOr<std::string> PlainPath(const std::string& option, const std::string& text) {
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(fmt::format("-{} '{}': {}", option, text, why));
  };
  if (text.empty()) return refuse("the path is empty");
  if (IsS3Url(text)) return TidyAsHadoopDoes(text);
  if (IsS3UrlShortOfSlashes(text)) return refuse("it lacks a slash; write s3a://BUCKET/KEY");
  const std::string scheme = text.substr(0, text.find_first_of(":/"));
  const std::string rest = text.substr(scheme.size());
  if (!rest.starts_with(":/") && !text.starts_with("hdfs:")) return text;
  if (scheme != "file")
    return refuse(fmt::format("{}: paths are not supported; {}", scheme, kSharedDisk));
  if (!rest.starts_with("://")) return rest.substr(1);
  for (const std::string_view host : {":///", "://localhost/"}) {
    if (rest.starts_with(host)) return rest.substr(host.size() - 1);
  }
  return refuse("a file: path names no host; write file:///PATH");
}

class Translator {
 public:
  explicit Translator(const CommandLine& line) : line_(line) {}

  absl::StatusOr<Translation> Run() {
    result_.warnings = line_.warnings;
    result_.request.job = "stream";
    RETURN_IF_ERROR(ReadProperties());
    ASSIGN_OR_RETURN(PropertyReader::Map params, properties_.Params());
    DropS3Settings(params);
    absl::Status first_bad_value;
    const PropertyReader given(std::move(params), [&](const std::string& message) {
      first_bad_value.Update(absl::InvalidArgumentError(message));
    });
    RETURN_IF_ERROR(RefuseOtherClusters(given));
    RETURN_IF_ERROR(ReadPaths(given));
    RETURN_IF_ERROR(ReadShipments());
    RETURN_IF_ERROR(ReadVariables());
    ReadSettings(given);
    RETURN_IF_ERROR(first_bad_value);
    ReadCommands();
    if (line_.Has("lazyOutput")) result_.AddArgument("lazyOutput", "true");
    for (const auto& [name, value] : given.all()) result_.AddParam(name, value);
    return std::move(result_);
  }

 private:
  proto::Submission& job() { return result_.request.submission; }

  // From the weakest to the strongest.
  absl::Status ReadProperties() {
    for (const char* option : {"D", "jobconf"}) {
      for (const std::string& setting : line_.Values(option)) {
        const size_t equals = setting.find('=');
        const std::string name(Trimmed(std::string_view(setting).substr(0, equals)));
        if (equals == std::string::npos || name.empty()) {
          return absl::InvalidArgumentError(
              fmt::format("-{} '{}' is not NAME=VALUE", option, setting));
        }
        if (name.starts_with(kArgumentPrefix)) {
          return absl::InvalidArgumentError(name + " is not a property that can be set");
        }
        properties_.Set(name, setting.substr(equals + 1));
      }
    }
    if (const auto count = line_.Value("numReduceTasks")) {
      RETURN_IF_ERROR(
          WithContext("-numReduceTasks", ParseNumber(*count, 0, kMaxReducers).status()));
    }
    for (const auto& [option, property] : kPropertyOptions) {
      if (const auto value = line_.Value(option)) properties_.SetByOption(option, property, *value);
    }
    if (line_.Value("reducer") == "NONE") properties_.Set(kReducers, "0");
    return absl::OkStatus();
  }

  // Properties are stored with the job and given to its commands, which keys must never be.
  void DropS3Settings(PropertyReader::Map& params) {
    const auto is_for_s3 = [](const auto& param) {
      return param.first.starts_with("fs.s3a.") || param.first.starts_with("fs.s3n.") ||
             param.first.starts_with("fs.s3.");
    };
    if (std::erase_if(params, is_for_s3) == 0) return;
    result_.warnings.emplace_back(
        "the fs.s3a properties are dropped; the servers reach S3 as AWS_ENDPOINT_URL, "
        "AWS_ACCESS_KEY_ID and AWS's other variables say");
  }

  absl::Status RefuseOtherClusters(const PropertyReader& given) const {
    const std::string system = given.Text("fs.defaultFS", "local");
    if (system != "local" && !system.starts_with("file:")) {
      return absl::InvalidArgumentError(
          fmt::format("the file system {} is not supported; {}", system, kSharedDisk));
    }
    if (line_.Value("jt").value_or("local") == "local") return absl::OkStatus();
    return absl::InvalidArgumentError("-jt is not supported; name a Millrace master with --master");
  }

  absl::Status ReadPaths(const PropertyReader& given) {
    for (const char* option : {"input", "output"}) {
      if (!line_.Has(option))
        return absl::InvalidArgumentError(fmt::format("-{} is required", option));
    }
    if (!given.Text("mapred.input.dir").empty()) {
      return absl::InvalidArgumentError(given.AsTyped("mapred.input.dir") +
                                        " is not supported; use -input");
    }
    for (const std::string& list : line_.Values("input")) {
      for (const std::string& text : SplitPaths(list)) {
        ASSIGN_OR_RETURN(*job().add_inputs(), PlainPath("input", text));
      }
    }
    job().set_keep_repeats(true);
    job().set_hide_named(true);
    ASSIGN_OR_RETURN(*job().mutable_settings()->mutable_output(),
                     PlainPath("output", *line_.Value("output")));
    return absl::OkStatus();
  }

  absl::Status ReadShipments() {
    for (const std::string option : {"files", "cacheFile", "archives", "cacheArchive"}) {
      const bool unpack = option == "archives" || option == "cacheArchive";
      for (const std::string& entry : Split(absl::StrJoin(line_.Values(option), ","), ',')) {
        const size_t hash = std::min(entry.find('#'), entry.size());
        const std::string alias = entry.substr(std::min(hash + 1, entry.size()));
        RETURN_IF_ERROR(AddShipment(option, entry.substr(0, hash), alias, unpack));
      }
    }
    for (const std::string& path : line_.Values("file")) {
      RETURN_IF_ERROR(AddShipment("file", path, /*name=*/"", /*unpack=*/false));
    }
    return absl::OkStatus();
  }

  absl::Status AddShipment(const std::string& option, const std::string& text, std::string name,
                           bool unpack) {
    ASSIGN_OR_RETURN(const Path path, PlainPath(option, text));
    if (name.empty()) name = (path.has_filename() ? path : path.parent_path()).filename();
    if (!IsSafeName(name)) {
      return absl::InvalidArgumentError(fmt::format(
          "-{} {}: '{}' cannot be its name in a task's folder; give another as PATH#NAME", option,
          text, name));
    }
    result_.shipments.push_back({path, name, unpack});
    return absl::OkStatus();
  }

  // Hadoop joins all of -cmdenv with spaces, and splits it again.
  absl::Status ReadVariables() {
    for (const std::string& typed : line_.Values("cmdenv")) {
      const absl::StatusOr<std::string> expanded = properties_.Expanded(typed);
      if (!expanded.ok()) return WithContext("-cmdenv " + typed, expanded.status());
      for (const std::string& word : Split(*expanded, ' ')) {
        const size_t equals = word.find('=');
        if (equals != 0 && equals != std::string::npos) {
          result_.AddParam(std::string(kVariablePrefix) + word.substr(0, equals),
                           word.substr(equals + 1));
        } else {
          result_.warnings.push_back(fmt::format(
              "-cmdenv '{}': as in Hadoop, a value ends at a space and '{}' is dropped; "
              "-D NAME=VALUE keeps spaces",
              typed, word));
        }
      }
    }
    return absl::OkStatus();
  }

  void ReadSettings(const PropertyReader& given) {
    proto::Settings& settings = *job().mutable_settings();
    settings.set_job_name(given.Text("mapreduce.job.name"));

    job().set_recursive(given.Flag("mapreduce.input.fileinputformat.input.dir.recursive", false));
    const uint64_t least_split =
        given.Number("mapreduce.input.fileinputformat.split.minsize", 0, 0, INT64_MAX);
    if (least_split > 1) settings.set_split_bytes(std::max(least_split, kHadoopBlockBytes));

    const int64_t tries =
        std::max(given.Number("mapreduce.map.maxattempts", 0, 1, kMostAttempts),
                 given.Number("mapreduce.reduce.maxattempts", 0, 1, kMostAttempts));
    if (tries != 0) job().set_max_attempts(tries);
    const int64_t timeout_ms =
        given.Number("mapreduce.task.timeout", job().task_timeout_ms(), 0, INT64_MAX);
    job().set_task_timeout_ms(std::min<int64_t>(timeout_ms, UINT32_MAX));

    job().set_no_map_backups(!given.Flag("mapreduce.map.speculative", true));
    job().set_no_reduce_backups(!given.Flag("mapreduce.reduce.speculative", true));
  }

  void ReadCommands() {
    for (const std::string role : {"mapper", "combiner", "reducer"}) {
      const std::optional<std::string> command = line_.Value(role);
      const std::string identity = role == "mapper" ? "IdentityMapper" : "IdentityReducer";
      if (!command || command == identity ||
          command == "org.apache.hadoop.mapred.lib." + identity) {
        continue;
      }
      result_.commands[role] = *command;
    }
  }

  const CommandLine& line_;
  Configuration properties_;
  Translation result_;
};

}  // namespace

void Translation::AddParam(const std::string& name, const std::string& value) {
  proto::Param& param = *request.submission.mutable_settings()->add_params();
  param.set_name(name);
  param.set_value(value);
}

void Translation::AddArgument(const std::string& name, const std::string& value) {
  AddParam(std::string(kArgumentPrefix) + name, value);
}

absl::StatusOr<Translation> Translate(const CommandLine& line) { return Translator(line).Run(); }

}  // namespace millrace::hadoop
