#include "client/request/job_flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <iconv.h>

#include <algorithm>

#include "client/process/interrupt.h"
#include "client/report/console.h"
#include "client/report/table.h"
#include "client/request/describe.h"
#include "client/request/parameter_flags.h"
#include "client/request/places.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/utf8.h"

namespace millrace {
namespace {

using proto::Settings;
using proto::Submission;

// A reader that hands what `parse` makes of the value to `store`.
template <class Parse, class Store>
Flags::Reader Reading(Parse parse, Store store) {
  return [=](const std::string& text) -> absl::Status {
    ASSIGN_OR_RETURN(auto value, parse(text));
    store(std::move(value));
    return absl::OkStatus();
  };
}

auto NumberIn(uint64_t least, uint64_t most) {
  return [=](const std::string& text) { return ParseNumber(text, least, most); };
}

absl::StatusOr<std::string> ParsePath(const std::string& text) {
  if (text.empty()) return absl::InvalidArgumentError("the path is empty");
  return text;
}

absl::StatusOr<uint64_t> ParseSplitSize(const std::string& text) {
  absl::StatusOr<uint64_t> size = ParseSize(text);
  if (size.ok() && *size == 0) return absl::InvalidArgumentError("a split needs at least one byte");
  return size;
}

absl::StatusOr<proto::Compression> ParseCompression(const std::string& text) {
  if (text == "gzip") return proto::COMPRESSION_GZIP;
  if (text == "zstd") return proto::COMPRESSION_ZSTD;
  return absl::InvalidArgumentError(fmt::format("'{}' is neither gzip nor zstd", text));
}

// UTF-8 needs no converting, and so may be read in splits.
absl::StatusOr<std::string> ParseEncoding(const std::string& text) {
  const std::string name = absl::AsciiStrToUpper(text);
  if (name == "UTF-8" || name == "UTF8") return std::string();
  // After a slash come iconv's orders to drop or replace what it cannot convert.
  const bool is_name = !name.empty() && IsAscii(name) && name.find('/') == std::string::npos;
  if (const iconv_t converter = iconv_open("UTF-8", name.c_str());
      reinterpret_cast<intptr_t>(converter) != -1) {
    iconv_close(converter);
    if (is_name) return text;
  }
  return absl::InvalidArgumentError(fmt::format(
      "'{}' is not an encoding; iconv -l lists them, such as latin1, windows-1252 and gbk", text));
}

absl::StatusOr<int32_t> ParsePriority(const std::string& text) {
  constexpr int32_t kHighest = 100;
  const std::string name = absl::AsciiStrToLower(text);
  const std::optional<int32_t> level = name == "low"      ? -1
                                       : name == "normal" ? 0
                                       : name == "high"   ? 1
                                                          : ParseDecimal<int32_t>(text);
  if (level && *level >= -kHighest && *level <= kHighest) return *level;
  return absl::InvalidArgumentError(fmt::format(
      "'{0}' is not low, normal, high, or a whole number from -{1} to {1}", text, kHighest));
}

absl::StatusOr<proto::Param> ParseParam(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return absl::InvalidArgumentError(fmt::format("'{}' is not NAME=VALUE", text));
  }
  proto::Param param;
  param.set_name(text.substr(0, equals));
  param.set_value(text.substr(equals + 1));
  return param;
}

void AddSettingFlags(Flags& flags, Settings& settings) {
  const auto add_param = [&](proto::Param param) { *settings.add_params() = std::move(param); };
  flags
      .Add("-D", "NAME=VALUE", Reading(ParseParam, add_param),
           "One of the job's parameters; also as --NAME VALUE")
      .Repeatable();
  flags
      .Add("--reducers", "N",
           Reading(NumberIn(0, kMaxReducers), [&](uint64_t n) { settings.set_reducers(n); }),
           "Reduce tasks; 0 writes what the maps emit")
      .Default("by the job and its input");
  flags
      .Add("--split-size", "SIZE",
           Reading(ParseSplitSize, [&](uint64_t size) { settings.set_split_bytes(size); }),
           "Input for each map task")
      .Default("by the job and its input");
  flags.Add("--compress", "gzip|zstd",
            Reading(ParseCompression, [&](auto format) { settings.set_compression(format); }),
            "Compress the output files");
  AddBadRecordsFlag(flags, settings);
  flags.AddSwitch("--as-text", [&] { settings.set_as_text(true); }, kAsTextHelp);
  AddEncodingFlag(flags, *settings.mutable_encoding());
}

void AddLimitFlags(Flags& flags, Submission& job) {
  flags
      .Add("--max-attempts", "N",
           Reading(NumberIn(1, 1000), [&](uint64_t n) { job.set_max_attempts(n); }),
           "Tries for each task")
      .Default(std::to_string(job.max_attempts()));
  flags
      .Add("--task-timeout", "DURATION",
           Reading(ParseDuration, [&](auto time) { job.set_task_timeout_ms(time.count()); }),
           "End an attempt that shows no progress for this long; 0 never does")
      .Default(FormatDuration(std::chrono::milliseconds(job.task_timeout_ms())));
  flags.Add("--timeout", "DURATION",
            Reading(ParseDuration, [&](auto time) { job.set_timeout_ms(time.count()); }),
            "Cancel the job after this long");
  AddNoBackupsFlag(flags, job);
}

absl::Status PrintParameters(const JobRequest& request) {
  ASSIGN_OR_RETURN(const Path executable, FindJob(request.job));
  ASSIGN_OR_RETURN(const proto::Description job,
                   DescribeJob(executable, request, Checks::kSkip, CatchInterrupts().get_token()));
  std::vector<TableRow> rows;
  for (const auto& parameter : job.parameters()) {
    rows.push_back(
        {fmt::format("-D {}={}", parameter.name(), parameter.fallback()), parameter.help()});
  }
  for (const auto& input : job.inputs()) {
    rows.push_back({fmt::format("--input {}=PATH", input.name()), input.help()});
  }
  if (!job.summary().empty()) PrintResult(fmt::format("{}: {}\n\n", request.job, job.summary()));
  PrintResult(
      rows.empty()
          ? request.job + " lists no parameters."
          : fmt::format(
                "Parameters of {}, with their defaults. Each may be typed as --NAME VALUE:\n{}",
                request.job, FormatTable(rows, "  ")));
  return absl::OkStatus();
}

}  // namespace

