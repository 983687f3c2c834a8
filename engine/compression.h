// zlib, bzip2 and zstd behind one interface.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>

#include "mr/formats.h"

namespace millrace {

struct CompressedFormat {
  mr::Compression compression;
  std::string_view suffix;
  // If set, each member starts so, and the format's own program ignores other bytes after the last.
  std::string_view magic = {};
};

inline constexpr std::array<CompressedFormat, 5> kCompressedFormats = {{
    {mr::Compression::kGzip, ".gz", "\x1F\x8B\x08"},
    {mr::Compression::kZstd, ".zst"},
    {mr::Compression::kZstd, ".zstd"},
    {mr::Compression::kBzip2, ".bz2", "BZh"},
    {mr::Compression::kDeflate, ".deflate"},
}};

// In any letter case.
bool HasSuffix(std::string_view path, std::string_view suffix);
// By the path's suffix. Its compression is kNone if it has none of those above.
CompressedFormat FormatOf(std::string_view path);
std::string_view SuffixOf(mr::Compression compression);

// Packs or unpacks a series of members.
class Coder {
 public:
  enum class State { kInMember, kMemberEnded, kFailed };

  virtual ~Coder() = default;
  // Takes bytes off `in`, and fills and takes bytes off `out`. A packer ends its member once it
  // has taken all of `in` with `finish` set. After a member's end, a call starts the next.
  virtual State Step(std::string_view& in, std::span<char>& out, bool finish) = 0;
};

// Both give null for kNone.
std::unique_ptr<Coder> MakePacker(mr::Compression compression);
std::unique_ptr<Coder> MakeUnpacker(mr::Compression compression);

}  // namespace millrace
