#pragma once

#include <cstdint>

#include "engine/input/line_chunks.h"

namespace millrace {

// Where a piece of a table starts to read: a place from `begin` on, such that the first line to
// start at or after it is the first row to start at or after `begin`. It is exact, unless a fault
// of the quotes comes earlier in the file; the piece that owns that row then fails the job.
//
// A line may start within a quoted cell, and its bytes alone cannot tell. So both readings are
// followed, from ever further back, until they agree or one of them meets a fault. `chunks` is used
// for that. REQUIRES: !file.is_sequential().
uint64_t FindRowStart(InputFile& file, uint64_t begin, mr::internal::Quoting quoting,
                      LineChunks& chunks);

}  // namespace millrace
