#include "master/input/listing.h"

#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <utility>

#include "common/parallel.h"
#include "common/system/fd.h"
#include "common/text/s3_url.h"
#include "master/folders.h"
#include "master/input/glob.h"
#include "master/input/s3_listing.h"

namespace millrace {
namespace {

// Links stay, since jobs and errors show the name that the user knows. Only what comes before a ..
// is resolved.
absl::StatusOr<Path> Tidy(const Path& path) {
  Path tidy;
  for (const Path& step : path) {
    if (step == "..") {
      ASSIGN_OR_RETURN(tidy, Resolve(tidy / step));
    } else if (!step.empty() && step != ".") {
      tidy /= step;
    }
  }
  return tidy;
}

absl::Status NotFixed(const Path& path) {
  return absl::FailedPreconditionError(fmt::format(
      "the input {} is not a regular file of fixed size; save its content to one", path.native()));
}

absl::Status TooMany(uint64_t limit, std::string_view what_and_remedy) {
  return absl::ResourceExhaustedError(
      fmt::format("the input has more than {} {}", limit, what_and_remedy));
}

absl::Status CheckReadable(const Path& path, const FileInfo& info) {
  if (!info.is_regular()) return NotFixed(path);
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY | O_NONBLOCK));
  // Files such as those of /proc claim to be empty, and are not.
  char byte = 0;
  if (info.st_size == 0 && read(file.get(), &byte, 1) > 0) return NotFixed(path);
  return absl::OkStatus();
}

class Lister {
 public:
  Lister(const proto::Submission& submission, ListingLimits limits)
      : submission_(submission), limits_(limits) {}

  // `input` is the name of the job's input that it is for, or empty.
  absl::Status AddTyped(const std::string& typed, const std::string& input) {
    input_ = input;
    ASSIGN_OR_RETURN(const std::vector<std::string> paths, Find(typed));
    bool found = false;
    for (const std::string& untidy : paths) {
      ASSIGN_OR_RETURN(const Path path, Tidy(untidy));
      if (submission_.hide_named() && IsHiddenName(path.filename().native())) continue;
      found = true;
      RETURN_IF_ERROR(Add(path));
    }
    return found ? absl::OkStatus() : Missing(typed, /*hidden=*/!paths.empty());
  }

  absl::Status AddObjects(const S3Input& found, const std::string& input) {
    input_ = input;
    listing_.folders.insert(listing_.folders.end(), found.folders.begin(), found.folders.end());
    for (const s3::Object& object : found.objects) {
      const std::string without_scheme = object.url.substr(object.url.find("//"));
      if (!submission_.keep_repeats() && !objects_.emplace(input, without_scheme).second) continue;
      RETURN_IF_ERROR(CountPath(object.url));
      ASSIGN_OR_RETURN(proto::Piece* const file, AddPiece(object.url, object.size));
      file->set_etag(object.etag);
    }
    return absl::OkStatus();
  }

  Listing Finish() {
    listing_.input.set_input_files(listing_.input.files_size());
    return std::move(listing_);
  }

 private:
  absl::StatusOr<std::vector<std::string>> Find(const std::string& typed) {
    const Path base = submission_.working_dir();
    // A shell's glob gives many inputs in one folder. Further down, each folder is inspected before
    // what is in it.
    if (refreshed_.insert((base / typed).parent_path()).second) RefreshPath(base / typed);
    ASSIGN_OR_RETURN(const bool exists, Exists(base / typed));
    if (exists) return std::vector<std::string>{base / typed};
    if (!LooksLikeGlob(typed)) return std::vector<std::string>();
    auto matches = MatchGlob(base, typed);
    RETURN_IF_ERROR(WithContext("the input " + typed, matches.status()));
    return matches;
  }

  absl::Status Missing(const std::string& typed, bool hidden) const {
    const Path base = submission_.working_dir();
    if (!hidden && typed.find("://") != std::string::npos) {
      return absl::NotFoundError(
          fmt::format("the input {} is a URL; give s3://BUCKET/KEY, or a path on a file system "
                      "that all workers share",
                      typed));
    }
    if (hidden) return MissingInput(base / typed, Absence::kHidden);
    absl::Status missing =
        MissingInput(base / typed, LooksLikeGlob(typed) ? Absence::kNoMatch : Absence::kNoPath);
    if (Exists(base).value_or(true)) return missing;
    return absl::NotFoundError(
        fmt::format("{} for the master, which cannot see {}; keep the data in S3, or in a folder "
                    "that the cluster shares",
                    Message(missing), base.native()));
  }

  absl::Status CountPath(const std::string& path) {
    path_bytes_ += path.size();
    if (path_bytes_ <= kMaxInputPathBytes) return absl::OkStatus();
    return TooMany(kMaxInputPathBytes / kMiB, "MiB of paths; join small files");
  }

  absl::StatusOr<proto::Piece*> AddPiece(const std::string& path, uint64_t size) {
    if (std::cmp_equal(listing_.input.files_size(), limits_.files)) {
      return TooMany(limits_.files, "files; join small ones");
    }
    proto::Piece* const file = listing_.input.add_files();
    file->set_path(path);
    file->set_input(input_);
    file->set_length(size);
    file->set_file_bytes(size);
    listing_.input.set_input_bytes(listing_.input.input_bytes() + size);
    return file;
  }

