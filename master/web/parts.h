// A look into a job's output. Links are never followed, so it shows nothing from elsewhere.
#pragma once

#include <string>
#include <vector>

#include "common/system/files.h"

namespace millrace {

// The regular files at any depth but _SUCCESS, relative to `output`, in byte order.
absl::StatusOr<std::vector<std::string>> ListParts(const Path& output);

struct PartHead {
  uint64_t file_bytes = 0;
  std::vector<std::string> rows;  // Unpacked. A long one is cut, and ends in an ellipsis.
  bool more = false;              // There may be rows after these.
};

// Costs the same however large the file is, packed or not.
absl::StatusOr<PartHead> ReadPartHead(const Path& path);

}  // namespace millrace
