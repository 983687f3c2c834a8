#include "engine/sort/merge.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "common/check.h"
#include "common/limits.h"
#include "engine/sort/run_writer.h"

namespace millrace {
namespace {

// A rank is a number that holds the start of a key, padded with zeros, and then names the record's
// run. Two that agree in all but the run are a tie, which only the records themselves can break.
// Once a run has ended, all the other bits of its rank are ones.

// These take half the work of wide ones, and do while keys mostly differ in their first bytes.
class NarrowRanks {
 public:
  using Rank = uint64_t;

  NarrowRanks(const KeyOrder&, size_t runs) : run_mask_(std::bit_ceil(runs) - 1) {}

  Rank run_mask() const { return run_mask_; }
  MR_INLINE Rank Of(std::string_view key, size_t run) const {
    return (static_cast<uint64_t>(LoadHead(key) >> 64) & ~run_mask_) | run;
  }

 private:
  Rank run_mask_;
};

//                               127                40 39    32 31              16 15    0
//   as a rule                  | key bytes 0 to 13                               | run   |
//   by key alone, a short key  | key bytes 0 to 10   | size   | run              | run   |
//   by key alone, a long key   | key bytes 0 to 10   | 12     | key bytes 11, 12 | run   |
//   under a comparator         | zeros                                           | run   |
class WideRanks {
 public:
  using Rank = KeyHead;

  WideRanks(const KeyOrder& order, size_t)
      : by_bytes_(order.by_bytes()), sorts_values_(order.sorts_values()) {}

  static Rank run_mask() { return (1 << kRunBits) - 1; }
  MR_INLINE Rank Of(std::string_view key, size_t run) const {
    if (!by_bytes_) return run;
    return sorts_values_ ? (LoadHead(key) & ~run_mask()) | run : ByKeyAlone(key, run);
  }

 private:
  static constexpr int kRunBits = 16;
  static constexpr int kSizeShift = 32;
  static constexpr int kKeyShift = 40;

  // For a job whose values need no order. Equal short keys then never tie, and come in the order of
  // their runs.
  MR_INLINE static Rank ByKeyAlone(std::string_view key, size_t run) {
    constexpr size_t kShortBytes = 11;
    const KeyHead head = LoadHead(key);
    const auto low = static_cast<uint64_t>(head);
    const uint64_t size = std::min(key.size(), kShortBytes + 1);
    const auto next_two_bytes = static_cast<uint16_t>(low >> (kKeyShift - 16));
    const uint64_t after_size = key.size() <= kShortBytes ? run : next_two_bytes;
    return head >> 64 << 64 |
           (low >> kKeyShift << kKeyShift | size << kSizeShift | after_size << kRunBits | run);
  }

  bool by_bytes_;
  bool sorts_values_;
};

// With more ties than this in a batch, narrow ranks cost more than they save.
constexpr size_t kMostNarrowTies = kBatchRecords / 8;

size_t MemoryForAll(const std::vector<StoredRun>& runs) {
  size_t bytes = 0;
  for (const StoredRun& stored : runs) bytes += Merge::MemoryFor(stored.run);
  return bytes;
}

}  // namespace

// The merge's state, as one kind of rank sees it. It lasts for a call, so that the compiler can
// keep its members in registers.
template <class Ranks>
class Merge::Tree {
 public:
  explicit Tree(Merge& merge)
      : merge_(merge),
        ranks_(merge.order_, merge.runs_.size()),
        runs_(merge.runs_.size()),
        cursors_(merge.cursors_.data()),
        low_losers_(merge.low_losers_.data()),
        high_losers_(merge.high_losers_.data()) {}

  // Ranks the runs where they stand, and plays every match.
  void Build() { merge_.winner_ = Build(1); }

  // Fills the batch, and returns its size.
  MR_INLINE size_t Take() {
    auto winner = static_cast<Rank>(merge_.winner_);
    if (std::exchange(merge_.winner_needs_block_, false)) {
      const size_t run = RunOf(winner);
      merge_.LoadBlock(run);
      winner = Replay(Start(run), run);
    }
    size_t count = 0;
    while (count < kBatchRecords) {
      const size_t run = RunOf(winner);
      Cursor& cursor = cursors_[run];
      if (cursor.record == nullptr) break;
      const std::string_view taken(cursor.record, cursor.next);
      merge_.batch_[count++] = taken.data();
      // The batch points into this block, so the next one has to wait.
      if (taken.end() == cursor.block_end) {
        merge_.winner_needs_block_ = true;
        break;
      }
      const auto rank = static_cast<Rank>(cursor.next_rank);
      cursor.record = std::exchange(cursor.next, cursor.next_end);
      LookAhead(run);
      // A repeat of the winner is still the winner, and would have a tie to break at every level.
      if (rank == winner && taken == std::string_view(cursor.record, cursor.next)) continue;
      winner = Replay(rank, run);
    }
    merge_.winner_ = winner;
    return count;
  }

 private:
  using Rank = typename Ranks::Rank;
  static constexpr bool kWide = sizeof(Rank) > sizeof(uint64_t);

  size_t RunOf(Rank rank) const { return static_cast<size_t>(rank & ranks_.run_mask()); }

