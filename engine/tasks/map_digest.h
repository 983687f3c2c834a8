// A map's digest tells whether reducers may mix its output with that of another attempt. It must
// not depend on where the spills fell, since workers differ in memory. See docs/design.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/collect/collector.h"
#include "engine/sort/key_order.h"
#include "engine/sort/key_sample.h"
#include "engine/sort/record_stream.h"

namespace millrace {

class MapDigest {
 public:
  // Sums the keys that pass, counting neighbours that are equal as one.
  class KeySum {
   public:
    void Add(std::string_view key);
    uint64_t sum() const { return sum_; }

   private:
    uint64_t sum_ = 0;
    uint64_t last_ = 0;
  };

  // Passes on the records that the job's CombineRun is to read, and notes their keys.
  class CombinerInput final : public RecordStream {
   public:
    CombinerInput(RecordStream& source, MapDigest& digest) : source_(source), digest_(digest) {}
    Batch Next() override;

   private:
    RecordStream& source_;
    MapDigest& digest_;
  };

  explicit MapDigest(const Round& round);

  // Whether RecordBytes does not depend on the memory of the round's maps.
  static bool HasSteadySize(const Round& round) {
    const Source source = SourceFor(round);
    return source == Source::kRuns || source == Source::kMergedRuns || HasEstimatedSize(round);
  }

  // Whether the map's RunWriters must take digests.
  bool needs_runs() const { return source_ != Source::kNothing && source_ != Source::kEmitted; }
  // What the RunWriter of the map's spills must show its records to, or null.
  KeySample* key_sample() { return key_sample_ ? &*key_sample_ : nullptr; }
  // Whether the map must leave each partition one run, since what Combine and KeepFirst have made
  // of several depends on where they were cut.
  bool needs_one_run() const { return source_ == Source::kMergedRuns; }

  // These take the collectors into which the mapper and the CombineRun emit.
  void WatchMapper(Collector& collector);
  void WatchCombiner(Collector& collector);
  // In place of WatchMapper, for a collector that takes its own digest if it must.
  bool needs_emitted() const {
    return source_ == Source::kEmitted || source_ == Source::kEmittedIfKeysAreKept;
  }
  void AddEmitted(uint64_t digest) { of_emitted_ += digest; }

  // `of_runs` is the digest of the RunWriter that wrote the map's output.
  uint64_t Finish(uint64_t of_runs) const;
  // The size of the map's output, by which later rounds are planned. `of_runs` is that writer's.
  uint64_t RecordBytes(uint64_t of_runs) const {
    return key_sample_ ? key_sample_->EstimateBytes() : of_runs;
  }

 private:
  // Which records are summed.
  enum class Source { kNothing, kRuns, kMergedRuns, kEmitted, kEmittedIfKeysAreKept };
  static Source SourceFor(const Round& round);
  // Where only Combine's tables change the records, their size follows from their keys.
  static bool HasEstimatedSize(const Round& round) {
    return SourceFor(round) == Source::kEmitted && round.fold_in_place && !round.has_buckets();
  }

  const Source source_;
  uint64_t of_emitted_ = 0;
  std::optional<KeySample> key_sample_;
  KeySum keys_to_combiner_;
  KeySum keys_from_combiner_;
};

}  // namespace millrace
