// The coder for each compression that a job can name.
#pragma once

#include <memory>
#include <string_view>

#include "common/coder.h"
#include "mr/formats.h"

namespace millrace {

// In any letter case.
bool HasSuffix(std::string_view path, std::string_view suffix);

// Both give null for kNone.
std::unique_ptr<Coder> MakePacker(mr::Compression compression);
std::unique_ptr<Coder> MakeUnpacker(mr::Compression compression);

}  // namespace millrace
