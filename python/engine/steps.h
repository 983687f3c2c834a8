// The calls that take a dataset's items one by one, or a partition's together.
#pragma once

#include <functional>
#include <memory>

#include "python/engine/items.h"

namespace millrace::python {

using MakeSource = std::function<std::unique_ptr<Source>()>;

// Runs one stream of a task: the source, then each of `steps`, and last `drain`, which is to read
// their items to the end.
void RunStream(const MakeSource& make_source, nb::handle steps,
               const std::function<void(Items&, Source&)>& drain);

}  // namespace millrace::python
