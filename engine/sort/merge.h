#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/sort/key_order.h"
#include "engine/sort/record_stream.h"
#include "engine/sort/run_readers.h"

namespace millrace {

// Merges runs in one pass, by a loser tree on the heads of their keys. Records are not copied.
// Where the job folds, the records of one key may come in the order of `runs`, not of their values.
class Merge final : public RecordStream {
 public:
  static constexpr size_t kMaxRuns = 1 << 14;
  static size_t MemoryFor(const Run& run);

  // REQUIRES: at most kMaxRuns.
  Merge(std::vector<StoredRun> runs, const KeyOrder& order);

  Batch Next() override;
  double fraction_read() const { return readers_.fraction_read(); }

 private:
  struct Cursor {
    const char* record = nullptr;  // Null once the run has ended.
    const char* next = nullptr;
    const char* block_end = nullptr;
    const char* next_end = nullptr;
    // Of the next record, if the block has one. The tree would otherwise wait while it is read.
    KeyHead next_rank = 0;
  };

  // Ranks order the runs' records as far as numbers can. merge.cc has the two kinds.
  template <class Ranks>
  class Tree;

  void LoadBlock(size_t run);
  bool BreaksTieBefore(size_t run, size_t other);

  const std::vector<StoredRun> runs_;
  const KeyOrder order_;
  RunReaders readers_;
  std::vector<Cursor> cursors_;
  // The low and the high words of the losers' ranks. Narrow ones have no high words.
  std::vector<uint64_t> low_losers_;
  std::vector<uint64_t> high_losers_;
  KeyHead winner_ = 0;
  bool has_narrow_ranks_;
  size_t ties_ = 0;  // How many the last batch had, which the records had to break.
  bool winner_needs_block_ = false;
  std::array<const char*, kBatchRecords> batch_;
};

// Merges the shortest runs into files whose paths start with `path_start`, until a Merge of those
// left fits in `memory_bytes`, and returns those. Their order does not depend on which map's runs
// came first, so neither do the last digits of a floating-point sum. Adds what it writes to
// `spilled_bytes`.
std::vector<StoredRun> NarrowToOnePass(std::vector<StoredRun> runs, const KeyOrder& order,
                                       size_t memory_bytes, const std::string& path_start,
                                       uint64_t& spilled_bytes);

}  // namespace millrace
