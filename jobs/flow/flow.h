// The two jobs on phones' traffic. Both write phone, up, down and total, with tabs between.
#pragma once

#include <cstdint>
#include <string_view>

#include "mr/job.h"

namespace millrace {

// Every row, in one order across the parts. The largest total comes first, and ties are in the byte
// order of the written rows.
void FlowSort(mr::Job<std::string_view, std::string_view>& job);

struct FlowBytes {
  uint64_t up;
  uint64_t down;
};

// One row for each phone.
void FlowSum(mr::Job<std::string_view, FlowBytes>& job);

}  // namespace millrace