void AddTaskFlags(Flags& flags, JobRequest& request) {
  Submission& job = request.submission;
  flags.AddText("JOB", "", request.job, "A built-in job's name, or a path with a slash").Required();
  const Flags::Reader add_input =
      Reading(ParsePath, [&](std::string path) { job.add_inputs(path); });
  flags.AddRest("INPUT", add_input,
                "Files, folders, globs, s3:// paths and pipes; - is standard input");
  flags.Add("--input", "PATH", add_input, "The same; or NAME=PATH, for a job's named input")
      .TakesMany();
  flags.AddSwitch(
      "--recursive", [&] { job.set_recursive(true); }, "Read the inputs' subfolders too");
  const auto add_file = [&](const Path& path) { request.files.push_back({path, path.filename()}); };
  flags.Add("--file", "PATH", Reading(ParsePath, add_file), "Ship this into each task's folder")
      .TakesMany();
  AddSettingFlags(flags, *job.mutable_settings());
}

void AddEncodingFlag(Flags& flags, std::string& encoding) {
  flags.Add("--encoding", "NAME",
            Reading(ParseEncoding, [&](std::string name) { encoding = std::move(name); }),
            "The input's, if it is not UTF-8: any that iconv -l lists");
}

void AddBadRecordsFlag(Flags& flags, Settings& settings) {
  flags
      .Add("--max-bad-records", "N",
           Reading(NumberIn(0, INT64_MAX), [&](uint64_t n) { settings.set_max_bad_records(n); }),
           "Bad records to skip and report before the job fails")
      .Default("0");
}

