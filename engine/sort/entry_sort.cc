#include "engine/sort/entry_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace millrace {
namespace {

constexpr size_t kFewEntries = 24;  // Up to this many, insertion beats another radix pass.
constexpr int kMaxDigitBits = 11;
// Keys that are still tied after this many reloads share so much that comparing them is as quick.
constexpr int kMaxReloads = 24;
constexpr size_t kPrefetchAhead = 12;

MR_INLINE inline KeyHead RankOf(const SortEntry& entry) {
  return KeyHead{entry.high} << 64 | (entry.low & ~uint64_t{UINT32_MAX});
}

// Swaps them if `later` ranks before `earlier`, with a mask and not a branch.
MR_INLINE inline void PutInOrder(SortEntry& earlier, SortEntry& later) {
  const uint64_t is_before = (KeyHead{later.high} << 64 | (later.low | UINT32_MAX)) <
                             (KeyHead{earlier.high} << 64 | earlier.low);
  const uint64_t high = (earlier.high ^ later.high) & (0 - is_before);
  const uint64_t low = (earlier.low ^ later.low) & (0 - is_before);
  earlier = {earlier.low ^ low, earlier.high ^ high};
  later = {later.low ^ low, later.high ^ high};
}

// `from` may be `to`. After a radix pass most entries move by a place or two, or not at all, and
// the processor cannot predict which. So the last two wait in registers, and are passed with no
// branch.
void InsertAll(const SortEntry* from, SortEntry* to, size_t count) {
  if (count == 1) to[0] = from[0];
  if (count < 2) return;
  SortEntry first = from[0], second = from[1];
  PutInOrder(first, second);
  for (size_t i = 2; i < count; ++i) {
    SortEntry third = from[i];
    PutInOrder(second, third);
    PutInOrder(first, second);
    size_t place = i - 2;
    for (; place > 0 && RankOf(first) < RankOf(to[place - 1]); --place) to[place] = to[place - 1];
    to[place] = first;
    first = second;
    second = third;
  }
  to[count - 2] = first;
  to[count - 1] = second;
}

void RadixSort(SortEntry* entries, SortEntry* spare, size_t count);

// The highest of the bits in which some words differ, drawn together from up to four stretches.
// Text such as digits differs in only a few bits of each byte.
class VaryingBits {
 public:
  VaryingBits(uint64_t varying, int most_bits) {
    std::array<int, kStretches> sizes = {};
    for (size_t i = 0; i < kStretches && varying != 0 && count_ < most_bits; ++i) {
      const int top = static_cast<int>(std::bit_width(varying));
      sizes[i] = std::min(std::countl_one(varying << (64 - top)), most_bits - count_);
      lowest_ = shifts_[i] = top - sizes[i];
      varying &= (uint64_t{1} << lowest_) - 1;
      count_ += sizes[i];
    }
    int below = count_;
    for (size_t i = 0; i < kStretches; ++i) {
      below -= sizes[i];
      masks_[i] = ((uint64_t{1} << sizes[i]) - 1) << below;
      shifts_[i] -= below;
    }
  }

  int count() const { return count_; }
  int lowest() const { return lowest_; }  // The place in the word of the last of them.
  MR_INLINE uint64_t Of(uint64_t word) const {
    return (word >> shifts_[0] & masks_[0]) | (word >> shifts_[1] & masks_[1]) |
           (word >> shifts_[2] & masks_[2]) | (word >> shifts_[3] & masks_[3]);
  }

 private:
  static constexpr size_t kStretches = 4;

  std::array<int, kStretches> shifts_ = {};
  std::array<uint64_t, kStretches> masks_ = {};
  int count_ = 0;
  int lowest_ = 0;
};

// One pass, and then the same for each large bucket. `digit` is below `buckets`.
template <class Digit>
void Distribute(SortEntry* entries, SortEntry* spare, size_t count, size_t buckets, Digit digit) {
  uint32_t places[size_t{1} << kMaxDigitBits];
  std::fill_n(places, buckets, 0);
  for (size_t i = 0; i < count; ++i) ++places[digit(entries[i])];
  uint32_t total = 0;
  uint32_t largest = 0;
  for (size_t i = 0; i < buckets; ++i) {
    largest = std::max(largest, places[i]);
    total += std::exchange(places[i], total);
  }
  for (size_t i = 0; i < count; ++i) {
    SortEntry* const to = spare + places[digit(entries[i])]++;
    __builtin_prefetch(to + 4);  // The processor cannot follow this many streams by itself.
    *to = entries[i];
  }

  // Small buckets are not sorted here, but by the insertion sort that copies all the entries back.
  size_t settled = 0;
  for (size_t i = 0, begin = 0; largest > kFewEntries && i < buckets; begin = places[i++]) {
    const size_t size = places[i] - begin;
    if (size <= kFewEntries) continue;
    InsertAll(spare + settled, entries + settled, begin - settled);
    RadixSort(spare + begin, entries + begin, size);
    std::copy_n(spare + begin, size, entries + begin);
    settled = places[i];
  }
  InsertAll(spare + settled, entries + settled, count - settled);
}

// Sorts by the top bits of the range that `word` really takes, or by the bits that really vary,
// whichever reach further. So what all keys share costs nothing. False if the word is the same in
// all.
template <class Word>
bool RadixSortBy(SortEntry* entries, SortEntry* spare, size_t count, Word word) {
  uint64_t least = UINT64_MAX, most = 0, varying = 0;
  for (size_t i = 0; i < count; ++i) {
    least = std::min(least, word(entries[i]));
    most = std::max(most, word(entries[i]));
    varying |= word(entries[i]) ^ word(entries[0]);
  }
  if (least == most) return false;

  const int bits = std::min<int>(kMaxDigitBits, static_cast<int>(std::bit_width(count)) + 1);
  const int shift = std::max(0, static_cast<int>(std::bit_width(most - least)) - bits);
  if (const VaryingBits drawn(varying, bits); drawn.lowest() + 2 < shift) {
    Distribute(entries, spare, count, size_t{1} << drawn.count(),
               [=](const SortEntry& entry) { return drawn.Of(word(entry)); });
  } else {
    Distribute(entries, spare, count, ((most - least) >> shift) + 1,
               [=](const SortEntry& entry) { return (word(entry) - least) >> shift; });
  }
  return true;
}

void RadixSort(SortEntry* entries, SortEntry* spare, size_t count) {
  if (count <= kFewEntries) return InsertAll(entries, entries, count);
  if (RadixSortBy(entries, spare, count, [](const SortEntry& e) { return e.high; })) return;
  RadixSortBy(entries, spare, count, [](const SortEntry& e) { return e.low >> 32; });
}

// How far into their records some entries are known to agree.
struct Depth {
  bool in_value = false;
  size_t bytes = 0;
  int reloads = 0;
};

class EntrySorter {
 public:
  EntrySorter(const char* base, SortEntry* spare, const KeyOrder& order)
      : base_(base), spare_(spare), order_(order) {}

