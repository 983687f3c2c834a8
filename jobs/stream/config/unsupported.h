#pragma once

#include "jobs/stream/config/properties.h"

namespace millrace::stream {

// Throws BadSetting for a property that would change Hadoop's output and that nothing here honours.
void RefuseUnsupported(const Properties& properties);

}  // namespace millrace::stream
