// What a released claim could not remove. NFS keeps a file that is open under the name .nfsXXXX,
// and SMB keeps it under its own, so the folders above it must stay until it is closed.
#pragma once

#include "common/system/files.h"

namespace millrace {

// Has a thread call SweepLeftovers twice a minute for as long as the process lives. `path` is an
// entry of a claim's folder, under a name that no job will use again.
void RemoveLater(const Path& path);

// Removes those that can go by now, and each claim's folder that this leaves empty.
void SweepLeftovers();

}  // namespace millrace
