#include "master/output/claim.h"

#include <fcntl.h>
#include <sys/file.h>

#include <charconv>
#include <climits>

#include "common/sha256.h"
#include "common/system/crash_point.h"
#include "common/text/text.h"
#include "master/folders.h"

namespace millrace {
namespace {

constexpr std::string_view kClaimSuffix = ".millrace";
// Starts the second line of a private master's note.
constexpr std::string_view kPrivateMark = "\nprivate";
// Starts the line of a note that says how many of the output's parents were made for it.
constexpr std::string_view kParentsMark = "\nparents ";
// Of steps that another process can undo while they are taken.
constexpr int kTries = 10;

std::string ClaimName(const std::string& output_name) {
  std::string name = fmt::format(".{}{}", output_name, kClaimSuffix);
  if (name.size() <= NAME_MAX) return name;
  Sha256 hash;
  hash.Add(output_name);
  return fmt::format(".{}{}", hash.Finish(), kClaimSuffix);
}

// Returns how many it made.
absl::StatusOr<int> MakeFoldersDurably(const Path& folder) {
  ASSIGN_OR_RETURN(const bool exists, Exists(folder));
  if (exists) return 0;
  ASSIGN_OR_RETURN(const int above, MakeFoldersDurably(folder.parent_path()));
  RETURN_IF_ERROR(MakeFolders(folder));
  RETURN_IF_ERROR(SyncPath(folder.parent_path()));
  return above + 1;
}

int ParentsMade(std::string_view note) {
  const size_t mark = note.find(kParentsMark);
  if (mark == std::string_view::npos) return 0;
  int count = 0;
  std::from_chars(note.data() + mark + kParentsMark.size(), note.data() + note.size(), count);
  return count;
}

// "claimed by OWNER; REMEDY", for the claim in `folder`.
std::string ClaimedBy(const Path& folder, std::string_view note) {
  const std::string_view owner = note.empty() ? "another job" : note.substr(0, note.find('\n'));
  std::string text =
      fmt::format("claimed by {}; wait for it, cancel it, or choose another output", owner);
  if (!note.empty() && note.find(kPrivateMark) == std::string_view::npos) {
    text += fmt::format("; if that master is gone for good, remove {}", folder.native());
    if (Exists(folder / Claim::kSetAsideName).value_or(false))
      text += ", after saving the earlier output in old/";
  }
  return text;
}

// As ClaimedBy, if `folder` is a claim that has a note, and not that of a dead private master.
std::optional<std::string> LiveClaim(const Path& folder) {
  const Path path = folder / Claim::kNoteName;
  const std::string note = ReadFile(path).value_or("");
  if (!note.starts_with("job ")) return std::nullopt;
  if (note.find(kPrivateMark) != std::string::npos) {
    const absl::StatusOr<UniqueFd> file = OpenFile(path, O_RDONLY);
    if (!file.ok() || flock(file->get(), LOCK_SH | LOCK_NB) == 0) return std::nullopt;
  }
  return ClaimedBy(folder, note);
}

bool IsStillAt(int descriptor, const Path& path) {
  FileInfo open = {};
  const std::optional<FileInfo> named = Inspect(path, Links::kKeep).value_or(std::nullopt);
  return fstat(descriptor, &open) == 0 && named && named->inode() == open.inode();
}

// Attempts that have yet to be stopped may still write there. The rename takes their paths away.
absl::Status RemoveWhileInUse(const Path& path) {
  const Path trash = path.parent_path() / "trash";
  RETURN_IF_ERROR(RemoveTree(trash));
  RETURN_IF_ERROR(Rename(path, trash));
  absl::Status removed = RemoveTree(trash);
  for (int i = 1; i < kTries && !removed.ok(); ++i) removed = RemoveTree(trash);
  return removed;
}

}  // namespace

Claim::Claim(Path output, std::string job_id)
    : output_(std::move(output)),
      job_id_(std::move(job_id)),
      folder_(output_.parent_path() / ClaimName(output_.filename())) {}

absl::StatusOr<UniqueFd> Claim::Take(const Claimant& claimant) const {
  int parents_made = 0;
  absl::StatusOr<UniqueFd> lock = MakeParentsAndLockNote(parents_made);
  if (!lock.ok() && !absl::IsUnavailable(lock.status())) {
    RemoveEmptyParents(parents_made);
    return lock;
  }
  ASSIGN_OR_RETURN(const std::string found, ReadNote());
  const bool abandoned = found.empty() || found.find(kPrivateMark) != std::string::npos;
  if (!lock.ok() || !abandoned) {
    return absl::FailedPreconditionError(
        fmt::format("the output {} is {}", output_.native(), ClaimedBy(folder_, found)));
  }
  CrashPoint("claim-before-note");

  RETURN_IF_ERROR(Clear());
  RETURN_IF_ERROR(WriteNote(lock->get(), claimant, std::max(parents_made, ParentsMade(found))));
  RETURN_IF_ERROR(MakeFolders(attempts()));
  if (claimant.is_private) return lock;
  for (const Path& path : {note(), folder_, output_.parent_path()}) RETURN_IF_ERROR(SyncPath(path));
  return UniqueFd();
}

absl::Status Claim::CheckHeld() const {
  ASSIGN_OR_RETURN(const std::string found, ReadNote());
  if (IsOwn(found)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("{}, which held the job's unfinished output, was removed; run the job again",
                  folder_.native()));
}

absl::Status Claim::CheckNoneAbove() const {
  for (Path above = output_.parent_path(); above.has_filename(); above = above.parent_path()) {
    if (const auto claimed = LiveClaim(Claim(above, "").folder())) {
      return absl::FailedPreconditionError(fmt::format("the output {} is inside {}, which is {}",
                                                       output_.native(), above.native(), *claimed));
    }
  }
  return absl::OkStatus();
}

absl::Status Claim::CheckNoneWithin() const {
  for (std::vector<Path> folders = {output_}; !folders.empty();) {
    const Path folder = std::move(folders.back());
    folders.pop_back();
    const std::string name = folder.filename();
    if (name.starts_with('.') && name.ends_with(kClaimSuffix)) {
      if (const auto claimed = LiveClaim(folder)) {
        return absl::FailedPreconditionError(
            fmt::format("the output {} holds another, in {}, which is {}", output_.native(),
                        folder.parent_path().native(), *claimed));
      }
    }
    // What cannot be listed, or is gone by now, holds no claim that we could break.
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error)) {
      if (!entry->is_symlink(error) && entry->is_directory(error)) folders.push_back(entry->path());
    }
  }
  return absl::OkStatus();
}