  // The entries hold `width` bytes of their records, from `depth` on.
  void Sort(std::span<SortEntry> entries, Depth depth, size_t width) const {
    RadixSort(entries.data(), spare_, entries.size());
    const auto is_cut = [&](const SortEntry& entry) { return entry.length() > width; };
    if (order_.by_bytes() && !order_.sorts_values() && std::ranges::none_of(entries, is_cut))
      return;
    size_t fetched = 0;
    for (size_t begin = 0, end; begin + 1 < entries.size(); begin = end) {
      const KeyHead rank = RankOf(entries[begin]);
      for (end = begin + 1; end < entries.size() && RankOf(entries[end]) == rank;) ++end;
      if (end - begin == 1) continue;

      // Tied entries tend to be many, and reading the record of each is a cache miss.
      const size_t horizon = std::min(entries.size(), begin + 2 * kPrefetchAhead);
      for (fetched = std::max(fetched, begin); fetched < horizon; ++fetched) {
        __builtin_prefetch(base_ + entries[fetched].offset());
      }
      const std::span<SortEntry> tied = entries.subspan(begin, end - begin);
      if (!order_.by_bytes() || depth.reloads == kMaxReloads) {
        Compare(tied);
      } else if (tied[0].length() > width) {
        Reload(tied, {depth.in_value, depth.bytes + width, depth.reloads + 1});
      } else if (!depth.in_value && order_.sorts_values()) {
        Reload(tied, {true, 0, depth.reloads + 1});
      }
    }
  }

 private:
  MR_INLINE std::string_view Rest(const SortEntry& entry, const Depth& depth) const {
    const RawRecord record = ReadRecord(base_ + entry.offset());
    std::string_view field = depth.in_value ? record.value : record.key;
    field.remove_prefix(depth.bytes);
    return field;
  }

  // Stops early, once it is clear that little is shared.
  size_t SharedBytes(std::span<SortEntry> entries, const Depth& depth) const {
    std::string_view shared = Rest(entries[0], depth);
    for (size_t i = 1; i < entries.size() && shared.size() >= 8; ++i) {
      const std::string_view rest = Rest(entries[i], depth);
      if (rest.starts_with(shared)) continue;
      shared = {shared.begin(), std::ranges::mismatch(shared, rest).in1};
    }
    return shared.size() >= 8 ? shared.size() : 0;
  }

  void Reload(std::span<SortEntry> tied, Depth depth) const {
    if (tied.size() == 2) {
      if (order_.Before(base_ + tied[1].offset(), base_ + tied[0].offset())) {
        std::swap(tied[0], tied[1]);
      }
      return;
    }
    const uint64_t high = tied[0].high;
    depth.bytes += SharedBytes(tied, depth);
    for (size_t i = 0; i < tied.size(); ++i) {
      __builtin_prefetch(base_ + tied[std::min(i + kPrefetchAhead, tied.size() - 1)].offset());
      tied[i] = SortEntry::Of(Rest(tied[i], depth), tied[i].offset());
    }
    Sort(tied, depth, SortEntry::kKeyBytes);
    for (SortEntry& entry : tied) entry.high = high;  // It holds the partition.
    mr::internal::Pulse();
  }

  // std::sort may run off the array under a comparator that contradicts itself; a merge sort won't.
  void Compare(std::span<SortEntry> tied) const {
    std::ranges::stable_sort(tied, [&](const SortEntry& a, const SortEntry& b) {
      return order_.Before(base_ + a.offset(), base_ + b.offset());
    });
  }

  const char* base_;
  SortEntry* spare_;
  const KeyOrder& order_;
};

}  // namespace

void SortEntries(std::span<SortEntry> entries, SortEntry* spare, const char* base,
                 size_t partition_bytes, size_t shared_bytes, const KeyOrder& order) {
  const size_t width = SortEntry::kKeyBytes - partition_bytes;
  EntrySorter(base, spare, order).Sort(entries, {.bytes = shared_bytes}, width);
}

}  // namespace millrace
