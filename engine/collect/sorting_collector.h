#pragma once

#include <functional>
#include <string>

#include "engine/collect/collector.h"
#include "engine/sort/reduction.h"
#include "engine/sort/run_writer.h"
#include "engine/sort/sort_buffer.h"

namespace millrace {

// Buffers records, and spills them sorted whenever the buffer is full. A large record is spilled
// alone, since folding it with others would take another copy of it.
class SortingCollector : public Collector {
 public:
  using Spill = std::function<void(const SortBuffer&)>;

  SortingCollector(const Round& round, const Partitioner& partitioner, size_t capacity_bytes,
                   size_t max_record_bytes, Spill spill);

  void Finish() override;
  // Instead of Finish: gives what it holds, sorted, and does not spill that.
  SortBuffer::Stream SortInPlace();

 protected:
  // Frees some of the buffer, or raises limit_bytes_, on the way to room for `size` bytes.
  virtual void FreeSpace(size_t size);

  SortBuffer buffer_;
  size_t capacity_bytes_;
  size_t limit_bytes_;

 private:
  void MakeRoom(size_t size) final;
  void Shrink(size_t size) final;
  void AdmitEmitted();
  void SpillAll();

  Spill spill_;
  const char* room_ = nullptr;  // Where the records start that the buffer has yet to admit.
  bool holds_large_record_ = false;
};

// Writes each partition of the buffer as a run, after the job's Combine and KeepFirst.
SortingCollector::Spill SpillToRuns(const Round& round, RunWriter& writer,
                                    const Reduction::OnFullGroup& on_full = {});

// For KeepFirst. Prunes a small buffer over and over, and spills only once what it keeps grows
// large.
class PruningCollector final : public SortingCollector {
 public:
  PruningCollector(const Round& round, const Partitioner& partitioner, size_t capacity_bytes,
                   size_t max_record_bytes, RunWriter& writer,
                   const Reduction::OnFullGroup& on_full);

 private:
  void FreeSpace(size_t size) override;

  const Round& round_;
  const Reduction::OnFullGroup on_full_;
  std::string kept_;
};

}  // namespace millrace
