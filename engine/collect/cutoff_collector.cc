#include "engine/collect/cutoff_collector.h"

#include <algorithm>

namespace millrace {

bool CutoffCollector::Suits(const Round& round) {
  return !round.compare && round.group_by && round.group_by->fixed_bytes != 0 &&
         round.group_by->fixed_bytes < sizeof(KeyHead);
}

CutoffCollector::CutoffCollector(const Round& round, size_t window_bytes, size_t max_record_bytes,
                                 Collector& next)
    : WindowCollector(max_record_bytes, window_bytes),
      keep_(round.keep_first),
      next_(next),
      cutoff_memory_(sizeof(KeyHead) << kCutoffBits, Pages::Size::kSmall),
      streak_memory_(sizeof(Streak) << kCutoffBits, Pages::Size::kSmall) {
  cutoffs_ = reinterpret_cast<KeyHead*>(cutoff_memory_.data());
  std::fill_n(cutoffs_, size_t{1} << kCutoffBits, ~KeyHead{0});
  cutoff_group_bytes_ = round.group_by->fixed_bytes;
  after_group_bits_ = ~KeyHead{0} >> 8 * cutoff_group_bytes_;
}

MR_INLINE inline KeyHead* CutoffCollector::CutoffOf(KeyHead head) const {
  return CutoffFor(head >> 8 * (sizeof head - cutoff_group_bytes_));
}

void CutoffCollector::Tighten(KeyHead head) {
  KeyHead& cutoff = *CutoffOf(head);
  if (head < cutoff || !InOneGroup(head, cutoff)) cutoff = head;
}

// The window is read backwards. Input that only gets better passes every older cutoff, but this
// way its best records come first, and rule out the rest unsorted.
void CutoffCollector::Take(std::string_view records) {
  offsets_.clear();
  for (const char* at = records.begin(); at != records.end(); at = ReadRecord(at).end()) {
    __builtin_prefetch(at + 1024);
    offsets_.push_back(static_cast<uint32_t>(at - records.begin()));
  }
  for (size_t i = offsets_.size(); i-- != 0;) {
    const RawRecord record = ReadRecord(records.data() + offsets_[i]);
    const KeyHead head = LoadHead(record.key);
    const KeyHead* const cutoff = CutoffOf(head);
    if (IsPast(*cutoff, head)) continue;
    next_.Add({records.data() + offsets_[i], record.end()});

    // Any N records of a group give a cutoff: the greatest of them.
    Streak& streak = reinterpret_cast<Streak*>(streak_memory_.data())[cutoff - cutoffs_];
    if (!InOneGroup(head, streak.last)) streak.count = 0;
    streak.last = streak.count == 0 ? head : std::max(streak.last, head);
    if (++streak.count == keep_) {
      Tighten(streak.last);
      streak.count = 0;
    }
  }
}

void CutoffCollector::Finish() {
  WindowCollector::Finish();
  next_.Finish();
}

}  // namespace millrace
