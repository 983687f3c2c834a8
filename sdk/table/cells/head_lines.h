#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "mr/internal/quoting.h"

namespace mr::internal {

struct HeadLine {
  std::string_view text;   // Without its terminator. It may have line breaks within quotes.
  int64_t end_offset = 0;  // Of its terminator.
  int number = 0;
  bool is_cut = false;      // The head ends within it.
  bool is_comment = false;  // For the caller to set.
};

// The first `most` lines of a head that are not blank, as the engine will give them under
// `quoting`. A line whose quotes would fail the job is left as it is. Only the first or the second
// may be cut.
std::vector<HeadLine> SplitHead(std::string_view head, bool is_whole,
                                std::optional<Quoting> quoting, size_t most = SIZE_MAX);

}  // namespace mr::internal
