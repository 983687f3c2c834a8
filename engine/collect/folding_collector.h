#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "engine/collect/collector.h"
#include "engine/collect/dense_table.h"
#include "engine/collect/fold_table.h"
#include "engine/progress.h"

namespace millrace {

// For a Combine whose values have one size. Folds them in a FoldTable, which hands its records to
// `next` when it is full and at the end. Short keys come by that table's port, and the rest by the
// window. Keys that prove to be numbers in a narrow range move to a DenseTable, and the hash table
// is left with any that fall outside it. A table that fills having folded little only costs time,
// so most records then bypass it.
class FoldingCollector final : public WindowCollector {
 public:
  // Finishes `next`, and gives the collector that takes its place, which may use `more_bytes` too.
  using ReplaceNext = std::function<Collector&(size_t more_bytes)>;

  // `replace_next` may be empty, and is otherwise called before the first bypass.
  FoldingCollector(const Round& round, size_t memory_bytes, size_t max_record_bytes,
                   Collector& next, ReplaceNext replace_next, const DenseTable::Target& runs,
                   const Progress& progress, bool takes_digest);

  void Finish() override;
  // A sum over the records that it has taken, or 0 if it takes none. It shows none to a watcher.
  uint64_t digest() const { return digest_; }

 private:
  void Shrink(size_t size) override;
  void Take(std::string_view records) override;
  void MoveToDenseTableIfDue(size_t next_slots);
  void SpillDenseTable();
  void BypassIfDue();

  const Round& round_;
  Collector* next_;
  ReplaceNext replace_next_;
  const DenseTable::Target runs_;
  size_t table_bytes_;
  size_t bypass_bytes_ = 0;  // Of records that are yet to bypass the table.
  bool may_be_dense_;
  std::optional<DenseTable> dense_;
  std::optional<FoldTable> table_;  // Until Finish.
};

}  // namespace millrace
