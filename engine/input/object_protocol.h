// How a task reads objects in S3. Jobs are static and have no credentials, so the worker fetches
// for them, into memory that they share. Built jobs outlive releases, so this only ever grows.
//
// Task.object_server is a SOCK_SEQPACKET socket. The worker greets each connection with one byte,
// which carries a descriptor of that memory. It then answers each ObjectRequest with an
// ObjectReply. It serves only the objects of the task's own pieces, and only as they were pinned.
#pragma once

#include <cstdint>

namespace millrace {

struct ObjectRequest {
  uint64_t object;    // Piece.object.
  uint64_t position;  // Before the object's end.
  uint64_t wanted;    // How many bytes are to be read from there. The reply may have more or fewer.
};

// The object's bytes from `begin` to `end`, which include the position. They stay at `offset` in
// the memory until the connection's next request. If `end` is 0, the object cannot be read, and
// the rest of the packet is the message.
struct ObjectReply {
  uint64_t begin;
  uint64_t end;
  uint64_t offset;
};

inline constexpr uint64_t kMaxObjectMessageBytes = 4096;

}  // namespace millrace
