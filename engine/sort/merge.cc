#include "engine/sort/merge.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "common/check.h"
#include "common/limits.h"
#include "engine/sort/run_writer.h"

namespace millrace {
namespace {

// A rank is a 128-bit number. Two that agree in all but the run are a tie, which only the records
// themselves can break. Keys are padded with zeros.
//
//                               127                40 39    32 31              16 15    0
//   as a rule                  | key bytes 0 to 13                               | run   |
//   by key alone, a short key  | key bytes 0 to 10   | size   | run              | run   |
//   by key alone, a long key   | key bytes 0 to 10   | 12     | key bytes 11, 12 | run   |
//   under a comparator         | zeros                                           | run   |
//   once the run has ended     | ones                                            | run   |
constexpr int kRunBits = 16;
constexpr int kSizeShift = 32;
constexpr int kKeyShift = 40;
constexpr KeyHead kRunMask = (1 << kRunBits) - 1;

// For a job whose values need no order. Equal short keys then never tie, and come in the order of
// their runs.
MR_INLINE inline KeyHead RankByKeyAlone(std::string_view key, size_t run) {
  constexpr size_t kShortBytes = 11;
  const KeyHead head = LoadHead(key);
  const auto low = static_cast<uint64_t>(head);
  const uint64_t size = std::min(key.size(), kShortBytes + 1);
  const auto next_two_bytes = static_cast<uint16_t>(low >> (kKeyShift - 16));
  const uint64_t after_size = key.size() <= kShortBytes ? run : next_two_bytes;
  return head >> 64 << 64 |
         (low >> kKeyShift << kKeyShift | size << kSizeShift | after_size << kRunBits | run);
}

size_t MemoryForAll(const std::vector<StoredRun>& runs) {
  size_t bytes = 0;
  for (const StoredRun& stored : runs) bytes += Merge::MemoryFor(stored.run);
  return bytes;
}

}  // namespace

size_t Merge::MemoryFor(const Run& run) {
  return RunReaders::MemoryFor(run) + sizeof(Cursor) + sizeof(Rank);
}

Merge::Merge(std::vector<StoredRun> runs, const KeyOrder& order)
    : runs_(std::move(runs)),
      order_(order),
      readers_(runs_, RunReaders::Holding::kOneOfEach),
      cursors_(runs_.size()),
      losers_(runs_.size()) {
  CHECK(runs_.size() <= kMaxRuns);
  if (!runs_.empty()) winner_ = Build(1);
}

MR_INLINE inline void Merge::LookAhead(size_t run) {
  Cursor& cursor = cursors_[run];
  const RawRecord record = readers_[run].RecordAt(cursor.next, cursor.block_end);
  cursor.next_end = record.end();
  __builtin_prefetch(record.end());
  cursor.next_rank = !order_.by_bytes()       ? run
                     : !order_.sorts_values() ? RankByKeyAlone(record.key, run)
                                              : (LoadHead(record.key) & ~kRunMask) | run;
}

MR_INLINE inline Merge::Rank Merge::Advance(size_t run) {
  Cursor& cursor = cursors_[run];
  const Rank rank = cursor.next_rank;
  cursor.record = std::exchange(cursor.next, cursor.next_end);
  if (cursor.next != cursor.block_end) LookAhead(run);
  return rank;
}

Merge::Rank Merge::LoadBlock(size_t run) {
  const std::string_view block = readers_.NextBlock(run);
  cursors_[run] = {nullptr, block.begin(), block.end()};
  if (block.empty()) return ~kRunMask | run;
  LookAhead(run);
  return Advance(run);
}

bool Merge::BreaksTieBefore(Rank a, Rank b) const {
  const char* const first = cursors_[static_cast<size_t>(a & kRunMask)].record;
  const char* const second = cursors_[static_cast<size_t>(b & kRunMask)].record;
  return first != nullptr && (second == nullptr || order_.Before(first, second));
}

Merge::Rank Merge::Build(size_t node) {
  if (node >= runs_.size()) return LoadBlock(node - runs_.size());
  Rank winner = Build(2 * node);
  Rank loser = Build(2 * node + 1);
  if ((winner ^ loser) <= kRunMask ? BreaksTieBefore(loser, winner) : loser < winner) {
    std::swap(winner, loser);
  }
  losers_[node] = loser;
  return winner;
}

MR_INLINE inline Merge::Rank Merge::Replay(Rank rank, size_t run) {
  auto high = static_cast<uint64_t>(rank >> 64);
  auto low = static_cast<uint64_t>(rank);
  Rank* const losers = losers_.data();
  for (size_t node = (losers_.size() + run) / 2; node != 0; node /= 2) {
    const Rank rival = losers[node];
    rank = Rank{high} << 64 | low;
    uint64_t high_bits = static_cast<uint64_t>(rival >> 64) ^ high;
    uint64_t low_bits = static_cast<uint64_t>(rival) ^ low;
    // The processor cannot predict who wins, so the swap is done with a mask and not a branch.
    uint64_t swap = 0 - static_cast<uint64_t>(rival < rank);
    if ((high_bits | low_bits >> kRunBits) == 0) [[unlikely]] {
      swap = 0 - static_cast<uint64_t>(BreaksTieBefore(rival, rank));
    }
    high_bits &= swap;
    low_bits &= swap;
    losers[node] = rival ^ (Rank{high_bits} << 64 | low_bits);
    high ^= high_bits;
    low ^= low_bits;
  }
  return Rank{high} << 64 | low;
}

Batch Merge::Next() {
  if (runs_.empty()) return {};
  Rank winner = winner_;
  if (std::exchange(winner_needs_block_, false)) {
    const auto run = static_cast<size_t>(winner & kRunMask);
    winner = Replay(LoadBlock(run), run);
  }
  size_t count = 0;
  while (count < kBatchRecords) {
    const auto run = static_cast<size_t>(winner & kRunMask);
    const Cursor& cursor = cursors_[run];
    if (cursor.record == nullptr) break;
    batch_[count++] = cursor.record;
    // The batch points into this block, so the next one has to wait.
    if (cursor.next == cursor.block_end) {
      winner_needs_block_ = true;
      break;
    }
    const std::string_view taken(cursor.record, cursor.next);
    const Rank rank = Advance(run);
    // A repeat of the winner is still the winner, and would have a tie to break at every level.
    if (rank == winner && taken == std::string_view(cursor.record, cursor.next)) continue;
    winner = Replay(rank, run);
  }
  winner_ = winner;
  return {batch_.data(), count};
}

std::vector<StoredRun> NarrowToOnePass(std::vector<StoredRun> runs, const KeyOrder& order,
                                       size_t memory_bytes, const std::string& path_start,
                                       uint64_t& spilled_bytes) {
  const std::string prefix = path_start + "merged-";
  std::ranges::stable_sort(runs, {}, &StoredRun::map);
  size_t block_bytes = 0;
  for (const StoredRun& stored : runs) {
    block_bytes = std::max(block_bytes, RunReader::BufferBytes(stored.run));
  }
  // What reads the merge may keep two copies of a record: one to fold, and one for its group.
  memory_bytes -= std::min(2 * block_bytes, memory_bytes / 4 * 3);
  for (int pass = 0; runs.size() > 1; ++pass) {
    size_t needed = MemoryForAll(runs);
    if (needed <= memory_bytes && runs.size() <= Merge::kMaxRuns) break;

    std::ranges::sort(runs, std::greater(), [](const StoredRun& s) { return s.run.length; });
    std::vector<StoredRun> inputs;
    size_t taken = 0;
    size_t largest = 0;  // What the merged run will need, at least.
    while (!runs.empty() && inputs.size() < Merge::kMaxRuns) {
      const size_t bytes = Merge::MemoryFor(runs.back().run);
      const bool enough = needed + largest <= memory_bytes && runs.size() < Merge::kMaxRuns;
      if (inputs.size() >= 2 && (enough || taken + bytes > memory_bytes)) break;
      taken += bytes;
      needed -= bytes;
      largest = std::max({largest, bytes, 65 * kKiB});
      inputs.push_back(std::move(runs.back()));
      runs.pop_back();
    }

    RunWriter writer(prefix + std::to_string(pass));
    Merge merge(inputs, order);
    writer.Append(0, merge);
    writer.Flush();
    spilled_bytes += writer.file_bytes();
    for (const Run& run : writer.runs()) runs.push_back({writer.path(), run});
    for (const StoredRun& input : inputs) {
      if (input.path.starts_with(prefix)) unlink(input.path.c_str());
    }
  }
  return runs;
}

}  // namespace millrace
