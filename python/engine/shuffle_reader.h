// Turns one partition of a shuffle back into items.
#pragma once

#include <mr/task.h>

#include <memory>

#include "python/engine/items.h"
#include "python/engine/shuffle.h"

namespace millrace::python {

// `ports` are those of all the shuffle's rounds. A group comes as its key and an iterator, and a
// join's match as a pair in which a missing side is None.
std::unique_ptr<Source> ReadShuffle(const Shuffle& shuffle, const mr::Task& task,
                                    mr::internal::RecordPorts ports);

}  // namespace millrace::python
