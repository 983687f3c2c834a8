#include "master/output/commit.h"

#include <set>
#include <utility>

#include "common/system/crash_point.h"
#include "master/folders.h"
#include "master/output/claim.h"
#include "master/output/guards.h"

namespace millrace {
namespace {

absl::Status Repeated(const Path& entry) {
  return absl::AlreadyExistsError(fmt::format(
      "the output would have two files named {}; partition the job so that each name is written "
      "by one task",
      entry.native()));
}

// DATA_LOSS unless each of the part's files has its size, in the first of `folders` that has it.
absl::Status CheckPart(const Part& part, std::initializer_list<Path> folders) {
  for (const WrittenFile& file : part.files) {
    if (file.name == part.omitted_file) continue;
    std::optional<FileInfo> found;
    for (const Path& folder : folders) {
      if (found) break;
      ASSIGN_OR_RETURN(found, Inspect(folder / file.name, Links::kKeep));
    }
    if (found && found->is_regular() && std::cmp_equal(found->st_size, file.bytes)) continue;
    return absl::DataLossError(fmt::format(
        "{} was written with {} bytes, and {}", (*folders.begin() / file.name).native(), file.bytes,
        found ? fmt::format("now has {}", found->st_size) : "is now missing"));
  }
  return absl::OkStatus();
}

// A gather that was cut short has moved some of the files already.
absl::Status CheckUngathered(const Claim& claim, const Part& part) {
  const Path folder = claim.attempts() / part.attempt_id;
  ASSIGN_OR_RETURN(const bool exists, Exists(folder));
  if (!exists) return absl::DataLossError(fmt::format("{} is now missing", folder.native()));
  return CheckPart(part, {folder, claim.gathered()});
}

absl::Status CheckWhole(const Path& folder, const std::vector<Part>& parts) {
  for (const Part& part : parts) RETURN_IF_ERROR(CheckPart(part, {folder}));
  return CheckPart({"", "", {{std::string(kSuccessFile), 0}}}, {folder});
}

class Gatherer {
 public:
  explicit Gatherer(Path gathered) : gathered_(std::move(gathered)), unsynced_{gathered_} {}

  // Folders of one name are merged. What has been moved is no longer in `attempt`, so after a
  // crash it is not taken for a repeat.
  absl::Status MoveIn(const Path& attempt, const Path& within, const std::string& omitted) {
    ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(attempt / within));
    for (const std::string& name : names) {
      const Path entry = within / name;
      if (entry == omitted) continue;
      if (entry == kSuccessFile) return Repeated(entry);
      ASSIGN_OR_RETURN(const auto present, Inspect(gathered_ / entry, Links::kKeep));
      if (!present) {
        RETURN_IF_ERROR(Rename(attempt / entry, gathered_ / entry));
        CrashPoint("gather-midway");
        continue;
      }
      ASSIGN_OR_RETURN(const auto source, Inspect(attempt / entry, Links::kKeep));
      if (!present->is_folder() || !source || !source->is_folder()) return Repeated(entry);
      unsynced_.insert(gathered_ / entry);
      RETURN_IF_ERROR(MoveIn(attempt, entry, omitted));
    }
    return absl::OkStatus();
  }

  absl::Status Finish() {
    RETURN_IF_ERROR(WriteFile(gathered_ / kSuccessFile, ""));
    for (const Path& folder : unsynced_) RETURN_IF_ERROR(SyncPath(folder));
    return SyncPath(gathered_.parent_path());
  }

 private:
  const Path gathered_;
  std::set<Path> unsynced_;
};

// Once the intent to publish is stored, a lost part is not made again.
absl::Status AsJobFailure(const absl::Status& checked) {
  if (!absl::IsDataLoss(checked)) return checked;
  return absl::DataLossError(Message(checked) +
                             "; run the job again, on a file system that keeps what is renamed");
}

absl::Status RenameIntoPlace(const JobSpec& job, const Claim& claim) {
  RETURN_IF_ERROR(CheckOutputGuards(job));
  ASSIGN_OR_RETURN(const bool replaces, Exists(job.output));
  if (replaces && job.submission.overwrite()) {
    RETURN_IF_ERROR(Rename(job.output, claim.set_aside()));
    CrashPoint("overwrite-after-set-aside");
  }
  return Rename(claim.gathered(), job.output);
}

}  // namespace

absl::Status CheckNamesDiffer(const std::vector<Part>& parts) {
  std::set<std::string_view> names;
  for (const Part& part : parts) {
    for (const WrittenFile& file : part.files) {
      if (file.name != part.omitted_file && !names.insert(file.name).second)
        return Repeated(file.name);
    }
  }
  return absl::OkStatus();
}

absl::Status GatherOutput(const JobSpec& job, const std::vector<Part>& parts) {
  const Claim claim(job.output, job.id);
  RETURN_IF_ERROR(claim.CheckHeld());
  RETURN_IF_ERROR(CheckNamesDiffer(parts));
  RefreshPath(claim.attempts() / "");
  for (const Part& part : parts) RETURN_IF_ERROR(CheckUngathered(claim, part));
  RETURN_IF_ERROR(MakeFolders(claim.gathered()));
  Gatherer gatherer(claim.gathered());
  for (const Part& part : parts) {
    RETURN_IF_ERROR(gatherer.MoveIn(claim.attempts() / part.attempt_id, "", part.omitted_file));
  }
  RETURN_IF_ERROR(gatherer.Finish());
  RETURN_IF_ERROR(CheckWhole(claim.gathered(), parts));
  CrashPoint("commit-before-intent");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<uint32_t>> UndoGather(const JobSpec& job,
                                                 const std::vector<Part>& parts) {
  const Claim claim(job.output, job.id);
  RETURN_IF_ERROR(claim.CheckHeld());
  RETURN_IF_ERROR(RemoveTree(claim.gathered()));
  RETURN_IF_ERROR(MakeFolders(claim.attempts()));
  RETURN_IF_ERROR(SyncPath(claim.folder()));
  std::vector<uint32_t> lost;
  for (uint32_t index = 0; index < parts.size(); ++index) {
    const absl::Status checked = CheckUngathered(claim, parts[index]);
    if (!absl::IsDataLoss(checked)) RETURN_IF_ERROR(checked);
    if (!checked.ok()) lost.push_back(index);
  }
  return lost;
}

absl::Status PublishOutput(const JobSpec& job, const std::vector<Part>& parts, bool is_resumed) {
  CrashPoint("commit-before-rename");
  const Claim claim(job.output, job.id);
  RETURN_IF_ERROR(claim.CheckHeld());
  ASSIGN_OR_RETURN(const bool is_gathered, Exists(claim.gathered()));
  const bool unpublished = is_gathered || !is_resumed;
  if (unpublished) {
    RETURN_IF_ERROR(AsJobFailure(CheckWhole(claim.gathered(), parts)));
    RETURN_IF_ERROR(RenameIntoPlace(job, claim));
  }
  CrashPoint("commit-after-rename");
  absl::Status published = SyncPath(Path(job.output).parent_path());
  if (published.ok()) published = AsJobFailure(CheckWhole(job.output, parts));
  if (published.ok()) return published;

  // A failed job has no output. But if gathered/ was removed rather than renamed, what stands at
  // the output's name is not ours, unless an earlier one has been set aside.
  const bool may_be_anothers = !unpublished && !Exists(claim.set_aside()).value_or(false);
  if (!may_be_anothers) Rename(job.output, claim.gathered()).IgnoreError();
  MakeFolders(claim.gathered()).IgnoreError();  // It tells Claim::Release to put the old one back.
  return published;
}

}  // namespace millrace
