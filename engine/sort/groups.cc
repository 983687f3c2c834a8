#include "engine/sort/groups.h"

namespace millrace {

const uint8_t* GroupFinder::Starts(Batch batch) {
  std::string_view last = ReadRecord(batch[0]).key;
  starts_[0] = !has_last_ || !order_.SameGroup(last_key_.view(), last);
  for (size_t i = 1; i < batch.size(); ++i) {
    const std::string_view key = ReadRecord(batch[i]).key;
    starts_[i] = !order_.SameGroup(last, key);
    last = key;
  }
  last_key_.Assign(last);
  has_last_ = true;
  return starts_.data();
}

bool GroupedRecords::Refill() {
  // The group may go on after the batch that holds its first key.
  group_key_ = kept_group_key_.Keep(group_key_);
  const Batch batch = stream_.Next();
  records_ = batch.data();
  position_ = 0;
  count_ = batch.size();
  if (wants_groups_ && count_ != 0) starts_group_ = finder_.Starts(batch);
  return count_ != 0;
}

}  // namespace millrace
