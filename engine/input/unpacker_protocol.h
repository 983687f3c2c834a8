// What a job executable and mr-unpack say to each other. Jobs are static, so whatever needs a
// shared library, as iconv does, is left to that program, which comes with the worker. Built jobs
// outlive releases, so this only ever grows.
//
//   mr-unpack PATH FILE_BYTES MODIFIED_NS ENCODING AS_TEXT [OBJECT_SERVER OBJECT]
//
// The file is pinned as in proto::Piece. ENCODING may be empty, and AS_TEXT is 0 or 1. An OBJECT
// other than 0 is read as object_protocol.h says. It writes frames to its standard output, each a
// header and then `size` bytes.
#pragma once

#include <cstdint>

namespace millrace {

struct UnpackerFrame {
  enum Kind : uint32_t {
    kFile = 1,           // The name of the file whose bytes follow. An archive has any number.
    kBytes = 2,          // Unpacked and decoded.
    kWarning = 3,        // For the user.
    kEnd = 4,            // Everything has been sent. The other two endings hold a message.
    kJobFailed = 5,      // No retry can help.
    kMachineFailed = 6,  // The file could not be read, or is not as pinned.
  };

  Kind kind;
  uint32_t size;
  uint64_t stored_position;  // How much of the stored file has been used up.
};

}  // namespace millrace
