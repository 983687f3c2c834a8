#include "client/hadoop/ship.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace millrace::hadoop {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostLooseFiles = 1000;

bool AreOneFile(const Path& a, const Path& b) {
  std::error_code missing;
  return a == b || fs::equivalent(a, b, missing);
}

// `action` is "move" or "unpack".
void AddDisguised(Translation& job, const Path& path, const std::string& action,
                  const std::string& target) {
  const std::string name = fmt::format(".shipped-{}", job.request.files.size());
  job.request.files.push_back({path, name});
  job.AddArgument(action + "." + name, target);
}

absl::Status AddFolder(Translation& job, const Shipment& folder) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder.path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->symlink_status(error).type() == fs::file_type::directory) continue;
    if (job.request.files.size() >= kMostLooseFiles) {
      return absl::InvalidArgumentError(
          fmt::format("{} brings the files to ship past {}; pack it, and use -archives",
                      folder.path.native(), kMostLooseFiles));
    }
    AddDisguised(job, entry->path(), "move",
                 folder.name / entry->path().lexically_relative(folder.path));
  }
  return error ? ErrnoError("read", folder.path.native(), error.value()) : absl::OkStatus();
}

absl::Status AddShipments(Translation& job) {
  std::map<std::string, Path> paths;
  for (const Shipment& shipment : job.shipments) {
    if (const auto [first, is_new] = paths.emplace(shipment.name, shipment.path); !is_new) {
      if (AreOneFile(first->second, shipment.path)) continue;
      return absl::InvalidArgumentError(
          fmt::format("{} and {} would both be '{}' in a task's folder; rename one with PATH#NAME",
                      first->second.native(), shipment.path.native(), shipment.name));
    }
    std::error_code missing;  // Reported with the other files that cannot be read.
    if (fs::is_directory(shipment.path, missing)) {
      RETURN_IF_ERROR(AddFolder(job, shipment));
    } else if (shipment.unpack) {
      AddDisguised(job, shipment.path, "unpack", shipment.name);
    } else {
      job.request.files.push_back({shipment.path, shipment.name});
    }
  }
  return absl::OkStatus();
}

bool IsInTaskFolder(const Translation& job, const Path& path) {
  const Path normal = path.lexically_normal();
  return !normal.empty() &&
         std::ranges::count(job.shipments, normal.begin()->native(), &Shipment::name) > 0;
}

// As in com.example.WordMapper, and not mapper.py or mapper.R.
bool LooksLikeJavaClass(const std::string& command) {
  const auto in_name = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '$' || c == '.';
  };
  const size_t dot = command.rfind('.');
  return dot != std::string::npos && dot + 2 < command.size() &&
         absl::ascii_isupper(command[dot + 1]) && std::ranges::all_of(command, in_name);
}

absl::Status AddCommand(Translation& job, const std::string& role, std::string command) {
  const std::string program = command.substr(0, command.find(' '));
  if (!IsInTaskFolder(job, program)) {
    const auto is_program = [&](const Shipment& file) { return AreOneFile(file.path, program); };
    if (const auto file = std::ranges::find_if(job.shipments, is_program);
        file != job.shipments.end()) {
      command.replace(0, program.size(), file->name);
    } else if (LooksLikeJavaClass(command)) {
      return absl::InvalidArgumentError(fmt::format(
          "-{} {}: Java classes cannot run here; give a command that reads and prints lines, or "
          "port the class to <mr/job.h>",
          role, command));
    }
  }
  // Hadoop's local mode runs commands in the client's folder, which hides a missing -files. A
  // pipeline such as `grep -f words.txt | cut -f1` would succeed without its file.
  for (const auto piece : absl::StrSplit(command, absl::ByAnyChar(" '\""), absl::SkipEmpty())) {
    const Path word = std::string(piece);
    std::error_code missing;
    if (word.is_relative() && word.has_extension() && fs::is_regular_file(word, missing) &&
        !IsInTaskFolder(job, word)) {
      return absl::InvalidArgumentError(fmt::format(
          "-{} names {}, which no task's folder has; ship it with -files, and name it as '{}'",
          role, word.native(), word.filename().native()));
    }
  }
  job.AddArgument(role, command);
  return absl::OkStatus();
}

}  // namespace

absl::Status Ship(Translation& job) {
  RETURN_IF_ERROR(AddShipments(job));
  for (const auto& [role, command] : job.commands) RETURN_IF_ERROR(AddCommand(job, role, command));
  return absl::OkStatus();
}

}  // namespace millrace::hadoop
