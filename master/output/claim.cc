#include "master/output/claim.h"

#include <fcntl.h>

#include <charconv>
#include <climits>

#include "common/sha256.h"
#include "common/system/crash_point.h"
#include "common/system/random.h"
#include "common/text/text.h"
#include "master/folders.h"
#include "master/output/leftovers.h"

namespace millrace {
namespace {

constexpr std::string_view kClaimSuffix = ".millrace";
// Starts the second line of a private master's note.
constexpr std::string_view kPrivateMark = "\nprivate";
// Starts the line of a note that says how many of the output's parents were made for it.
constexpr std::string_view kParentsMark = "\nparents ";
constexpr std::string_view kAttemptsPrefix = "attempts-";
constexpr std::string_view kTrashPrefix = "trash";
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

// A note's lock covers one byte, far past its text, because SMB lets no other descriptor read or
// write what is locked. flock would cover the whole file there: see "CIFS details" in flock(2).
struct flock NoteLock() {
  constexpr off_t kLockedByte = 1 << 30;
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = kLockedByte, .l_len = 1, .l_pid = 0};
}

// Makes the note if need be. The lock lasts until this descriptor is closed, whatever others are.
absl::StatusOr<UniqueFd> OpenAndLockNote(const Path& path) {
  ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_RDWR | O_CREAT));
  const struct flock lock = NoteLock();
  if (fcntl(file.get(), F_OFD_SETLK, &lock) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) return ErrnoError("lock", path.native());
  return absl::UnavailableError(path.native() + " is locked by another process");
}

bool MayBeLocked(const Path& note) {
  const absl::StatusOr<UniqueFd> file = OpenFile(note, O_RDONLY);
  struct flock lock = NoteLock();
  lock.l_type = F_RDLCK;
  return file.ok() && (fcntl(file->get(), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK);
}

// Empty if there is none.
absl::StatusOr<std::string> ReadNoteIn(const Path& folder) {
  const Path path = folder / Claim::kNoteName;
  RefreshPath(path);
  absl::StatusOr<std::string> text = ReadFile(path);
  return absl::IsNotFound(text.status()) ? std::string() : text;
}

// As ClaimedBy, if `folder` is a claim that has a note, and not that of a dead private master.
std::optional<std::string> LiveClaim(const Path& folder) {
  const std::string note = ReadNoteIn(folder).value_or("");
  if (!note.starts_with("job ")) return std::nullopt;
  if (note.find(kPrivateMark) != std::string::npos && !MayBeLocked(folder / Claim::kNoteName)) {
    return std::nullopt;
  }
  return ClaimedBy(folder, note);
}

bool IsStillAt(int descriptor, const Path& path) {
  FileInfo open = {};
  const std::optional<FileInfo> named = Inspect(path, Links::kKeep).value_or(std::nullopt);
  return fstat(descriptor, &open) == 0 && named && named->inode() == open.inode();
}

// Attempts that have yet to be stopped may still write there, so one pass may not be enough.
absl::Status RemoveWhileInUse(const Path& path) {
  absl::Status removed = RemoveTree(path);
  for (int i = 1; i < kTries && !removed.ok(); ++i) removed = RemoveTree(path);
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

  RETURN_IF_ERROR(PutBackUnreplaced());
  RETURN_IF_ERROR(FreeNames());
  RemoveTrash().IgnoreError();  // It is in nobody's way, and the release tells of it.
  RETURN_IF_ERROR(WriteNote(claimant, std::max(parents_made, ParentsMade(found))));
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
  RETURN_IF_ERROR(PutBackUnreplaced());
  absl::Status cleared = FreeNames();
  cleared.Update(RemoveTrash());
  CrashPoint("release-before-note");
  RETURN_IF_ERROR(RemoveTree(note()));
  lock.Reset();            // NFS keeps a name for a file that is open.
  rmdir(folder_.c_str());  // It fails if the next job has moved in.
  RemoveEmptyParents(ParentsMade(found));
  return cleared;
}

Path Claim::attempts() const { return folder_ / fmt::format("{}{}", kAttemptsPrefix, job_id_); }

absl::StatusOr<std::string> Claim::ReadNote() const { return ReadNoteIn(folder_); }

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
    absl::StatusOr<UniqueFd> lock = OpenAndLockNote(note());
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

// It has a descriptor of its own, since other machines see the text only once that is closed.
absl::Status Claim::WriteNote(const Claimant& claimant, int parents_made) const {
  const std::string text =
      fmt::format("job {} of {}{}{}\n", job_id_, Printable(claimant.description),
                  claimant.is_private ? kPrivateMark : "",
                  parents_made > 0 ? fmt::format("{}{}", kParentsMark, parents_made) : "");
  return WriteFile(note(), text);
}

absl::Status Claim::PutBackUnreplaced() const {
  ASSIGN_OR_RETURN(const bool unpublished, Exists(gathered()));
  ASSIGN_OR_RETURN(const bool has_old, Exists(set_aside()));
  if (!unpublished || !has_old) return absl::OkStatus();
  RETURN_IF_ERROR(WithContext("the earlier output is kept", Rename(set_aside(), output_)));
  return SyncPath(output_.parent_path());
}

// Renames the jobs' folders as trash. That works even where a file in them cannot be removed, and
// takes their paths away from attempts that have yet to be stopped.
absl::Status Claim::FreeNames() const {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(folder_));
  for (const std::string& name : names) {
    const Path path = folder_ / name;
    const bool is_reused = path == gathered() || path == set_aside();
    if (!is_reused && !name.starts_with(kAttemptsPrefix)) continue;
    // SMB refuses to rename a folder in which a file is open.
    const Path trash = folder_ / fmt::format("{}-{}", kTrashPrefix, RandomHex(16));
    if (!Rename(path, trash).ok() && is_reused) RETURN_IF_ERROR(RemoveTree(path));
  }
  return absl::OkStatus();
}

// Removes what no job will use again. What cannot go now is tried again later.
absl::Status Claim::RemoveTrash() const {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(folder_));
  absl::Status all_removed;
  for (const std::string& name : names) {
    if (!name.starts_with(kTrashPrefix) && !name.starts_with(kAttemptsPrefix)) continue;
    const absl::Status removed = RemoveWhileInUse(folder_ / name);
    if (removed.ok()) continue;
    RemoveLater(folder_ / name);
    all_removed.Update({removed.code(), Message(removed) +
                                            "; a file in it may be open. It blocks no job, and the "
                                            "next one for this output tries again"});
  }
  return all_removed;
}

}  // namespace millrace
