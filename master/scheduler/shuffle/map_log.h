// A shuffle's append-only log of finished maps. It is kept as the very messages that workers are
// sent, so one more reader costs a pointer a page.
#pragma once

#include <memory>
#include <vector>

#include "master/scheduler/records.h"

namespace millrace {

class MapLog {
 public:
  using Page = std::shared_ptr<const proto::MasterMessage>;
  static constexpr size_t kMaxPageEntries = 4096;

  explicit MapLog(uint32_t shuffle) : shuffle_(shuffle) {}

  void Append(const AttemptRecord& winner, uint64_t digest) {
    if (unsealed() == kMaxPageEntries) Seal();
    if (!open_) {
      open_ = std::make_shared<proto::MasterMessage>();
      open_->mutable_finished_maps()->set_job_id(winner.job_id);
      open_->mutable_finished_maps()->set_shuffle(shuffle_);
    }
    proto::FinishedMaps::Entry& entry = *open_->mutable_finished_maps()->add_entries();
    entry.set_map(winner.task.index);
    entry.set_attempt_id(winner.id);
    entry.set_worker_id(winner.worker_id);
    entry.set_address(winner.address);
    entry.set_digest(digest);
  }

  // Makes a page of the entries that are in none yet.
  void Seal() {
    if (open_) pages_.push_back(std::exchange(open_, nullptr));
  }

  size_t unsealed() const { return open_ ? open_->finished_maps().entries_size() : 0; }
  const std::vector<Page>& pages() const { return pages_; }

 private:
  const uint32_t shuffle_;
  std::vector<Page> pages_;
  std::shared_ptr<proto::MasterMessage> open_;
};

}  // namespace millrace