void AddNoBackupsFlag(Flags& flags, Submission& job) {
  const auto forbid_backups = [&] {
    job.set_no_map_backups(true);
    job.set_no_reduce_backups(true);
  };
  flags.AddSwitch("--no-backups", forbid_backups, "Start no second attempt at a slow task");
}

void AddNameAndPriorityFlags(Flags& flags, Submission& job) {
  flags.AddText("--name", "TEXT", *job.mutable_settings()->mutable_job_name(),
                "What to call the job in lists");
  flags
      .Add("--priority", "LEVEL",
           Reading(ParsePriority, [&](int32_t level) { job.set_priority(level); }),
           "Who gets free slots first: low, normal, high, or a number from -100 to 100")
      .Default("normal");
}

void AddJobFlags(Flags& flags, JobRequest& request) {
  Submission& job = request.submission;
  Settings& settings = *job.mutable_settings();
  flags
      .AddText("--output", "DIR", *settings.mutable_output(),
               "The folder to make, which may be s3://BUCKET/FOLDER")
      .Default("standard output");
  flags.AddSwitch(
      "--overwrite", [&] { job.set_overwrite(true); },
      "Replace an earlier job's output, once this one has succeeded");
  AddNameAndPriorityFlags(flags, job);
  AddLimitFlags(flags, job);
}

std::optional<int> ParseJobFlags(Flags& flags, const std::vector<std::string>& arguments,
                                 const JobRequest& request, int words_before_job) {
  const auto spelled = SpellOutParameters(flags, arguments, words_before_job);
  if (!spelled.ok()) return Refuse(spelled.status());
  const std::optional<int> exit_status = flags.Parse(*spelled);
  if (!exit_status && request.submission.inputs().empty()) {
    return Refuse(absl::InvalidArgumentError(
        "the job has no input; name files after it or with --input, or give - for standard input"));
  }
  if (exit_status != kExitSucceeded || std::ranges::count(arguments, "--version") > 0) {
    return exit_status;
  }
  if (request.job.empty()) {
    PrintResult(fmt::format("Built-in jobs: {}\nName a job before --help to see its parameters.",
                            absl::StrJoin(BuiltInJobs(), ", ")));
    return kExitSucceeded;
  }
  const absl::Status printed = PrintParameters(request);
  return printed.ok() ? kExitSucceeded : Refuse(printed);
}

std::string ReplayArguments(const JobRequest& request) {
  const Submission& job = request.submission;
  const Settings& settings = job.settings();
  if (job.keep_repeats() || job.hide_named()) return "";

  std::string line = ShellWord(request.job);
  const auto add = [&](std::string_view flag, const auto& value) {
    line += fmt::format(" {} {}", flag, ShellWord(fmt::format("{}", value)));
  };
  for (const std::string& input : job.inputs()) add("--input", input);
  if (job.recursive()) line += " --recursive";
  for (const auto& [path, name] : request.files) {
    if (name != path.filename()) return "";
    add("--file", path.native());
  }
  for (const proto::Param& param : settings.params()) add("-D", param.name() + "=" + param.value());
  if (settings.has_reducers()) add("--reducers", settings.reducers());
  if (settings.split_bytes() != 0) add("--split-size", settings.split_bytes());
  if (settings.compression() != proto::COMPRESSION_NONE) {
    add("--compress", settings.compression() == proto::COMPRESSION_GZIP ? "gzip" : "zstd");
  }
  if (settings.max_bad_records() != 0) add("--max-bad-records", settings.max_bad_records());
  if (!settings.encoding().empty()) add("--encoding", settings.encoding());
  if (settings.as_text()) line += " --as-text";
  return line;
}

}  // namespace millrace
