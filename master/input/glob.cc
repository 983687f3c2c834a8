#include "master/input/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <clocale>
#include <set>

#include "master/folders.h"
#include "master/limits.h"

namespace millrace {
namespace {

// A match may be a file or a folder. The listing holds each kind to its own limit.
constexpr size_t kMaxMatches = kMaxInputFiles + kMaxInputFolders;

// The places of the first {, its own commas and its }. Empty if no brace is closed.
std::vector<size_t> FindBraces(std::string_view pattern) {
  std::vector<std::vector<size_t>> open;
  std::vector<size_t> first;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '\\') {
      ++i;
    } else if (pattern[i] == '{') {
      open.push_back({i});
    } else if (!open.empty() && (pattern[i] == ',' || pattern[i] == '}')) {
      open.back().push_back(i);
      if (pattern[i] == ',') continue;
      if (first.empty() || open.back().front() < first.front()) first = std::move(open.back());
      open.pop_back();
    }
  }
  return first;
}

absl::Status TooManyMatches() {
  return absl::ResourceExhaustedError(fmt::format("it matches more than {} paths", kMaxMatches));
}

// Adds the entries of `folder` that match one component of a pattern. A folder that cannot be
// read is an error, since it may hold input.
absl::Status MatchIn(const Path& folder, const std::string& pattern, std::vector<Path>& matches) {
  ASSIGN_OR_RETURN(const std::optional<FileInfo> info, Inspect(folder, Links::kFollow));
  if (!info || !info->is_folder()) return absl::OkStatus();
  if (!LooksLikeGlob(pattern)) {
    ASSIGN_OR_RETURN(const bool exists, Exists(folder / pattern));
    if (exists) matches.push_back(folder / pattern);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(folder));
  for (const std::string& name : names) {
    if (NameMatches(pattern, name)) matches.push_back(folder / name);
  }
  return matches.size() > kMaxMatches ? TooManyMatches() : absl::OkStatus();
}

absl::StatusOr<std::vector<Path>> MatchWithoutBraces(const Path& base, const Path& pattern) {
  std::vector<Path> matches = {pattern.is_absolute() ? Path("/") : base};
  for (const Path& component : pattern.relative_path()) {
    RETURN_IF_ERROR(CheckComponent(component.native()));
    for (const Path& folder : std::exchange(matches, {})) {
      RETURN_IF_ERROR(MatchIn(folder, component, matches));
    }
  }
  return matches;
}

}  // namespace

bool LooksLikeGlob(std::string_view text) {
  return text.find_first_of(kGlobCharacters) != std::string_view::npos;
}

absl::StatusOr<std::vector<std::string>> ExpandBraces(const std::string& pattern) {
  std::vector<std::string> expanded;
  std::vector<std::string> pending = {pattern};
  while (!pending.empty()) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    const std::vector<size_t> marks = FindBraces(next);
    if (marks.empty() && !next.empty()) expanded.push_back(next);
    for (size_t i = 1; i < marks.size(); ++i) {
      if (expanded.size() + pending.size() == kMaxGlobAlternatives) {
        return absl::ResourceExhaustedError(
            fmt::format("its braces stand for more than {} patterns", kMaxGlobAlternatives));
      }
      pending.push_back(next.substr(0, marks.front()) +
                        next.substr(marks[i - 1] + 1, marks[i] - marks[i - 1] - 1) +
                        next.substr(marks.back() + 1));
    }
  }
  return expanded;
}

// In UTF-8, so that ? is a character and not a byte.
bool NameMatches(const std::string& pattern, const std::string& name) {
  if (IsHiddenName(name) && !pattern.starts_with(name.front()) && !pattern.starts_with('\\')) {
    return false;
  }
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const bool matches = fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  uselocale(before);
  return matches;
}

absl::Status CheckComponent(std::string_view component) {
  if (component != "**") return absl::OkStatus();
  return absl::InvalidArgumentError(
      "** is not supported; use * for one level, or name the folder and give --recursive");
}

absl::StatusOr<std::vector<std::string>> MatchGlob(const Path& base, const std::string& pattern) {
  ASSIGN_OR_RETURN(const std::vector<std::string> alternatives, ExpandBraces(pattern));
  std::set<std::string> paths;
  for (const std::string& alternative : alternatives) {
    ASSIGN_OR_RETURN(const std::vector<Path> matches, MatchWithoutBraces(base, alternative));
    paths.insert(matches.begin(), matches.end());
    if (paths.size() > kMaxMatches) return TooManyMatches();
  }
  return std::vector(paths.begin(), paths.end());
}

}  // namespace millrace
