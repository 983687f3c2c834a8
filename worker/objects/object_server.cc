#include "worker/objects/object_server.h"

#include <sys/socket.h>

#include <algorithm>

#include "common/limits.h"
#include "common/system/local_socket.h"
#include "common/text/s3_url.h"

namespace millrace {
namespace {

// The engine looks at this much of every file, wherever its piece starts.
constexpr uint64_t kFileHeadBytes = 64 * kKiB;

auto& PiecesOf(proto::Task& task) {
  return task.has_plan()     ? *task.mutable_plan()->mutable_files()
         : task.has_sample() ? *task.mutable_sample()->mutable_pieces()
                             : *task.mutable_map()->mutable_pieces();
}

// Numbers the task's objects, and adds each to `objects`.
ReadingPlan PlanReading(proto::Task& task, std::vector<s3::Object>& objects) {
  ReadingPlan plan;
  uint64_t pieces = 0;
  uint64_t total_bytes = 0;
  for (proto::Piece& piece : PiecesOf(task)) {
    if (!IsS3Url(piece.path())) continue;
    const bool is_new = objects.empty() || objects.back().url != piece.path() ||
                        objects.back().etag != piece.etag();
    if (is_new) {
      objects.push_back({piece.path(), piece.file_bytes(), piece.etag()});
      plan.object_sizes.push_back(piece.file_bytes());
    }
    piece.set_object(objects.size());

    // A piece's first and last lines reach beyond it.
    const uint64_t margin = std::clamp(piece.length() / 4, 4 * kKiB, 64 * kKiB);
    const uint64_t head_end = std::min(kFileHeadBytes, piece.file_bytes());
    ObjectRange body = {piece.object(), piece.offset() - std::min(piece.offset(), margin),
                        std::min(piece.offset() + piece.length() + margin, piece.file_bytes())};
    ++pieces;
    total_bytes += body.size();
    // A survey seldom reads more than the heads.
    if (task.has_plan()) body.end = 0;
    if (is_new && body.begin <= head_end) {
      body = {piece.object(), 0, std::max(body.end, head_end)};
    } else if (is_new) {
      plan.expected.push_back({piece.object(), 0, head_end});
    }
    plan.expected.push_back(body);
  }
  plan.usual_bytes = total_bytes / pieces;
  return plan;
}

}  // namespace

bool ReadsFromS3(const proto::Task& task) {
  return std::ranges::any_of(
      std::array{&task.plan().files(), &task.sample().pieces(), &task.map().pieces()},
      [](const auto* pieces) {
        return std::ranges::any_of(*pieces, IsS3Url, &proto::Piece::path);
      });
}

absl::StatusOr<std::unique_ptr<ObjectServer>> ObjectServer::Start(proto::Task& task,
                                                                  const Path& socket,
                                                                  const FetchMemory& memory,
                                                                  size_t most_calls) {
  UniqueFd listener = ListenAt(socket);
  if (!listener) return ErrnoError("make the socket", socket.native());
  task.set_object_server(socket);
  return std::unique_ptr<ObjectServer>(
      new ObjectServer(task, std::move(listener), memory, most_calls));
}

ObjectServer::ObjectServer(proto::Task& task, UniqueFd listener, const FetchMemory& memory,
                           size_t most_calls)
    : listener_(std::move(listener)),
      memory_(memory),
      read_ahead_(PlanReading(task, objects_), memory.bytes(), most_calls,
                  std::bind_front(&ObjectServer::Fetch, this)),
      acceptor_([this] { AcceptAll(); }) {}

ObjectServer::~ObjectServer() {
  read_ahead_.Stop();
  shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (const Connection& connection : connections_) shutdown(connection.socket.get(), SHUT_RDWR);
}

absl::Status ObjectServer::Fetch(const ObjectRange& range, std::span<char> into,
                                 const std::stop_token& stop) const {
  const s3::Object& object = objects_[range.object - 1];
  absl::Status read = s3::Client({.stop = stop}).Read(object, range.begin, into);
  if (!absl::IsNotFound(read)) return read;
  return absl::NotFoundError(
      fmt::format("the input {} was replaced or removed after the job was submitted; submit again "
                  "once nothing writes to it",
                  object.url));
}

// The task has one connection, and each mr-unpack that it starts another.
void ObjectServer::AcceptAll() {
  while (UniqueFd socket{static_cast<int>(
      TEMP_FAILURE_RETRY(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)))}) {
    connections_.remove_if([](const Connection& each) { return each.has_ended.load(); });
    Connection& connection = connections_.emplace_back(std::move(socket));
    connection.thread = std::jthread([this, &connection] {
      Serve(connection.socket.get());
      connection.has_ended = true;
    });
  }
}

void ObjectServer::Serve(int socket) {
  bool is_open = SendDescriptor(socket, memory_.descriptor());
  absl::StatusOr<ObjectReply> lent;
  while (is_open) {
    ObjectRequest request = {};
    is_open = TEMP_FAILURE_RETRY(recv(socket, &request, sizeof request, 0)) == sizeof request;
    if (lent.ok()) read_ahead_.GiveBack(*lent);
    if (!is_open) break;
    lent = read_ahead_.Lend(request);
    const ObjectReply reply = lent.value_or(ObjectReply{});
    const std::string packet = std::string(reinterpret_cast<const char*>(&reply), sizeof reply) +
                               Message(lent.status()).substr(0, kMaxObjectMessageBytes);
    // If the task has gone, the next receive says so.
    TEMP_FAILURE_RETRY(send(socket, packet.data(), packet.size(), MSG_NOSIGNAL));
  }
}

}  // namespace millrace
