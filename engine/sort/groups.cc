#include "engine/sort/groups.h"

namespace millrace {

const uint8_t* GroupFinder::Starts(Batch batch) {
  const uint8_t* const starts = StartsAfter(last_key_, batch);
  last_key_ = kept_last_key_.Assign(ReadRecord(batch.back()).key);
  return starts;
}

const uint8_t* GroupFinder::StartsAfter(std::optional<std::string_view> before, Batch batch) {
  std::string_view last = ReadRecord(batch[0]).key;
  starts_[0] = !before || !order_.SameGroup(*before, last);
  for (size_t i = 1; i < batch.size(); ++i) {
    const std::string_view key = ReadRecord(batch[i]).key;
    starts_[i] = !order_.SameGroup(last, key);
    last = key;
  }
  return starts_.data();
}

bool GroupedRecords::Refill() {
  // The group may go on after the batch that holds its first key.
  std::optional<std::string_view> group;
  if (count_ != 0) group = KeepGroupKey();
  const Batch batch = stream_.Next();
  records_ = batch.data();
  position_ = 0;
  count_ = batch.size();
  if (!wants_groups_ || count_ == 0) return count_ != 0;
  // Where bytes decide, the group's first key can stand for its last, which spares a copy.
  starts_group_ =
      order_.groups_by_bytes() ? finder_.StartsAfter(group, batch) : finder_.Starts(batch);
  return true;
}

}  // namespace millrace
