// gzip, zlib, bzip2 and zstd behind one interface.
#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace millrace {

// Packs or unpacks a series of members.
class Coder {
 public:
  enum class State { kInMember, kMemberEnded, kFailed };

  virtual ~Coder() = default;
  // Takes bytes off `in`, and fills and takes bytes off `out`. A packer ends its member once it
  // has taken all of `in` with `finish` set. After a member's end, a call starts the next.
  // What a call leaves of `in` must begin the `in` of the next.
  virtual State Step(std::string_view& in, std::span<char>& out, bool finish) = 0;
};

// Each gives a packer if `packs`, and else an unpacker.
std::unique_ptr<Coder> MakeGzipCoder(bool packs);
std::unique_ptr<Coder> MakeZlibCoder(bool packs);
std::unique_ptr<Coder> MakeBzip2Coder(bool packs);
std::unique_ptr<Coder> MakeZstdCoder(bool packs);

}  // namespace millrace
