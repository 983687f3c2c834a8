#include "s3/profile.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <cstdlib>

#include "common/system/files.h"
#include "common/text/text.h"

namespace millrace::s3 {
namespace {

using Sections = std::map<std::string, std::map<std::string, std::string>>;

// Not plain INI: a name with no value starts a block of settings, which are indented under it.
Sections ParseSections(const std::string& text) {
  Sections sections;
  std::string section;
  std::string block;
  size_t block_indent = 0;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(text, '\n'))) {
    const std::string content(Trimmed(line));
    const size_t equals = content.find('=');
    if (content.starts_with('[')) {
      const std::string title = content.substr(1, content.find(']') - 1);
      section =
          absl::StrJoin(absl::StrSplit(title, absl::ByAnyChar(" \t\""), absl::SkipEmpty()), " ");
      sections[section];
      block.clear();
    } else if (equals != std::string::npos && content[0] != '#' && content[0] != ';') {
      const std::string name =
          absl::AsciiStrToLower(std::string(Trimmed(content.substr(0, equals))));
      const std::string value(Trimmed(std::string_view(content).substr(equals + 1)));
      if (const size_t indent = line.find_first_not_of(" \t"); indent <= block_indent)
        block.clear();
      sections[section][block + name] = value;
      if (!value.empty() || !block.empty()) continue;
      block = name + ".";
      block_indent = line.find_first_not_of(" \t");
    }
  }
  return sections;
}

std::string PlaceOf(const char* variable, const char* usual_name) {
  std::string path = Variable(variable);
  if (path.empty()) path = std::string("~/.aws/") + usual_name;
  return path.starts_with("~/") ? Variable("HOME") + path.substr(1) : path;
}

absl::StatusOr<Sections> ReadSections(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (absl::IsNotFound(text.status())) return Sections();
  if (!text.ok()) return absl::FailedPreconditionError(text.status().message());
  return ParseSections(*text);
}

}  // namespace

std::string Profile::operator[](const std::string& setting) const {
  const auto found = settings.find(setting);
  return found == settings.end() ? "" : found->second;
}

absl::StatusOr<Profile> ReadProfile() {
  const std::string config_path = PlaceOf("AWS_CONFIG_FILE", "config");
  const std::string keys_path = PlaceOf("AWS_SHARED_CREDENTIALS_FILE", "credentials");
  ASSIGN_OR_RETURN(Sections config, ReadSections(config_path));
  ASSIGN_OR_RETURN(Sections keys, ReadSections(keys_path));
  Profile profile = {Variable("AWS_PROFILE"), {}};
  if (profile.name.empty()) profile.name = "default";
  const std::string section = "profile " + profile.name;
  if (profile.name != "default" && !keys.contains(profile.name) && !config.contains(section)) {
    if (config.contains(profile.name)) {
      return absl::FailedPreconditionError(
          fmt::format("{0} has [{1}], which is no profile there; write [profile {1}]", config_path,
                      profile.name));
    }
    return absl::FailedPreconditionError(fmt::format(
        "AWS_PROFILE names '{}', which is in neither {} nor {}; correct it, or unset it",
        profile.name, config_path, keys_path));
  }
  // What is merged first stays.
  profile.settings = std::move(keys[profile.name]);
  profile.settings.merge(config[section]);
  if (profile.name == "default") profile.settings.merge(config["default"]);
  profile.settings.merge(config["services " + profile["services"]]);
  return profile;
}

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);
  return std::string(Trimmed(value == nullptr ? "" : value));
}

}  // namespace millrace::s3
