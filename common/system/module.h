// Shared libraries slow a program's start, so those that it may not need sit behind modules in
// libexec/, which it opens on demand.
#pragma once

#include "common/status.h"

namespace millrace {

// The address of `symbol` in the module named `file`, which is never closed.
absl::StatusOr<const void*> LoadModule(const char* file, const char* symbol);

}  // namespace millrace