  MR_INLINE void LookAhead(size_t run) {
    Cursor& cursor = cursors_[run];
    if (cursor.next == cursor.block_end) return;
    const RawRecord record = merge_.readers_[run].RecordAt(cursor.next, cursor.block_end);
    cursor.next_end = record.end();
    __builtin_prefetch(record.end());
    __builtin_prefetch(record.end() + kCacheLineBytes);
    cursor.next_rank = ranks_.Of(record.key, run);
  }

  // The rank of the run's record.
  MR_INLINE Rank Start(size_t run) {
    if (cursors_[run].record == nullptr) return ~ranks_.run_mask() | run;
    LookAhead(run);
    return ranks_.Of(ReadRecord(cursors_[run].record).key, run);
  }

  MR_INLINE bool Tie(Rank a, Rank b) const { return (a ^ b) <= ranks_.run_mask(); }
  MR_INLINE bool BreaksTieBefore(Rank a, Rank b) const {
    return merge_.BreaksTieBefore(RunOf(a), RunOf(b));
  }

  MR_INLINE void SetLoser(size_t node, Rank rank) {
    low_losers_[node] = static_cast<uint64_t>(rank);
    if constexpr (kWide) high_losers_[node] = static_cast<uint64_t>(rank >> 64);
  }

  Rank Build(size_t node) {
    if (node >= runs_) return Start(node - runs_);
    Rank winner = Build(2 * node);
    Rank loser = Build(2 * node + 1);
    if (Tie(loser, winner) ? BreaksTieBefore(loser, winner) : loser < winner) {
      std::swap(winner, loser);
    }
    SetLoser(node, loser);
    return winner;
  }

  // The processor cannot predict who wins a match, so there is no branch on that.
  MR_INLINE Rank Replay(Rank rank, size_t run) {
    for (size_t node = (runs_ + run) / 2; node != 0; node /= 2) {
      if constexpr (kWide) {
        const Rank rival = Rank{high_losers_[node]} << 64 | low_losers_[node];
        const auto high_bits = static_cast<uint64_t>((rival ^ rank) >> 64);
        const auto low_bits = static_cast<uint64_t>(rival ^ rank);
        uint64_t swap = 0 - static_cast<uint64_t>(rival < rank);
        if ((high_bits | (low_bits & ~static_cast<uint64_t>(ranks_.run_mask()))) == 0)
            [[unlikely]] {
          swap = 0 - static_cast<uint64_t>(BreaksTieBefore(rival, rank));
        }
        const Rank change = Rank{high_bits & swap} << 64 | (low_bits & swap);
        SetLoser(node, rival ^ change);
        rank ^= change;
      } else {
        const Rank rival = low_losers_[node], both = rival ^ rank;
        if (Tie(rival, rank)) [[unlikely]] {
          rank = BreaksTieBefore(rival, rank) ? rival : rank;
        } else {
          rank = std::min(rival, rank);
        }
        SetLoser(node, both ^ rank);
      }
    }
    return rank;
  }

  Merge& merge_;
  const Ranks ranks_;
  const size_t runs_;
  Cursor* const cursors_;
  uint64_t* const low_losers_;
  uint64_t* const high_losers_;
};

size_t Merge::MemoryFor(const Run& run) {
  return RunReaders::MemoryFor(run) + sizeof(Cursor) + sizeof(KeyHead);
}

Merge::Merge(std::vector<StoredRun> runs, const KeyOrder& order)
    : runs_(std::move(runs)),
      order_(order),
      readers_(runs_, RunReaders::Holding::kOneOfEach),
      cursors_(runs_.size()),
      low_losers_(runs_.size()),
      high_losers_(runs_.size()),
      has_narrow_ranks_(order.by_bytes() && !order.folds()) {
  CHECK(runs_.size() <= kMaxRuns);
  if (runs_.empty()) return;
  for (size_t run = 0; run < runs_.size(); ++run) LoadBlock(run);
  has_narrow_ranks_ ? Tree<NarrowRanks>(*this).Build() : Tree<WideRanks>(*this).Build();
}

void Merge::LoadBlock(size_t run) {
  const std::string_view block = readers_.NextBlock(run);
  cursors_[run] = {};
  if (block.empty()) return;
  cursors_[run] = {block.begin(), readers_[run].RecordAt(block.begin(), block.end()).end(),
                   block.end()};
}

[[gnu::noinline]] bool Merge::BreaksTieBefore(size_t run, size_t other) {
  const char* const first = cursors_[run].record;
  const char* const second = cursors_[other].record;
  if (first == nullptr || second == nullptr) return first != nullptr;
  ++ties_;
  return order_.Before(first, second);
}

Batch Merge::Next() {
  if (runs_.empty()) return {};
  if (has_narrow_ranks_ && !winner_needs_block_ && std::exchange(ties_, 0) > kMostNarrowTies) {
    has_narrow_ranks_ = false;
    Tree<WideRanks>(*this).Build();
  }
  return {batch_.data(),
          has_narrow_ranks_ ? Tree<NarrowRanks>(*this).Take() : Tree<WideRanks>(*this).Take()};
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
