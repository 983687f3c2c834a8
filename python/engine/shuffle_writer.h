// Turns the items of one stream into the records of a shuffle.
#pragma once

#include "python/engine/items.h"
#include "python/engine/key_function.h"
#include "python/engine/shuffle.h"

namespace millrace::python {

// One of the streams that go into a shuffle.
struct Feed {
  // Call it while the job is declared. `branch` is the stream's place among the shuffle's.
  Feed(mr::JobSettings& job, const Shuffle& into, uint32_t branch);

  Shuffle shuffle;
  nb::handle plan;
  uint32_t branch;
  KeyFunction key;
  KeyFunction order;
};

void WriteToShuffle(const Feed& feed, Items& items, Source& source, const mr::TaskInfo& task,
                    mr::internal::EmitPort& port);

}  // namespace millrace::python
