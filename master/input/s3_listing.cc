#include "master/input/s3_listing.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/parallel.h"
#include "common/text/s3_url.h"
#include "master/input/glob.h"
#include "master/input/listing.h"
#include "master/output/guards.h"
#include "master/output/s3_folder.h"

namespace millrace {
namespace {

// The last step of a key, without any slash at its end.
std::string_view LastStep(std::string_view url) {
  if (url.ends_with('/')) url.remove_suffix(1);
  return url.substr(url.rfind('/') + 1);
}

bool HasHiddenStep(std::string_view relative) {
  return IsHiddenName(relative) || relative.find("/_") != std::string_view::npos ||
         relative.find("/.") != std::string_view::npos;
}

// The URL as far as its first step that is empty, . or .., with any slash after that. Some servers
// refuse such a key, and some tidy it.
std::optional<std::string> UpToUntidyStep(const std::string& url) {
  const std::string_view key = KeyOf(url);
  for (size_t start = 0; start < key.size();) {
    const size_t end = std::min(key.find('/', start), key.size());
    const std::string_view step = key.substr(start, end - start);
    start = end + 1;
    if (step.empty() || step == "." || step == "..") return WithKey(url, key.substr(0, start));
  }
  return std::nullopt;
}

// A server that tidies keys gives a/b for a//b, even in a listing, and so one object might be read
// twice. But it does not show the odd step in the folder above.
absl::StatusOr<bool> AreOwnNames(const s3::Client& client, const std::vector<s3::Object>& objects) {
  std::set<std::string> steps;
  for (const s3::Object& object : objects) {
    if (const auto step = UpToUntidyStep(object.url)) steps.insert(*step);
  }
  for (const std::string& step : steps) {
    const std::string above = step.substr(0, step.rfind('/', step.size() - 2) + 1);
    const auto is_it = [&](const s3::Object& entry) { return entry.url == step; };
    ASSIGN_OR_RETURN(const auto found, client.List(above, s3::Depth::kOneLevel, is_it));
    if (found.empty()) return false;
  }
  return !objects.empty();
}

absl::Status Unfinished(const std::string& folder) {
  return absl::FailedPreconditionError(fmt::format(
      "the input {0} is the unfinished output of a job, and has no _SUCCESS; wait for that job, or "
      "run it again; to read the folder as it is, remove {0}{1}",
      folder, kS3StateFolder));
}

template <class T>
void Append(std::vector<T>& all, std::vector<T>& more) {
  std::ranges::move(more, std::back_inserter(all));
}

}  // namespace

absl::StatusOr<S3Input> S3Lister::List(const std::string& typed) {
  RETURN_IF_ERROR(s3::CheckUrl(typed));
  absl::StatusOr<S3Input> input = Find(typed);
  if (!UpToUntidyStep(typed)) return input;
  if (input.ok()) {
    ASSIGN_OR_RETURN(const bool exists, AreOwnNames(client_, input->objects));
    if (exists) return input;
  }
  const absl::Status why = input.ok() ? MissingInput(typed, Absence::kNoPath) : input.status();
  return absl::Status(why.code(),
                      Message(why) + "; in S3, // and . and .. count as part of the key");
}

// As with files, what exists under the very name is not read as a glob.
absl::StatusOr<S3Input> S3Lister::Find(const std::string& typed) {
  const bool may_be_glob = LooksLikeGlob(KeyOf(typed));
  S3Input input;
  if (!may_be_glob && submission_.hide_named() && IsHiddenName(LastStep(typed))) {
    return MissingInput(typed, Absence::kHidden);
  }
  const absl::StatusOr<bool> exists = AddNamed(typed, input);
  if (exists.value_or(false)) return input;
  // Some servers refuse a key that has a glob's characters, and the match meets any other error
  // too.
  if (!exists.ok() && (!may_be_glob || !input.folders.empty())) return exists.status();
  if (!may_be_glob) return MissingInput(typed, Absence::kNoPath);

  ASSIGN_OR_RETURN(std::vector<s3::Object> matches, Match(typed));
  const size_t hidden = std::erase_if(matches, [&](const s3::Object& match) {
    return submission_.hide_named() && IsHiddenName(LastStep(match.url));
  });
  if (matches.empty())
    return MissingInput(typed, hidden != 0 ? Absence::kHidden : Absence::kNoMatch);
  RETURN_IF_ERROR(AddMatches(matches, input));
  return input;
}

absl::StatusOr<bool> S3Lister::AddNamed(const std::string& url, S3Input& input) {
  if (KeyOf(url).empty() || url.ends_with('/')) return AddFolder(AsFolder(url), input);
  const absl::StatusOr<s3::Object> object = client_.Head(url);
  // An empty one may stand for the folder of its name. If the call failed, the listing's error says
  // why, which the answer to a HEAD cannot.
  if (!object.ok() || object->size == 0) {
    ASSIGN_OR_RETURN(const bool is_folder, AddFolder(AsFolder(url), input));
    if (is_folder || absl::IsNotFound(object.status())) return is_folder;
  }
  RETURN_IF_ERROR(object.status());
  input.objects.push_back(*object);
  return true;
}

absl::StatusOr<bool> S3Lister::AddFolder(const std::string& folder, S3Input& input) {
  std::set<std::string> marked;
  std::set<std::string> finished;
  const auto keeps = [&](const s3::Object& object) -> absl::StatusOr<bool> {
    if (input.folders.empty()) input.folders.push_back(folder);
    const std::string_view relative = std::string_view(object.url).substr(folder.size());
    const std::optional<std::string> output = FolderMarkedBy(object.url);
    if (output && output->starts_with(folder) && !HasHiddenStep(output->substr(folder.size()))) {
      marked.insert(*output);
    }
    if (LastStep(relative) == kSuccessFile) {
      finished.insert(object.url.substr(0, object.url.rfind('/') + 1));
    }
    const size_t slash = relative.find('/');
    const bool is_deep = slash != std::string_view::npos && slash + 1 < relative.size();
    if (is_deep && !IsHiddenName(relative) && !submission_.recursive()) {
      return HoldsFolder(folder + std::string(relative.substr(0, slash + 1)));
    }
    if (object.is_folder() || HasHiddenStep(relative)) return false;
    RETURN_IF_ERROR(CountEntry());
    return true;
  };
  ASSIGN_OR_RETURN(input.objects, client_.List(folder, s3::Depth::kAll, keeps));
  for (const std::string& output : marked) {
    if (!finished.contains(output)) return Unfinished(output);
  }
  // A file system's walk gives a/b before a.txt.
  const auto rank = [](unsigned char c) { return c == '/' ? 0 : c + 1; };
  std::ranges::sort(input.objects, [&](const s3::Object& a, const s3::Object& b) {
    return std::ranges::lexicographical_compare(a.url, b.url, {}, rank, rank);
  });
  return !input.folders.empty();
}

absl::Status S3Lister::AddMatches(const std::vector<s3::Object>& matches, S3Input& input) {
  std::vector<S3Input> found(matches.size());
  const auto parent_of = [&](size_t i) {
    return matches[i].url.substr(0, matches[i].url.rfind('/') + 1);
  };
  RETURN_IF_ERROR(ForEachAtOnce(matches.size(), s3::kCallsAtOnce, [&](size_t i) {
    if (matches[i].is_folder()) return AddFolder(matches[i].url, found[i]).status();
    found[i].objects = {matches[i]};
    const bool is_checked =
        i > 0 && !matches[i - 1].is_folder() && parent_of(i - 1) == parent_of(i);
    return is_checked ? absl::OkStatus() : CheckFinished(parent_of(i));
  }));
  for (S3Input& each : found) {
    Append(input.objects, each.objects);
    Append(input.folders, each.folders);
  }
  return absl::OkStatus();
}

// Level by level, so that only the folders on the way are listed.
absl::StatusOr<std::vector<s3::Object>> S3Lister::Match(const std::string& typed) {
  const auto alternatives = ExpandBraces(std::string(KeyOf(typed)));
  RETURN_IF_ERROR(WithContext("the input " + typed, alternatives.status()));
  std::mutex mutex;
  std::map<std::string, s3::Object> by_name;
  RETURN_IF_ERROR(ForEachAtOnce(alternatives->size(), kInputsAtOnce, [&](size_t i) -> absl::Status {
    const std::vector<std::string> components = absl::StrSplit((*alternatives)[i], '/');
    std::vector<s3::Object> matches = {{WithKey(typed, "")}};
    for (const std::string& component : components) {
      RETURN_IF_ERROR(WithContext("the input " + typed, CheckComponent(component)));
      const bool is_last = &component == &components.back();
      if (is_last && component.empty()) break;
      ASSIGN_OR_RETURN(matches, MatchIn(matches, component, is_last));
    }
    // A folder sorts by its name, and after any object that has the same.
    const std::lock_guard lock(mutex);
    for (s3::Object& match : matches) {
      std::string name = match.url;
      if (match.is_folder()) name.back() = '\0';
      by_name.emplace(std::move(name), std::move(match));
    }
    return absl::OkStatus();
  }));
  std::vector<s3::Object> all;
  for (auto& [name, match] : by_name) all.push_back(std::move(match));
  return all;
}

absl::StatusOr<std::vector<s3::Object>> S3Lister::MatchIn(const std::vector<s3::Object>& folders,
                                                          const std::string& component,
                                                          bool is_last) {
  std::vector<std::vector<s3::Object>> found(folders.size());
  const std::string start = component.substr(0, component.find_first_of(kGlobCharacters));
  RETURN_IF_ERROR(ForEachAtOnce(folders.size(), s3::kCallsAtOnce, [&](size_t i) -> absl::Status {
    const std::string& folder = folders[i].url;
    if (start == component && !is_last) {
      found[i] = {{folder + component + "/"}};
      return absl::OkStatus();
    }
    const auto keeps = [&](const s3::Object& entry) -> absl::StatusOr<bool> {
      const bool matches = entry.url != folder && (is_last || entry.is_folder()) &&
                           NameMatches(component, std::string(LastStep(entry.url)));
      if (matches) RETURN_IF_ERROR(CountEntry());
      return matches;
    };
    ASSIGN_OR_RETURN(found[i], client_.List(folder + start, s3::Depth::kOneLevel, keeps));
    return absl::OkStatus();
  }));
  std::vector<s3::Object> all;
  for (std::vector<s3::Object>& each : found) Append(all, each);
  return all;
}

absl::Status S3Lister::CheckFinished(const std::string& folder) const {
  const auto is_mark = [](const s3::Object& entry) {
    return FolderMarkedBy(entry.url).has_value();
  };
  ASSIGN_OR_RETURN(const auto marks,
                   client_.List(S3StateUrl(folder, ""), s3::Depth::kOneLevel, is_mark));
  if (marks.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::optional<s3::Object> success, client_.Find(folder + kSuccessFile));
  return success ? absl::OkStatus() : Unfinished(folder);
}

absl::Status S3Lister::CountEntry() {
  if (++entries_ <= most_entries_) return absl::OkStatus();
  return absl::ResourceExhaustedError(fmt::format(
      "the input has more than {} objects and folders; join small files", most_entries_));
}

}  // namespace millrace
