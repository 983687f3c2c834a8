#include "engine/tasks/map_digest.h"

#include <utility>

#include "engine/collect/cutoff_collector.h"
#include "engine/sort/digest.h"

namespace millrace {

void MapDigest::KeySum::Add(std::string_view key) {
  const uint64_t digest = DigestOf(key);
  if (std::exchange(last_, digest) != digest) sum_ += digest;
}

Batch MapDigest::CombinerInput::Next() {
  const Batch batch = source_.Next();
  if (digest_.source_ != Source::kEmittedIfKeysAreKept) return batch;
  for (const char* record : batch) digest_.keys_to_combiner_.Add(ReadRecord(record).key);
  return batch;
}

MapDigest::MapDigest(const Round& round) : source_(SourceFor(round)) {
  if (HasEstimatedSize(round) && round.is_one_of_many) key_sample_.emplace();
}

MapDigest::Source MapDigest::SourceFor(const Round& round) {
  if (round.is_repeatable) return Source::kNothing;
  if (round.has_buckets()) return round.fold_in_place ? Source::kEmitted : Source::kRuns;
  if (round.combine_run) return Source::kEmittedIfKeysAreKept;
  if (round.fold_in_place) return Source::kEmitted;
  if (round.fold) return Source::kMergedRuns;
  if (round.keep_first == 0) return Source::kRuns;
  // Cutoffs drop records before they are emitted, and how many depends on memory.
  return CutoffCollector::Suits(round) ? Source::kMergedRuns : Source::kEmitted;
}

void MapDigest::WatchMapper(Collector& collector) {
  if (!needs_emitted()) return;
  collector.Watch([this](std::string_view records) { AddEmitted(DigestOfRecords(records)); });
}

void MapDigest::WatchCombiner(Collector& collector) {
  if (source_ != Source::kEmittedIfKeysAreKept) return;
  collector.Watch([this](std::string_view records) {
    ForEachRecord(records,
                  [this](const RawRecord& record) { keys_from_combiner_.Add(record.key); });
  });
}

uint64_t MapDigest::Finish(uint64_t of_runs) const {
  if (source_ == Source::kEmitted) return of_emitted_;
  // A combiner that changes keys may move records between partitions, and differently each time.
  const bool keys_are_kept = keys_to_combiner_.sum() == keys_from_combiner_.sum();
  return source_ == Source::kEmittedIfKeysAreKept && keys_are_kept ? of_emitted_ : of_runs;
}

}  // namespace millrace
