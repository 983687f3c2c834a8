#include "jobs/stream/command/environment.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "common/text/s3_url.h"
#include "jobs/lib/option_text.h"
#include "jobs/stream/keys/java_text.h"

namespace millrace::stream {
namespace {

using Variables = Properties::Map;

bool IsNameChar(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// A character that cannot be in a variable's name becomes one underscore, however many bytes it
// has.
std::string VariableName(std::string_view property) {
  std::string name;
  for (const char c : property) {
    if ((c & 0xC0) != 0x80) name += IsNameChar(c) ? c : '_';
  }
  return name;
}

// Scripts take Hadoop's ids apart at the underscores, so ours get as many.
std::string HadoopJobNumber(std::string id) {
  if (const size_t last = id.rfind('-'); last != std::string::npos) id[last] = '_';
  std::erase(id, '-');
  return id;
}

std::string AsUri(const std::string& path) { return IsS3Url(path) ? path : "file:" + path; }

void AddTaskVariables(const mr::Task& task, bool is_map, Variables& variables) {
  const auto set = [&](const char* name, const char* old_name, const std::string& value) {
    variables[name] = variables[old_name] = value;
  };
  const mr::TaskInfo& info = task.info();
  const std::string index = std::to_string(info.index);
  const std::string job = HadoopJobNumber(info.job_id);
  const std::string task_id = job + (is_map ? "_m_" : "_r_") +
                              std::string(6 - std::min<size_t>(index.size(), 6), '0') + index;
  set("mapreduce_job_id", "mapred_job_id", "job_" + job);
  set("mapreduce_job_name", "mapred_job_name", info.job_name);
  set("mapreduce_job_maps", "mapred_map_tasks", std::to_string(info.maps));
  set("mapreduce_job_reduces", "mapred_reduce_tasks", std::to_string(info.reducers));
  set("mapreduce_output_fileoutputformat_outputdir", "mapred_output_dir", AsUri(info.output));
  set("mapreduce_task_id", "mapred_tip_id", "task_" + task_id);
  set("mapreduce_task_attempt_id", "mapred_task_id",
      "attempt_" + task_id + "_" + std::to_string(info.attempt));
  set("mapreduce_task_partition", "mapred_task_partition", index);
  set("mapreduce_task_ismap", "mapred_task_is_map", is_map ? "true" : "false");
  if (task.split().empty()) return;
  const mr::Piece& piece = task.split().front();
  set("mapreduce_map_input_file", "map_input_file", AsUri(piece.file));
  set("mapreduce_map_input_start", "map_input_start", std::to_string(piece.offset));
  set("mapreduce_map_input_length", "map_input_length", std::to_string(piece.length));
}

// Replaces $NAME, as YARN does.
std::string Expanded(std::string_view text, const Variables& variables) {
  std::string expanded;
  while (!text.empty()) {
    if (text.size() > 1 && IsNameChar(text[1]) && TakeChar(text, '$')) {
      const std::string_view name(text.begin(), std::ranges::find_if_not(text, IsNameChar));
      if (const auto found = variables.find(name); found != variables.end()) {
        expanded += found->second;
      }
      text.remove_prefix(name.size());
    } else {
      expanded += text[0];
      text.remove_prefix(1);
    }
  }
  return expanded;
}

// mapreduce.map.env holds A=1,B=2, and mapreduce.map.env.A holds 1.
void AddContainerVariables(const Properties& properties, bool is_map, Variables& variables) {
  const std::string property = is_map ? "mapreduce.map.env" : "mapreduce.reduce.env";
  const std::string list = properties.Text(property, properties.Text("mapred.child.env"));
  for (std::string_view rest = list; !rest.empty(); TakeChar(rest, ',')) {
    const std::string_view entry = rest.substr(0, rest.find(','));
    rest.remove_prefix(entry.size());
    const size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    std::string value = Expanded(entry.substr(equals + 1), variables);
    variables[std::string(Trimmed(entry.substr(0, equals)))] = std::move(value);
  }
  for (const auto& [name, text] : properties.Under(property + ".")) {
    std::string value = Expanded(text, variables);
    variables[name] = std::move(value);
  }
}

}  // namespace

std::vector<std::string> CommandEnvironment(const Config& config, const mr::Task& task,
                                            bool is_map) {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const Row variable = Cut{.separator = "="}.Of(*entry);
    variables.emplace(variable.key, variable.value);
  }
  AddContainerVariables(config.properties, is_map, variables);
  for (const auto& [name, value] : config.properties.all()) {
    if (name.starts_with(kArgumentPrefix)) continue;
    variables[VariableName(name)] = value.substr(0, config.max_exported_bytes);
  }
  AddTaskVariables(task, is_map, variables);
  for (const auto& [name, value] : config.properties.Under(hadoop::kVariablePrefix)) {
    variables[name] = value;
  }

  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(std::string(name) += "=" + value);
  return entries;
}

}  // namespace millrace::stream
