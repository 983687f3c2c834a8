#pragma once

#include <cstdint>
#include <string_view>

#include "engine/pages.h"
#include "engine/sort/partitioner.h"
#include "engine/sort/run_writer.h"
#include "mr/internal/dense_port.h"

namespace millrace {

// Combine's table for keys that are numbers and lie close together, as ids mostly do. It is an
// array of values with a place for each number in a range. So it neither stores nor compares keys,
// and holds them in order: it writes its own runs, with no sort.
class DenseTable final : public mr::internal::DensePort {
 public:
  // Where a table's runs go.
  struct Target {
    const Partitioner& partitioner;
    RunWriter& writer;
  };

  static bool Suits(const Round& round);
  // The most that a table takes for each number in its range.
  static size_t BytesForEachKey(const Round& round);
  // REQUIRES: `key` has kSlack.
  static uint64_t NumberOf(std::string_view key);

  // It has places for `count` numbers, of which those from `least` to `most` are in the middle.
  // A page costs nothing until a key falls in it. REQUIRES: most - least < count <= UINT32_MAX.
  DenseTable(const Round& round, const Target& target, uint64_t least, uint64_t most,
             uint64_t count);

  // Writes all that it holds, and is of no more use.
  void Spill();

 private:
  class Records;

  void EmptyQueue() override;
  void FoldBatch(std::string_view queued);
  template <class Visit>
  void ForEachIndex(Visit visit) const;

  const Round& round_;
  const Target target_;
  Pages memory_;
  Pages filled_;  // A bit for each place.
  Pages queue_;
  char* filling_ = nullptr;   // Where the half starts that the port is filling.
  std::string_view waiting_;  // The records of the other half.
};

}  // namespace millrace
