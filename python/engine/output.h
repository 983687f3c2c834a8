// A job's last step yields chunks: tuples of some bytes, how many records they hold, and the name
// of the file that they are for, or None for the task's own. These take them to the part files.
#pragma once

#include <mr/internal/definition.h>

#include "python/engine/items.h"

namespace millrace::python {

void WriteChunks(Items& chunks, mr::internal::FilesPort& files);

// A job with no shuffle reaches its parts only by way of records. It names no files.
void EmitChunks(Items& chunks, mr::internal::EmitPort& port);
void WriteEmittedChunks(mr::internal::TaskPort&, mr::internal::RecordPort& records,
                        mr::internal::FilesPort& files);

// Adds the line that `write` gives an item by default.
void AppendTextLine(nb::handle item, Buffer& to);

}  // namespace millrace::python
