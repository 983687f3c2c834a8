// The worker's end of engine/input/object_protocol.h, for one attempt.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <thread>

#include "common/system/files.h"
#include "proto/task.pb.h"
#include "s3/client.h"
#include "worker/objects/fetch_memory.h"
#include "worker/objects/read_ahead.h"

namespace millrace {

bool ReadsFromS3(const proto::Task& task);

class ObjectServer {
 public:
  // Starts to fetch the task's objects, and tells the task their numbers and where to ask. `memory`
  // must outlive the server.
  static absl::StatusOr<std::unique_ptr<ObjectServer>> Start(proto::Task& task, const Path& socket,
                                                             const FetchMemory& memory,
                                                             size_t most_calls);
  ~ObjectServer();

 private:
  struct Connection {
    UniqueFd socket;
    std::atomic<bool> has_ended = false;
    std::jthread thread = {};
  };

  ObjectServer(proto::Task& task, UniqueFd listener, const FetchMemory& memory, size_t most_calls);

  absl::Status Fetch(const ObjectRange& range, std::span<char> into,
                     const std::stop_token& stop) const;
  void AcceptAll();
  void Serve(int socket);

  const UniqueFd listener_;
  const FetchMemory& memory_;
  std::vector<s3::Object> objects_;  // The first is object 1.
  ReadAhead read_ahead_;
  std::list<Connection> connections_;  // The acceptor's, while it runs.
  std::jthread acceptor_;
};

}  // namespace millrace
