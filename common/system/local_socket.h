// Unix sockets that keep packets apart, with nothing but libc, so that job executables can share
// this. On failure, errno says why.
#pragma once

#include <string>

#include "common/system/fd.h"

namespace millrace {

// `path` is absolute, and may be longer than a socket's address can hold.
UniqueFd ListenAt(const std::string& path);
UniqueFd ConnectTo(const std::string& path);

// As a packet of one byte.
[[nodiscard]] bool SendDescriptor(int socket, int descriptor);
UniqueFd ReceiveDescriptor(int socket);

}  // namespace millrace
