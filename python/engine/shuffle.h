// What the writers and the readers of a shuffle agree on. docs/design-python.md draws its records.
#pragma once

#include <mr/internal/round.h>

#include <cstdint>
#include <string_view>

#include "python/engine/objects.h"

namespace millrace::python {

struct Shuffle {
  enum Kind {
    kCount,     // count_by_value.
    kDistinct,  // A count that is not shown.
    kFold,      // reduce_by_key.
    kGroup,
    kTop,
    kSort,
    kJoin,
    kGather,  // Keeps the items in their order, and only moves them.
    kDeal,    // Deals them out to the partitions in turn.
  };

  explicit Shuffle(nb::handle plan);

  // Says how the engine is to order, partition and combine one of the shuffle's rounds.
  void Configure(mr::internal::Round& round) const;

  bool has_groups() const { return kind != kSort && kind != kGather && kind != kDeal; }
  // reduce_by_key's function, or a null object if it is operator.add.
  nb::object LoadFold() const;

  nb::handle plan;
  Kind kind;
  bool is_ordered;  // Its records have a key to be ordered by, after that of their group.
  bool is_descending;
  bool has_notes;
  int64_t limit;  // For each group of a top.
};

inline nb::object Fold(nb::handle function, nb::handle a, nb::handle b) {
  return Owned(function.is_valid()
                   ? PyObject_CallFunctionObjArgs(function.ptr(), a.ptr(), b.ptr(), nullptr)
                   : PyNumber_Add(a.ptr(), b.ptr()));
}

// A record with no group may name its partition instead: one of these, and then two bytes.
enum class Addressed : char {
  kNote = 0,  // Every partition gets a copy, which sorts before all its items.
  kItem = 1,
};
void AppendAddress(Addressed what, uint32_t partition, Buffer& to);

// In a join, this follows the group's key. The right side's items come first, to be spooled.
enum class Side : char { kRight, kLeft };

}  // namespace millrace::python
