// The task's end of object_protocol.h.
#pragma once

#include <span>
#include <string>

#include "proto/task.pb.h"

namespace millrace {

// Fills `into` from the object that `pinned` names, or fails the attempt. `server` is
// Task.object_server. REQUIRES: those bytes lie within the object.
void ReadServedObject(const std::string& server, const proto::Piece& pinned, uint64_t position,
                      std::span<char> into);

}  // namespace millrace
