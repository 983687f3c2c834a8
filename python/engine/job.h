// Declares to the engine the job that python/millrace/plan.py has planned.
#pragma once

#include <mr/internal/definition.h>

#include "python/engine/objects.h"

namespace millrace::python {

// `plan` must outlive the task. No function of the user's is loaded until a stream needs it.
void DeclareJob(nb::handle plan, mr::internal::Definition& definition);

// The attempt whose streams have begun to run in this process, or null.
mr::internal::TaskPort* RunningTask();

}  // namespace millrace::python
