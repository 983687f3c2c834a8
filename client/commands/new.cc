// Writes a project for a user's job, from the files of client/template.
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>

#include "client/commands/commands.h"
#include "client/report/console.h"
#include "client/request/places.h"
#include "common/text/text.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// The name becomes a CMake target, and a file in the build folder.
absl::Status CheckProjectName(const std::string& name) {
  constexpr std::string_view kReserved[] = {
      "CMakeFiles", "Makefile", "Testing", "all",        "clean",         "depend", "edit_cache",
      "help",       "install",  "package", "preinstall", "rebuild_cache", "test"};
  const auto is_allowed = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-';
  };
  if (name.empty() || name.front() == '-' || !std::ranges::all_of(name, is_allowed)) {
    return absl::InvalidArgumentError(fmt::format(
        "'{}' cannot name a job; use ASCII letters, digits, _ and -, as in top-songs", name));
  }
  if (std::ranges::count(kReserved, name) > 0) {
    return absl::InvalidArgumentError(
        fmt::format("CMake keeps the name '{0}' for itself; try {0}-job", name));
  }
  return absl::OkStatus();
}

// What stands for `text` between CMake's double quotes.
std::string CMakeEscaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}, {";", "\\;"}});
}

// The content of each file, by its name.
absl::StatusOr<std::map<Path, std::string>> FillTemplate(const std::string& name) {
  const Path folder = Prefix() / "share/millrace/template";
  std::map<Path, std::string> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(entry.path()));
    files[entry.path().filename()] =
        absl::StrReplaceAll(text, {{"@NAME@", name}, {"@PREFIX@", CMakeEscaped(Prefix())}});
  }
  if (error) return ErrnoError("read", folder.native(), error.value());
  return files;
}

absl::Status WriteProject(const Path& folder) {
  const std::string name = folder.filename();
  RETURN_IF_ERROR(CheckProjectName(name));
  if (std::error_code error; fs::exists(folder, error) &&
                             !(fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    return absl::AlreadyExistsError(folder.native() + " exists; name a new or empty folder");
  }
  ASSIGN_OR_RETURN(const auto files, FillTemplate(name));
  RETURN_IF_ERROR(MakeFolders(folder));
  for (const auto& [file, text] : files) RETURN_IF_ERROR(WriteFile(folder / file, text));
  return absl::OkStatus();
}

}  // namespace

int NewCommand(const Arguments& arguments) {
  Flags flags("mrctl new", "Writes a small CMake project: a job and its test.");
  std::string typed;
  flags.AddText("NAME", "", typed, "The folder to make; its last part names the job").Required();
  if (const std::optional<int> exit_status = flags.Parse(arguments)) return *exit_status;

  const Path folder = Path(typed).has_filename() ? Path(typed) : Path(typed).parent_path();
  if (const absl::Status written = WriteProject(folder); !written.ok()) return Refuse(written);
  PrintNote(fmt::format(
      "The job is in {}. To build, test and run it:\n"
      "  cd {}\n"
      "  cmake -S . -B build && cmake --build build\n"
      "  ctest --test-dir build --output-on-failure\n"
      "  mrctl run build/{} --input README.md --output out",
      (folder / "job.cc").native(), ShellWord(folder.native()), folder.filename().native()));
  return kExitSucceeded;
}

}  // namespace millrace
