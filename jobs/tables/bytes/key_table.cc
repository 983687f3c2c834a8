#include "jobs/tables/bytes/key_table.h"

#include <utility>

namespace millrace::tables {
namespace {

// While a table fits in the cache, a collision costs more than an empty slot.
constexpr size_t kMostSparseSlots = 1 << 14;

}  // namespace

uint32_t KeyTable::Fill(Slot& slot, std::string_view key, uint32_t hash) {
  slot = {hash, size(),
          key.size() <= kMostInlineBytes ? Inline(key)
                                         : kStored | uint64_t{key.size()} << 32 | ends_.back()};
  keys_.Commit(WriteShortPadded(keys_.Reserve(key.size()), key));
  ends_.push_back(static_cast<uint32_t>(keys_.size()));
  if (size() > slots_.size() / (slots_.size() <= kMostSparseSlots ? 4 : 2)) Grow();
  return size() - 1;
}

void KeyTable::Clear() {
  std::ranges::fill(slots_, Slot());
  ends_.resize(1);
  keys_.Clear();
}

void KeyTable::Grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  mask_ = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.is_free()) continue;
    size_t at = slot.hash & mask_;
    while (!slots_[at].is_free()) at = (at + 1) & mask_;
    slots_[at] = slot;
  }
}

}  // namespace millrace::tables
