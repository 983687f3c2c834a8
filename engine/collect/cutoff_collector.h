#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/collect/collector.h"
#include "engine/sort/key_order.h"

namespace millrace {

// For KeepFirst. Keeps the cutoffs by which the emitting loop drops records, and hands `next` only
// the records that may yet be among their group's first.
class CutoffCollector final : public WindowCollector {
 public:
  // Whether the job's groups can be told, and ordered within, by their keys' heads.
  static bool Suits(const Round& round);

  // REQUIRES: Suits(round). Takes three times `window_bytes` of memory at most, and 768 KiB.
  CutoffCollector(const Round& round, size_t window_bytes, size_t max_record_bytes,
                  Collector& next);

  // Says that KeepFirst has enough records of this group with heads up to this one.
  void Tighten(KeyHead head);
  void Finish() override;

 private:
  // The latest few records of a group.
  struct Streak {
    KeyHead last;  // The greatest of their heads.
    int64_t count;
  };

  void Take(std::string_view records) override;
  void Shrink(size_t size) override { next_.Expect(size); }
  KeyHead* CutoffOf(KeyHead head) const;
  bool InOneGroup(KeyHead a, KeyHead b) const { return (a ^ b) <= after_group_bits_; }

  const int64_t keep_;
  Collector& next_;
  Pages cutoff_memory_;
  Pages streak_memory_;
  std::vector<uint32_t> offsets_;
};

}  // namespace millrace
