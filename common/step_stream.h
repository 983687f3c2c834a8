#pragma once

#include <span>
#include <string_view>

namespace millrace {

// Runs `step` on a stream of zlib, bzip2 or ISA-L, whose fields have the same names, and takes off
// `in` and `out` what it has used.
template <class Stream, class Step>
int StepStream(Stream& stream, std::string_view& in, std::span<char>& out, Step step) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
  stream.avail_in = static_cast<unsigned>(in.size());
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = static_cast<unsigned>(out.size());
  const int status = step();
  in.remove_prefix(in.size() - stream.avail_in);
  out = out.last(stream.avail_out);
  return status;
}

}  // namespace millrace