  absl::Status Add(const Path& path) {
    RETURN_IF_ERROR(CountPath(path));
    ASSIGN_OR_RETURN(const std::optional<FileInfo> info, Inspect(path, Links::kFollow));
    if (!info) {
      return absl::NotFoundError(fmt::format(
          "the input {} has vanished, or is a link to something that has", path.native()));
    }
    return info->is_folder() ? AddFolder(path, *info) : AddFile(path, *info);
  }

  absl::Status AddFolder(const Path& path, const FileInfo& info) {
    if (!enclosing_.empty() && !submission_.recursive()) return HoldsFolder(path);
    if (std::ranges::count(enclosing_, info.inode()) > 0) {
      return absl::FailedPreconditionError(
          fmt::format("the input {} is a link to a folder that holds it", path.native()));
    }
    if (listing_.folders.size() == limits_.folders) {
      return TooMany(limits_.folders, "folders; keep its files in fewer");
    }
    listing_.folders.push_back(path);
    ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(path));
    enclosing_.push_back(info.inode());
    for (const std::string& name : names) {
      if (!IsHiddenName(name)) RETURN_IF_ERROR(Add(path / name));
    }
    enclosing_.pop_back();
    return absl::OkStatus();
  }

  absl::Status AddFile(const Path& path, const FileInfo& info) {
    ASSIGN_OR_RETURN(const bool repeat, IsRepeat(path, info));
    if (repeat) return absl::OkStatus();
    ASSIGN_OR_RETURN(proto::Piece* const file, AddPiece(path, info.st_size));
    file->set_modified_ns(ModifiedNs(info));
    return CheckReadable(path, info);
  }

  // Hard links are not repeats: tools make them of different files that have the same content.
  absl::StatusOr<bool> IsRepeat(const Path& path, const FileInfo& info) {
    if (submission_.keep_repeats()) return false;
    const auto [first, added] =
        first_with_.try_emplace({input_, info.inode()}, listing_.input.files_size());
    if (added) return false;
    ASSIGN_OR_RETURN(const Path earlier, Resolve(listing_.input.files(first->second).path()));
    ASSIGN_OR_RETURN(const Path resolved, Resolve(path));
    return resolved == earlier || !further_links_.emplace(input_, resolved).second;
  }

  const proto::Submission& submission_;
  const ListingLimits limits_;
  Listing listing_;
  std::set<Path> refreshed_;
  uint64_t path_bytes_ = 0;
  std::vector<Inode> enclosing_;
  std::string input_;
  // Each named input has its own repeats, so that a file can be joined with itself.
  std::map<std::pair<std::string, Inode>, int> first_with_;
  std::set<std::pair<std::string, std::string>> further_links_;
  std::set<std::pair<std::string, std::string>> objects_;
};

// By the place of each input that is in S3. They are listed together, since each takes a while.
absl::StatusOr<std::map<int, S3Input>> ListS3Inputs(const proto::Submission& submission,
                                                    ListingLimits limits) {
  std::map<int, S3Input> found;
  std::vector<int> places;
  for (int i = 0; i < submission.inputs_size(); ++i) {
    if (IsS3Url(submission.inputs(i))) places.push_back(found.try_emplace(i).first->first);
  }
  S3Lister lister(submission, limits.files + limits.folders);
  RETURN_IF_ERROR(ForEachAtOnce(places.size(), kInputsAtOnce, [&](size_t i) -> absl::Status {
    ASSIGN_OR_RETURN(found.at(places[i]), lister.List(submission.inputs(places[i])));
    return absl::OkStatus();
  }));
  return found;
}

}  // namespace

absl::Status MissingInput(const std::string& path, Absence absence) {
  constexpr std::array kWords = {"does not exist", "matches nothing",
                                 "is hidden, since its name starts with _ or a dot"};
  // By now such a URL has the working folder before it.
  const bool lacks_a_slash = std::ranges::any_of(Path(path).parent_path(), [](const Path& step) {
    return IsS3UrlShortOfSlashes(step.native());
  });
  return absl::NotFoundError(
      fmt::format("the input {} {}{}", path, kWords.at(static_cast<size_t>(absence)),
                  lacks_a_slash && !IsS3Url(path) ? "; for S3, write s3://BUCKET/KEY" : ""));
}

absl::Status HoldsFolder(const std::string& folder) {
  return absl::FailedPreconditionError(fmt::format(
      "the input holds the folder {}; give --recursive to read it too, or name the files", folder));
}

absl::StatusOr<Listing> ListInput(const proto::Submission& submission, ListingLimits limits) {
  for (const std::string& typed : submission.inputs()) {
    if (typed.empty() || typed.size() >= PATH_MAX || typed.find('\0') != std::string::npos) {
      return absl::InvalidArgumentError(
          fmt::format("an input must be a path or glob of 1 to {} bytes", PATH_MAX - 1));
    }
  }
  ASSIGN_OR_RETURN(const auto in_s3, ListS3Inputs(submission, limits));
  Lister lister(submission, limits);
  for (int i = 0; i < submission.inputs_size(); ++i) {
    const std::string input = i < submission.input_names_size() ? submission.input_names(i) : "";
    const absl::Status added = in_s3.contains(i) ? lister.AddObjects(in_s3.at(i), input)
                                                 : lister.AddTyped(submission.inputs(i), input);
    if (absl::IsPermissionDenied(added)) return absl::FailedPreconditionError(added.message());
    RETURN_IF_ERROR(added);
  }
  return lister.Finish();
}

}  // namespace millrace
