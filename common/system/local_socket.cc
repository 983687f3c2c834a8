#include "common/system/local_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace millrace {
namespace {

// The address leads through a descriptor of the folder, and so is short.
UniqueFd MakeSocket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  const size_t slash = path.rfind('/');
  const UniqueFd folder(open(path.substr(0, slash + 1).c_str(), O_PATH | O_CLOEXEC));
  if (!folder) return {};
  sockaddr_un address = {AF_UNIX, ""};
  std::snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d%s", folder.get(),
                path.c_str() + slash);
  UniqueFd made(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (!made || attach(made.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return {};
  }
  return made;
}

struct DescriptorPacket {
  char byte = 0;
  iovec data = {&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header = {nullptr, 0, &data, 1, control, sizeof control, 0};
};

}  // namespace

UniqueFd ListenAt(const std::string& path) {
  UniqueFd made = MakeSocket(path, bind);
  return made && listen(made.get(), SOMAXCONN) == 0 ? std::move(made) : UniqueFd();
}

UniqueFd ConnectTo(const std::string& path) { return MakeSocket(path, connect); }

bool SendDescriptor(int socket, int descriptor) {
  DescriptorPacket packet;
  cmsghdr& control = *CMSG_FIRSTHDR(&packet.header);
  control.cmsg_level = SOL_SOCKET;
  control.cmsg_type = SCM_RIGHTS;
  control.cmsg_len = CMSG_LEN(sizeof descriptor);
  std::memcpy(CMSG_DATA(&control), &descriptor, sizeof descriptor);
  return TEMP_FAILURE_RETRY(sendmsg(socket, &packet.header, MSG_NOSIGNAL)) == 1;
}

UniqueFd ReceiveDescriptor(int socket) {
  DescriptorPacket packet;
  if (TEMP_FAILURE_RETRY(recvmsg(socket, &packet.header, MSG_CMSG_CLOEXEC)) < 0) return {};
  int descriptor = -1;
  if (const cmsghdr* const control = CMSG_FIRSTHDR(&packet.header)) {
    std::memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
  } else {
    errno = ECONNRESET;
  }
  return UniqueFd(descriptor);
}

}  // namespace millrace
