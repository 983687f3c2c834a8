#include "engine/input/served_objects.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "common/system/local_socket.h"
#include "engine/failure.h"
#include "engine/input/object_protocol.h"

namespace millrace {
namespace {

class ObjectConnection {
 public:
  explicit ObjectConnection(const std::string& server) : socket_(ConnectTo(server)) {
    if (socket_) memory_ = ReceiveDescriptor(socket_.get());
    if (!memory_) FailFileAccess("reach the worker at", server);
  }

  // Returns how many bytes it has read, which is at least one.
  size_t ReadSome(const proto::Piece& pinned, uint64_t position, std::span<char> into) {
    if (pinned.object() != object_ || position < lent_.begin || position >= lent_.end) {
      Borrow(pinned, position, into.size());
    }
    const size_t size = std::min<uint64_t>(into.size(), lent_.end - position);
    const uint64_t offset = lent_.offset + (position - lent_.begin);
    if (std::cmp_not_equal(ReadFullyAt(memory_.get(), into.data(), size, offset), size)) {
      FailFileAccess("read", pinned.path());
    }
    return size;
  }

 private:
  void Borrow(const proto::Piece& pinned, uint64_t position, uint64_t wanted) {
    const ObjectRequest request = {pinned.object(), position, wanted};
    struct {
      ObjectReply reply;
      char message[kMaxObjectMessageBytes];
    } packet;
    object_ = 0;
    ssize_t size = TEMP_FAILURE_RETRY(send(socket_.get(), &request, sizeof request, MSG_NOSIGNAL));
    if (size > 0) size = TEMP_FAILURE_RETRY(recv(socket_.get(), &packet, sizeof packet, 0));
    if (std::cmp_less(size, sizeof packet.reply)) {
      FailMachine("the worker stopped while it was reading " + pinned.path());
    }
    if (packet.reply.end == 0) FailMachine({packet.message, size - sizeof packet.reply});
    object_ = pinned.object();
    lent_ = packet.reply;
  }

  const UniqueFd socket_;
  UniqueFd memory_;
  uint64_t object_ = 0;  // Whose bytes are lent, if any are.
  ObjectReply lent_ = {};
};

}  // namespace

void ReadServedObject(const std::string& server, const proto::Piece& pinned, uint64_t position,
                      std::span<char> into) {
  // A process runs one task, and so has one server. Its files share the connection, since a split
  // may have thousands.
  thread_local ObjectConnection connection(server);
  for (size_t filled = 0; filled < into.size();) {
    filled += connection.ReadSome(pinned, position + filled, into.subspan(filled));
  }
}

}  // namespace millrace
