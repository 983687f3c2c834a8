// A job's exclusive right to its output's name: a hidden sibling folder with a note of its owner.
// docs/design-master.md describes the folder.
#pragma once

#include <string>

#include "common/system/files.h"

namespace millrace {

struct Claimant {
  std::string description;  // For whoever is refused: "the master on HOST with its state in DIR".
  // A private master's claim lasts while it holds the lock. Any other's lasts until it is released.
  bool is_private = false;
};

// Only names and paths: all the state is in the folder, so a restarted master makes another Claim.
class Claim {
 public:
  static constexpr const char* kNoteName = "owner";
  static constexpr const char* kSetAsideName = "old";

  // `output` is absolute, with its links resolved.
  Claim(Path output, std::string job_id);

  // Makes the output's missing parents too. A private master must keep the descriptor until it has
  // released the claim. FAILED_PRECONDITION, with the owner and the remedy, if it is another's.
  absl::StatusOr<UniqueFd> Take(const Claimant& claimant) const;

  absl::Status CheckHeld() const;

  // FAILED_PRECONDITION if a folder above the output, or one in it, is claimed. Of two jobs that
  // each take their claim and then check, at least one sees the other.
  absl::Status CheckNoneAbove() const;
  absl::Status CheckNoneWithin() const;

  // Puts back an output that was set aside and not replaced, and removes the folder, and the
  // parents that Take made if they are empty. It leaves another job's claim alone, and may be
  // repeated. `lock` is from Take. What cannot be removed gives an error, but the output is free
  // all the same: only one that cannot be put back keeps the claim.
  absl::Status Release(UniqueFd lock = {}) const;

  const Path& folder() const { return folder_; }
  Path attempts() const;
  Path gathered() const { return folder_ / "gathered"; }
  Path set_aside() const { return folder_ / kSetAsideName; }

 private:
  Path note() const { return folder_ / kNoteName; }
  absl::StatusOr<std::string> ReadNote() const;
  bool IsOwn(std::string_view note) const;
  absl::StatusOr<UniqueFd> LockNote() const;
  absl::StatusOr<UniqueFd> MakeParentsAndLockNote(int& parents_made) const;
  void RemoveEmptyParents(int count) const;
  absl::Status WriteNote(const Claimant& claimant, int parents_made) const;
  absl::Status PutBackUnreplaced() const;
  absl::Status FreeNames() const;
  absl::Status RemoveTrash() const;

  Path output_;
  std::string job_id_;
  Path folder_;
};

}  // namespace millrace
