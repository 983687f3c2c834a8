// gRPC as all three programs use it. This header only names gRPC's types, so it is cheap to
// include.
#pragma once

#include <memory>
#include <vector>

#include "common/rpc/address.h"
#include "common/rpc/credentials.h"
#include "common/status.h"

namespace grpc {
class Channel;
class ClientContext;
class Server;
class ServerContext;
class Service;
class Status;
}  // namespace grpc

namespace millrace {

// Has a connection of its own, made at the first call, and notices a silent peer within 30 s.
// To outlast an outage, either call with set_wait_for_ready(true), which reconnects within half a
// second, or make a new channel for each try. Fail-fast calls on an old one recover only in 5 s.
std::shared_ptr<grpc::Channel> MakeChannel(const Address& address, const Credentials& credentials);

struct RpcServer {
  std::unique_ptr<grpc::Server> server;
  Address address;  // With the port that was bound.
};

// Serves synchronous `services`, which must outlive it. Port 0 picks a free one. Logs a warning if
// it listens beyond loopback without TLS.
absl::StatusOr<RpcServer> StartServer(const Address& listen, const Credentials& credentials,
                                      const std::vector<grpc::Service*>& services);

void AddToken(grpc::ClientContext& context, const Credentials& credentials);

// UNAUTHENTICATED unless the call carries the token. Every handler starts with this.
absl::Status CheckToken(const grpc::ServerContext& context, const Credentials& credentials);

// A very long message loses its middle, since gRPC drops a status that outgrows its headers.
grpc::Status ToGrpc(const absl::Status& status);
absl::Status FromGrpc(const grpc::Status& status);

}  // namespace millrace