absl::Status Claim::Release(UniqueFd lock) const {
  ASSIGN_OR_RETURN(const bool exists, Exists(folder_));
  if (!exists) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string found, ReadNote());
  if (!IsOwn(found)) {
    if (!found.empty()) return absl::OkStatus();
    // With no note, it is what a crash left of taking or releasing, unless it is being taken now.
    lock = LockNote().value_or(UniqueFd());
    if (!lock || !ReadNote().value_or("?").empty()) return absl::OkStatus();
  }
  RETURN_IF_ERROR(Clear());
  CrashPoint("release-before-note");
  RETURN_IF_ERROR(RemoveTree(note()));
  lock.Reset();            // NFS keeps a name for a file that is open.
  rmdir(folder_.c_str());  // It fails if the next job has moved in.
  RemoveEmptyParents(ParentsMade(found));
  return absl::OkStatus();
}

absl::StatusOr<std::string> Claim::ReadNote() const {
  absl::StatusOr<std::string> text = ReadFile(note());
  return absl::IsNotFound(text.status()) ? std::string() : text;
}

bool Claim::IsOwn(std::string_view note) const {
  return note.starts_with(fmt::format("job {} ", job_id_));
}

// UNAVAILABLE if another holds the lock.
absl::StatusOr<UniqueFd> Claim::LockNote() const {
  for (int i = 0; i < kTries; ++i) {
    if (mkdir(folder_.c_str(), 0777) != 0 && errno != EEXIST) {
      return ErrnoError("write in", output_.parent_path().native());
    }
    ASSIGN_OR_RETURN(const std::optional<FileInfo> info, Inspect(folder_, Links::kKeep));
    if (info && !info->is_folder()) {
      return absl::FailedPreconditionError(
          fmt::format("{} is in the output's way; remove it", folder_.native()));
    }
    absl::StatusOr<UniqueFd> lock = LockFile(note());
    if (lock.ok() ? IsStillAt(lock->get(), note()) : !absl::IsNotFound(lock.status())) return lock;
  }
  return ErrnoError("make", note().native(), ENOENT);
}

// A job that fails beside this one may remove the parents, until the claim's folder is in them.
absl::StatusOr<UniqueFd> Claim::MakeParentsAndLockNote(int& parents_made) const {
  for (int i = 1;; ++i) {
    const absl::StatusOr<int> made = MakeFoldersDurably(output_.parent_path());
    parents_made = std::max(parents_made, made.value_or(0));
    absl::StatusOr<UniqueFd> lock = made.ok() ? LockNote() : made.status();
    if (i == kTries || !absl::IsNotFound(lock.status())) return lock;
  }
}

void Claim::RemoveEmptyParents(int count) const {
  Path parent = output_.parent_path();
  for (; count > 0 && rmdir(parent.c_str()) == 0; --count) parent = parent.parent_path();
}

absl::Status Claim::WriteNote(int descriptor, const Claimant& claimant, int parents_made) const {
  const std::string text =
      fmt::format("job {} of {}{}{}\n", job_id_, Printable(claimant.description),
                  claimant.is_private ? kPrivateMark : "",
                  parents_made > 0 ? fmt::format("{}{}", kParentsMark, parents_made) : "");
  if (ftruncate(descriptor, 0) == 0 && WriteAll(descriptor, text)) return absl::OkStatus();
  return ErrnoError("write", note().native());
}

// Leaves only the note.
absl::Status Claim::Clear() const {
  ASSIGN_OR_RETURN(const bool unpublished, Exists(gathered()));
  ASSIGN_OR_RETURN(const bool has_old, Exists(set_aside()));
  if (unpublished && has_old) {
    RETURN_IF_ERROR(WithContext("the earlier output is kept", Rename(set_aside(), output_)));
    RETURN_IF_ERROR(SyncPath(output_.parent_path()));
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(folder_));
  for (const std::string& name : names) {
    const Path path = folder_ / name;
    if (name.starts_with("attempts-")) {
      RETURN_IF_ERROR(RemoveWhileInUse(path));
    } else if (path == gathered() || path == set_aside() || name == "trash") {
      RETURN_IF_ERROR(RemoveTree(path));
    }
  }
  return absl::OkStatus();
}

}  // namespace millrace
