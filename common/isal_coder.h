// gzip and zlib streams through ISA-L. Only a build that has found that library has these.
#pragma once

#include <memory>

#include "common/coder.h"

namespace millrace {

// A packer if `packs`, and else an unpacker; of gzip members if `gzip`, and else of zlib's.
std::unique_ptr<Coder> MakeIsalCoder(bool packs, bool gzip);

}  // namespace millrace
