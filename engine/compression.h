// The coder for each compression that a job can name.
#pragma once

#include <memory>

#include "common/coder.h"
#include "mr/formats.h"

namespace millrace {

// Both give null for kNone.
std::unique_ptr<Coder> MakePacker(mr::Compression compression);
std::unique_ptr<Coder> MakeUnpacker(mr::Compression compression);

}  // namespace millrace
