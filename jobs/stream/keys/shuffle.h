// Rows as the engine's records.
//
// Usually a row's key is the record's key. Under a comparator, the record's key is the bytes that
// order it, then its partition unless the order is total; the row's key moves to the value. So the
// keys that a comparator ties are one group, as in Hadoop, and no comparator runs.
#pragma once

#include <mr/job.h>

#include <string>
#include <string_view>

#include "jobs/stream/config/config.h"

namespace millrace::stream {

using StreamJob = mr::Job<std::string_view, Row>;
using Emitter = mr::Emitter<std::string_view, Row>;
using Groups = mr::Groups<std::string_view, Row>;

inline bool HasComparator(const Config& config) { return !config.order.specs.empty(); }

inline Row RowOf(const Config& config, std::string_view key, const Row& value) {
  return {HasComparator(config) ? value.key : key, value.value};
}

inline int PartitionOf(const Config& config, std::string_view key, int partitions) {
  if (!HasComparator(config)) return config.partitioner.PartitionOf(key, partitions);
  return static_cast<uint8_t>(key[key.size() - 2]) << 8 | static_cast<uint8_t>(key.back());
}

class RowEmitter {
 public:
  RowEmitter(const Config& config, Emitter& out)
      : config_(config), out_(out), partitions_(out.task().info().reducers) {}

  void Emit(Row row) {
    if (!HasComparator(config_)) return out_.Emit(row.key, {{}, row.value});
    key_.clear();
    AppendKeyOrder(key_, config_.order, row.key);
    if (!config_.total_order) {
      const int partition = config_.partitioner.PartitionOf(row.key, partitions_);
      key_ += static_cast<char>(partition >> 8);
      key_ += static_cast<char>(partition);
    }
    out_.Emit(key_, row);
  }

 private:
  const Config& config_;
  Emitter& out_;
  const int partitions_;
  std::string key_;
};

// Sorted rows, one at a time. Each lasts until the next.
class SortedRows {
 public:
  SortedRows(const Config& config, Groups& groups) : config_(config), records_(groups.records()) {
    Advance();
  }

  bool done() const { return done_; }
  Row current() const { return RowOf(config_, records_.current().key, records_.current().value); }
  void Advance() { done_ = !records_.Next(); }

 private:
  const Config& config_;
  mr::Records<std::string_view, Row> records_;
  bool done_ = false;
};

}  // namespace millrace::stream
