// A look into a job's output.
#pragma once

#include <string>
#include <vector>

#include "master/storage.h"

namespace millrace {

struct PartHead {
  uint64_t file_bytes = 0;
  std::vector<std::string> rows;  // Unpacked. A long one is cut, and ends in an ellipsis.
  bool more = false;              // There may be rows after these.
};

// Costs the same however large the file is, packed or not.
absl::StatusOr<PartHead> ReadPartHead(const Path& path);

}  // namespace millrace
