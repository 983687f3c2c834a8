#include "engine/compression.h"

namespace millrace {
namespace {

std::unique_ptr<Coder> MakeCoder(mr::Compression compression, bool packs) {
  switch (compression) {
    case mr::Compression::kNone:
      break;
    case mr::Compression::kGzip:
      return MakeGzipCoder(packs);
    case mr::Compression::kDeflate:
      return MakeZlibCoder(packs);
    case mr::Compression::kZstd:
      return MakeZstdCoder(packs);
    case mr::Compression::kBzip2:
      return MakeBzip2Coder(packs);
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<Coder> MakePacker(mr::Compression compression) {
  return MakeCoder(compression, true);
}

std::unique_ptr<Coder> MakeUnpacker(mr::Compression compression) {
  return MakeCoder(compression, false);
}

}  // namespace millrace
