// Turns a join's records into the rows of its output.
#pragma once

#include <mr/job.h>

#include <string_view>

#include "jobs/tables/join/join_records.h"

namespace millrace::tables {

using JoinGroups = mr::Groups<std::string_view, std::string_view>;

// Calls `write(left_half, right_half)` for each row that a left record gives. `for_each_right`
// visits the values of the right rows that it matches.
template <class ForEach, class Write>
void MatchLeftRow(const JoinSides& sides, Kind kind, std::string_view half, bool is_matched,
                  ForEach for_each_right, Write write) {
  if (!is_matched) {
    if (sides.left.writes_unmatched && kind == kLeft) write(half, sides.empty_right_half.view());
  } else if (sides.writes_pairs()) {
    for_each_right([&](std::string_view right) {
      if (sides.right.writes_unmatched) TakeSized(right);
      write(half, right);
    });
  } else if (sides.how == How::kSemi) {
    write(half, sides.empty_right_half.view());
  }
}

// Holds each bucket's right rows in a hash table, and streams its left rows past. A bucket whose
// right rows are too many goes to `rest` instead.
void MatchBuckets(const JoinSides& sides, JoinGroups& buckets, mr::Output& out,
                  mr::Emitter<std::string_view, std::string_view>& rest);

// For those, once they are sorted: spools one key's right rows, and streams its left rows past.
void MatchSorted(const JoinSides& sides, JoinGroups& groups, mr::Output& out);

}  // namespace millrace::tables
