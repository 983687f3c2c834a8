#include "client/hadoop/configuration.h"

#include <cstdlib>

namespace millrace::hadoop {
namespace {

constexpr int kMostExpansions = 20;  // Hadoop's limit, for one value.

// Old, then new. These are the properties that we honour or refuse, and a few that scripts read.
constexpr std::pair<const char*, const char*> kRenamed[] = {
    {"fs.default.name", "fs.defaultFS"},
    {"key.value.separator.in.input.line",
     "mapreduce.input.keyvaluelinerecordreader.key.value.separator"},
    {"map.output.key.field.separator", "mapreduce.map.output.key.field.separator"},
    {"mapred.cache.archives", "mapreduce.job.cache.archives"},
    {"mapred.cache.files", "mapreduce.job.cache.files"},
    {"mapred.input.dir", "mapreduce.input.fileinputformat.inputdir"},
    {"mapred.input.dir.recursive", "mapreduce.input.fileinputformat.input.dir.recursive"},
    {"mapred.input.pathFilter.class", "mapreduce.input.pathFilter.class"},
    {"mapred.job.map.memory.mb", "mapreduce.map.memory.mb"},
    {"mapred.job.name", "mapreduce.job.name"},
    {"mapred.job.queue.name", "mapreduce.job.queuename"},
    {"mapred.job.reduce.memory.mb", "mapreduce.reduce.memory.mb"},
    {"mapred.line.input.format.linespermap", "mapreduce.input.lineinputformat.linespermap"},
    {"mapred.linerecordreader.maxlength", "mapreduce.input.linerecordreader.line.maxlength"},
    {"mapred.map.child.env", "mapreduce.map.env"},
    {"mapred.map.max.attempts", "mapreduce.map.maxattempts"},
    {"mapred.map.tasks", "mapreduce.job.maps"},
    {"mapred.map.tasks.speculative.execution", "mapreduce.map.speculative"},
    {"mapred.mapoutput.key.class", "mapreduce.map.output.key.class"},
    {"mapred.max.map.failures.percent", "mapreduce.map.failures.maxpercent"},
    {"mapred.max.reduce.failures.percent", "mapreduce.reduce.failures.maxpercent"},
    {"mapred.min.split.size", "mapreduce.input.fileinputformat.split.minsize"},
    {"mapred.output.compress", "mapreduce.output.fileoutputformat.compress"},
    {"mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec"},
    {"mapred.output.key.comparator.class", "mapreduce.job.output.key.comparator.class"},
    {"mapred.output.value.groupfn.class", "mapreduce.job.output.group.comparator.class"},
    {"mapred.reduce.child.env", "mapreduce.reduce.env"},
    {"mapred.reduce.max.attempts", "mapreduce.reduce.maxattempts"},
    {"mapred.reduce.tasks", "mapreduce.job.reduces"},
    {"mapred.reduce.tasks.speculative.execution", "mapreduce.reduce.speculative"},
    {"mapred.skip.map.max.skip.records", "mapreduce.map.skip.maxrecords"},
    {"mapred.skip.reduce.max.skip.groups", "mapreduce.reduce.skip.maxgroups"},
    {"mapred.task.timeout", "mapreduce.task.timeout"},
    {"mapred.text.key.comparator.options", "mapreduce.partition.keycomparator.options"},
    {"mapred.text.key.partitioner.options", "mapreduce.partition.keypartitioner.options"},
    {"mapred.textoutputformat.separator", "mapreduce.output.textoutputformat.separator"},
    {"mapreduce.combine.class", "mapreduce.job.combine.class"},
    {"mapreduce.inputformat.class", "mapreduce.job.inputformat.class"},
    {"mapreduce.map.class", "mapreduce.job.map.class"},
    {"mapreduce.outputformat.class", "mapreduce.job.outputformat.class"},
    {"mapreduce.partitioner.class", "mapreduce.job.partitioner.class"},
    {"mapreduce.reduce.class", "mapreduce.job.reduce.class"},
};

// Where the first ${name} starts and ends; of nested ones, the innermost.
std::optional<std::pair<size_t, size_t>> FindVariable(std::string_view text) {
  for (size_t at = text.find("${"); at != std::string_view::npos; at = text.find("${", at + 1)) {
    const size_t end = text.find_first_of("}$ ", at + 2);
    if (end != std::string_view::npos && text[end] == '}' && end > at + 2) return {{at, end + 1}};
  }
  return std::nullopt;
}

std::optional<std::string> FromEnvironment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) return std::nullopt;
  return value;
}

void SetUnderEachName(std::map<std::string, std::string>& map, const std::string& name,
                      const std::string& value) {
  map[name] = value;
  for (const auto& [old_name, new_name] : kRenamed) {
    if (name == old_name || name == new_name) map[old_name] = map[new_name] = value;
  }
}

}  // namespace

void Configuration::Set(const std::string& name, const std::string& value) {
  SetUnderEachName(values_, name, value);
  SetUnderEachName(typed_, name, name);
}

void Configuration::SetByOption(const std::string& option, const std::string& name,
                                const std::string& value) {
  SetUnderEachName(values_, name, value);
  SetUnderEachName(typed_, name, "-" + option);
}

std::optional<std::string> Configuration::Variable(const std::string& name) const {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  if (name == "user.name") return FromEnvironment("USER");
  if (name == "user.home") return FromEnvironment("HOME");
  if (!name.starts_with("env.")) return std::nullopt;

  // ${env.NAME-FALLBACK}, or ${env.NAME:-FALLBACK} if an empty value is to count as none.
  const size_t dash = name.find('-');
  if (dash == std::string::npos) return FromEnvironment(name.substr(4));
  const bool colon = name[dash - 1] == ':';
  const auto value = FromEnvironment(name.substr(4, dash - 4 - (colon ? 1 : 0)));
  return value && !(colon && value->empty()) ? *value : name.substr(dash + 1);
}

absl::StatusOr<std::string> Configuration::Expanded(std::string text) const {
  for (int i = 0; i < kMostExpansions; ++i) {
    const auto place = FindVariable(text);
    if (!place) return text;
    const auto [start, end] = *place;
    const std::optional<std::string> value = Variable(text.substr(start + 2, end - start - 3));
    if (!value || value->find(text.substr(start, end - start)) != std::string::npos) return text;
    text.replace(start, end - start, *value);
  }
  return absl::InvalidArgumentError(
      fmt::format("it needs {} or more ${{...}} replaced; is there a loop?", kMostExpansions));
}

absl::StatusOr<PropertyReader::Map> Configuration::Params() const {
  PropertyReader::Map params;
  for (const auto& [name, value] : values_) {
    const std::string& typed = typed_.at(name);
    absl::StatusOr<std::string> text = Expanded(value);
    if (!text.ok()) return WithContext(typed, text.status());
    params[name] = *std::move(text);
    if (typed != name) params[std::string(kTypedPrefix) + name] = typed;
  }
  return params;
}

}  // namespace millrace::hadoop
