#include "python/engine/shuffle.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "common/limits.h"
#include "python/engine/keys.h"

namespace millrace::python {
namespace {

using mr::internal::Load;
using mr::internal::Round;

constexpr size_t kAddressBytes = 1 + sizeof(uint16_t);
// A quarter of the engine's own figure, since a reducer that calls Python is that much slower.
constexpr uint64_t kBytesPerReducer = 32 * kMiB;

Shuffle::Kind KindNamed(std::string_view name) {
  constexpr std::string_view kNames[] = {"count", "distinct", "fold",   "group", "top",
                                         "sort",  "join",     "gather", "deal"};
  return static_cast<Shuffle::Kind>(std::ranges::find(kNames, name) - kNames);
}

bool IsAddressed(std::string_view key) { return static_cast<unsigned char>(key[0]) < kLeastKeyTag; }

size_t GroupBytes(std::string_view key) { return IsAddressed(key) ? kAddressBytes : KeyBytes(key); }

int64_t PartitionOf(std::string_view key, int count) {
  if (IsAddressed(key)) return Load<uint16_t>(key.data() + 1);
  return static_cast<int64_t>(XXH3_64bits(key.data(), KeyBytes(key)) % count);
}

void AddCount(char* into, const char* count) {
  mr::internal::Store(into, Load<int64_t>(into) + Load<int64_t>(count));
}

}  // namespace

Shuffle::Shuffle(nb::handle described)
    : plan(described),
      kind(KindNamed(Entry<std::string_view>(plan, "kind"))),
      is_ordered(Entry<bool>(plan, "is_ordered")),
      is_descending(Entry<bool>(plan, "is_descending")),
      has_notes(Entry<bool>(plan, "has_notes")),
      limit(Entry<int64_t>(plan, "limit")) {}

void Shuffle::Configure(Round& round) const {
  round.key_leaves = 1;
  round.any_value_order = true;  // No two keys are equal, but for those that are counted.
  round.keep_first = limit;
  if (const int partitions = Entry<int>(plan, "partitions")) round.reducers = partitions;
  if (has_groups()) round.group_by = {.fields = 1, .leaves = 1, .measure = GroupBytes};
  round.partition_by_range = kind == kSort;
  if (has_notes || kind == kGather || kind == kDeal) round.partition = PartitionOf;
  if (kind != kCount && kind != kDistinct) {
    round.bytes_per_reducer = kBytesPerReducer;
    return;
  }
  round.value_bytes = sizeof(int64_t);
  round.fold = [](std::string& into, std::string_view count) {
    AddCount(into.data(), count.data());
  };
  round.fold_in_place = [](std::span<const Round::Folding> batch) {
    for (const auto [into, count] : batch) AddCount(into, count);
  };
}

nb::object Shuffle::LoadFold() const {
  return plan["fold"].is_none() ? nb::object() : LoadFunction(plan["fold"]);
}

void AppendAddress(Addressed what, uint32_t partition, Buffer& to) {
  static_assert(kMaxReducers <= UINT16_MAX);
  char* const at = to.Reserve(kAddressBytes);
  *at = static_cast<char>(what);
  mr::internal::Store(at + 1, static_cast<uint16_t>(partition));
  to.Commit(at + kAddressBytes);
}

}  // namespace millrace::python
